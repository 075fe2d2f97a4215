"""The supervisor behind `dicast up`."""
