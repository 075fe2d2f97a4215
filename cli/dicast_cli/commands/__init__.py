"""One module per subcommand, holding a command of the same name."""
