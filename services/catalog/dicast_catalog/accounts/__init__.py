"""Accounts, their passwords and tokens, and who is calling."""
