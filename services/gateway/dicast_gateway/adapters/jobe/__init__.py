"""Jobe's API, which Moodle's CodeRunner speaks. docs/jobe.md lists what differs."""
