"""The gateway: HTTP in front of the public gRPC API, with no state or rules of its own."""
