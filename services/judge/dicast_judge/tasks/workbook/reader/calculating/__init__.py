"""Calculates the formulas that the rules depend on.

No engine gives Excel's result for every formula, and a right workbook must not lose points by that. So there are two
engines, written independently. A saved value stands if either arrives at it, and is replaced only if both arrive at
the same other value. In any other case it is kept, with a doubt that passes to every cell that depends on it.

The engines never open the student's file. translating.py rewrites each formula with plain references, graph.py finds
what the rules depend on, and packing.py writes only that as a new workbook. settling.py then decides each value, and
changing.py does so again for a rule's changed inputs.
"""
