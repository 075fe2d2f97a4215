"""Decides whether an output is right: by lines, by tokens, or by what a checker or interactor says."""
