"""The built-in languages, as far as the catalog and packages must know them without a judge node."""

from typing import NamedTuple


class SourceLanguage(NamedTuple):
    ids: tuple[str, ...]
    """dicast's. A package's own programs get the first."""
    suffixes: tuple[str, ...]
    start: bytes = rb"\bmain\s*\("
    """What tells the entry from other sources."""
    several: bool = True
    """Whether the entry can use other sources that lie beside it."""


LANGUAGES = {  # by Kattis's code
    "c": SourceLanguage(("c",), (".c",)),
    "cpp": SourceLanguage(("cpp20", "cpp"), (".cpp", ".cc", ".cxx", ".c++", ".C")),
    "python3": SourceLanguage(("python", "pypy"), (".py", ".py3"), rb"__main__"),
    "java": SourceLanguage(("java",), (".java",)),
    "kotlin": SourceLanguage(("kotlin",), (".kt",), several=False),
    "go": SourceLanguage(("go",), (".go",), several=False),
    "rust": SourceLanguage(("rust",), (".rs",)),
    "javascript": SourceLanguage(("javascript",), (".js",)),
    "pascal": SourceLanguage(("pascal",), (".pas", ".pp", ".dpr"), rb"(?i)\bprogram\s"),
    "csharp": SourceLanguage(("csharp",), (".cs",), several=False),
    "ruby": SourceLanguage(("ruby",), (".rb",)),
}
CODES = {each: code for code, language in LANGUAGES.items() for each in language.ids}
"""The Kattis code of each built-in language, by its id."""


def is_source(name: str, code: str) -> bool:
    return name.endswith(LANGUAGES[code].suffixes)


def code_of(name: str) -> str:
    """Returns the code of the language that this file is a source in, or "" for data."""
    return next((code for code in LANGUAGES if is_source(name, code)), "")
