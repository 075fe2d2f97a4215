"""Divides a number of bytes among a program's outputs and files."""


def largest_part(sizes: list[int], share_bytes: int) -> int:
    """Returns the size to cut the larger parts to, so that all fit. A flood on one output then spares the others."""
    parts_left = len(sizes)
    for size in sorted(sizes):
        if size * parts_left > share_bytes:
            return share_bytes // parts_left
        share_bytes -= size
        parts_left -= 1
    return max(sizes, default=0)
