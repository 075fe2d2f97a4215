"""SandboxFusion's API, which verl speaks. docs/sandbox-fusion.md lists what differs."""
