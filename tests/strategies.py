"""Hypothesis strategies that several test files use."""

from hypothesis import strategies as st


def jumbles(pieces, *, min_size=0, max_size):
    """Generates lists of these pieces. One draw of bytes is quicker than a draw for each piece, and more varied."""

    def chosen(indexes):
        return [pieces[index % len(pieces)] for index in indexes]

    return st.binary(min_size=min_size, max_size=max_size).map(chosen)


def damaged(content, *, max_changes):
    """Generates copies of the content in which some bytes are overwritten."""

    def overwritten(changes):
        copy = bytearray(content)
        for position, byte in changes:
            copy[position] = byte
        return bytes(copy)

    change = st.tuples(st.sampled_from(range(len(content))), st.sampled_from(range(256)))
    return st.lists(change, min_size=1, max_size=max_changes).map(overwritten)
