"""The judge: compiles, runs and compares solutions in a sandbox."""
