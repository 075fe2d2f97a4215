"""Excel tasks: a workbook is graded by rules. task.py is the kind itself.

The package `reader` runs in a sandbox, and is told only which cells to report. The expected values stay outside, where
checks.py compares them with its report.
"""
