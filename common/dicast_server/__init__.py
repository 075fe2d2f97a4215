"""What every service needs in order to run: its gRPC server, NATS, blobs, shares and monitoring."""
