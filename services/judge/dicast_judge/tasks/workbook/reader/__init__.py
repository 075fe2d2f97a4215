"""The program that opens a workbook. It runs in a sandbox, with only openpyxl and the two engines to import."""
