"""The kinds of task, one module each, as every service and the command line know them."""
