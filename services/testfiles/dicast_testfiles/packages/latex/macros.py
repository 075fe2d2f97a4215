"""The commands and environments that a statement defines for itself."""

from collections.abc import Mapping
from typing import NamedTuple

from dicast_testfiles.packages.latex.tokens import Budget, Stream, tokens_of

NEW_COMMANDS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
# Statements define these to suit their own class, in terms that mean nothing here.
PROTECTED = (r"\problemname", r"\illustration", r"\includegraphics", r"\section", r"\item", r"\begin", r"\end")


class Macro(NamedTuple):
    body: list[str]
    parameters: int = 0
    default: list[str] | None = None


class Macros:
    def __init__(self, constants: Mapping[str, str], budget: Budget) -> None:
        self._constants = constants
        self._budget = budget
        self._known: dict[str, Macro] = {}

    def expand(self, token: str, stream: Stream) -> bool:
        """Expands a macro or notes a definition. Returns whether the token was either."""
        if token in self._known:
            self._call(self._known[token], stream)
        elif token == r"\constant":
            name = stream.word()
            stream.push(["{", *tokens_of(self._constants.get(name, name)), "}"])
        elif token in NEW_COMMANDS:
            stream.skip("*")
            name = stream.word()
            self._define(name, self._definition(stream))
        elif token in (r"\def", r"\gdef", r"\edef"):
            stream.skip_spaces()
            name = stream.take()
            parameters = [each for each in stream.until("{") if each.startswith("#")]
            self._define(name, Macro(stream.until("}"), min(len(parameters), 9)))
        elif token == r"\let":
            name = stream.word()
            stream.skip_spaces()
            stream.skip("=")
            if (other := stream.word()) in self._known:
                self._define(name, self._known[other])
        elif token == r"\DeclareMathOperator":
            stream.skip("*")
            name = stream.word()
            self._define(name, Macro([r"\operatorname", "{", *stream.argument(), "}"]))
        elif token in (r"\newenvironment", r"\renewenvironment"):
            name = stream.word()
            self._known[f"begin {name}"] = self._definition(stream)
            self._known[f"end {name}"] = Macro(stream.argument())
        else:
            return False
        return True

    def expand_environment(self, name: str, stream: Stream) -> bool:
        if f"begin {name}" not in self._known:
            return False
        stream.push([*stream.environment(), *self._known[f"end {name}"].body])
        self._call(self._known[f"begin {name}"], stream)
        return True

    def _define(self, name: str, macro: Macro) -> None:
        if name.startswith("\\") and name not in PROTECTED:
            self._known[name] = macro

    def _definition(self, stream: Stream) -> Macro:
        count = "".join(stream.option() or []).strip()
        default = stream.option()
        while stream.skip("\n"):
            pass
        parameters = int(count) if count in list("123456789") else 0
        return Macro(stream.argument(), parameters, default)

    def _call(self, macro: Macro, stream: Stream) -> None:
        arguments = []
        if macro.default is not None:
            given = stream.option()
            arguments.append(macro.default if given is None else given)
        arguments += [stream.argument() for _ in range(macro.parameters - len(arguments))]
        values = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
        self._budget.spend(1)
        for token in reversed(macro.body):
            stream.push(values.get(token, [token]))
