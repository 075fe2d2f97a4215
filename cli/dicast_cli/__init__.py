"""The `dicast` command."""
