"""The sentences that the pages, the command line and exports share."""
