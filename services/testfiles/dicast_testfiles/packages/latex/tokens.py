"""LaTeX as a stream of tokens, into which macros expand."""

import re
from collections.abc import Iterable

MAX_STEPS = 2_000_000
VERBATIM = "verbatim|Verbatim|lstlisting|minted|comment|alltt"
TOKEN = re.compile(
    rf"\\begin\{{(?P<block>{VERBATIM})\*?\}}.*?(?:\\end\{{(?P=block)\*?\}}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[*])[^\n]{0,500}?(?P=mark)"
    r"|\\(?:url|href)\{[^{}\n]{0,1000}+\}"
    r"|(?P<comment>%[^\n]*+(?:\n[ \t]*+(?!\n))?)"
    r"|\\[a-zA-Z@]++|\\.|\$\$\$|\$\$|\s++|#\d|---?|``|''|<<|>>|[^\W_]{1,40}|.",
    re.DOTALL,
)
RESERVED = re.compile("[\ue000-\ue00f]")


class TooComplex(Exception):
    pass


def tokens_of(text: str) -> list[str]:
    """White space is " ", or "\\n" where it ends a paragraph."""
    found = (match[0] for match in TOKEN.finditer(RESERVED.sub("", text)) if not match["comment"])
    return [("\n" if token.count("\n") > 1 else " ") if token.isspace() else token for token in found]


class Budget:
    """Shared by all the streams of a document, since a few macros can expand for ever."""

    def __init__(self) -> None:
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooComplex


class Stream:
    """What is missing at the end, such as a closing brace, is taken as given."""

    def __init__(self, tokens: Iterable[str], budget: Budget) -> None:
        self._waiting: list[str] = []
        self._budget = budget
        self.push(list(tokens))

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def push(self, tokens: list[str]) -> None:
        self._budget.spend(1 + len(tokens) + sum(map(len, tokens)) // 4)
        self._waiting += reversed(tokens)

    def peek(self) -> str:
        return self._waiting[-1] if self._waiting else ""

    def take(self) -> str:
        return self._waiting.pop() if self._waiting else ""

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def skip_spaces(self) -> None:
        while self.skip(" "):
            pass

    def until(self, *ends: str) -> list[str]:
        """Up to the first of these that is outside braces, which is dropped."""
        tokens = []
        depth = 0
        while (token := self.take()) and (depth > 0 or token not in ends):
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        return tokens

    def argument(self) -> list[str]:
        self.skip_spaces()
        token = self.take()
        if token == "{":
            return self.until("}")
        if token[1:] and token[0].isalnum():
            self.push([token[1:]])
            return [token[0]]
        return [token] if token else []

    def word(self) -> str:
        return "".join(self.argument()).strip()

    def option(self) -> list[str] | None:
        if self._waiting[-2:] == ["[", " "]:
            self.take()
        return self.until("]") if self.skip("[") else None

    def drop(self, signature: str) -> None:
        """Passes over arguments: `[` is an optional one, and `{` a needed one."""
        for kind in signature:
            self.option() if kind == "[" else self.argument()

    def environment(self) -> list[str]:
        """Up to the \\end of the one that has just begun."""
        tokens = []
        depth = 0
        while (token := self.take()) and (depth or token != r"\end"):
            depth += (token == r"\begin") - (token == r"\end")
            tokens.append(token)
        self.argument()
        return tokens


def split(tokens: list[str], *separators: str) -> list[list[str]]:
    """At those that are outside braces and environments."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in ("{", r"\begin")) - (token in ("}", r"\end"))
        if token in separators and depth <= 0:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces
