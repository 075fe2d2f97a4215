"""The rules of judging that several services, or a service and the command line, must agree on."""
