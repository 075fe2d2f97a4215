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
# How each token changes the depth of nesting.
BRACE_DEPTHS = {"{": 1, "}": -1}
ENVIRONMENT_DEPTHS = {r"\begin": 1, r"\end": -1}
NESTING_DEPTHS = BRACE_DEPTHS | ENVIRONMENT_DEPTHS
RESERVED = re.compile("[\ue000-\ue00f]")


class TooComplex(Exception):
    pass


def tokens_of(text: str) -> list[str]:
    """Splits the text into tokens. White space is " ", or "\\n" where it ends a paragraph."""
    tokens = []
    for match in TOKEN.finditer(RESERVED.sub("", text)):
        if match["comment"]:
            continue
        token = match[0]
        if token.isspace():
            token = "\n" if token.count("\n") > 1 else " "
        tokens.append(token)
    return tokens


class Budget:
    """Counts the steps of all the streams of a document, since a few macros can expand for ever."""

    def __init__(self) -> None:
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooComplex


class Stream:
    """Holds the tokens still to be read. What is missing at the end, such as a closing brace, is taken as given."""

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
        """Takes the tokens before the first of `ends` that is outside braces, and drops that one."""
        tokens = []
        depth = 0
        while (token := self.take()) and (depth > 0 or token not in ends):
            depth += BRACE_DEPTHS.get(token, 0)
            tokens.append(token)
        return tokens

    def argument(self) -> list[str]:
        self.skip_spaces()
        token = self.take()
        if token == "{":
            return self.until("}")
        if len(token) > 1 and token[0].isalnum():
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
            if kind == "[":
                self.option()
            else:
                self.argument()

    def drop_adjacent_option(self) -> None:
        """Passes over an optional argument only if no space comes before it."""
        if self.peek() == "[":
            self.option()

    def environment(self) -> list[str]:
        """Takes the tokens up to the \\end of the environment that has just begun."""
        tokens = []
        depth = 0
        while (token := self.take()) and (depth or token != r"\end"):
            depth += ENVIRONMENT_DEPTHS.get(token, 0)
            tokens.append(token)
        self.argument()
        return tokens


def split(tokens: list[str], *separators: str) -> list[list[str]]:
    """Splits the tokens at the separators that are outside braces and environments."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += NESTING_DEPTHS.get(token, 0)
        if token in separators and depth <= 0:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces
