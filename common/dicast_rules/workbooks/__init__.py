"""What the services and the command line share about Excel tasks. Nothing here opens a workbook."""
