import pytest

from dicast_rules.previews import preview


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (b"a" * 1024, "a" * 1024),
        (b"a" * 1025, "a" * 1024),
        (b"a" * 1023 + "é".encode(), "a" * 1023),
        (b"a" * 1021 + "😀".encode(), "a" * 1021),
        (b"a\xff\0\xc3", "a\ufffd\0\ufffd"),
    ],
)
def test_a_preview_is_the_first_kilobyte_cut_at_a_character(content, shown):
    assert preview(content) == shown
