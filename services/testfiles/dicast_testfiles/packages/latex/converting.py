"""Converts a statement to Markdown. An unknown command is noted, and its arguments are shown as text."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Mapping

from dicast_testfiles.packages.latex import markdown, vocabulary
from dicast_testfiles.packages.latex.macros import Macros
from dicast_testfiles.packages.latex.markdown import BOLD, BREAK, CODE, ITALIC, LINE, MATHS, block, flat, styled
from dicast_testfiles.packages.latex.maths import formula
from dicast_testfiles.packages.latex.tokens import BRACE_DEPTHS, Budget, Stream, TooComplex, split, tokens_of
from dicast_testfiles.packages.markup import code_block, escaped

MAX_DEPTH = 50
MAX_COLUMNS = 50
STEPS_PER_FILE = 10_000
FORMULA_ENDS = {"$": "$", "$$$": "$$$", r"\(": r"\)", "$$": "$$", r"\[": r"\]"}
VERBATIM_BLOCK = re.compile(
    r"\\begin\{(\w+)\*?\}(?:\[[^\]]*\])?(?:(?<=minted\})\{\w*\})?(.*?)(?:\\end\{\1\*?\})?", re.DOTALL
)
REFERENCE = re.compile("\ue00e([^\ue00e\ue00f]*+)\ue00f")


class Converter:
    def __init__(
        self, figure: Callable[[str, str], str], included: Callable[[str], str], constants: Mapping[str, str]
    ) -> None:
        self.title = ""
        self.unknown: set[str] = set()
        self._figure = figure
        self._included = included
        self._budget = Budget()
        self._macros = Macros(constants, self._budget)
        self._depth = 0
        self._literal = False
        self._footnotes: list[str] = []
        self._float_kind = "Figure"
        self._float_counts = {"Figure": 0, "Table": 0}
        self._labels: dict[str, str] = {}

    def document(self, source: str) -> str:
        text = self._text(tokens_of(source))
        text += "".join(f"\n\\[{number}\\] {note}" for number, note in enumerate(self._footnotes, 1))
        return markdown.finished(REFERENCE.sub(lambda match: self._labels.get(match[1], "?"), text))

    def _text(self, tokens: list[str], literal: bool = False) -> str:
        """Converts the tokens. In literal text, for code and names, nothing is escaped and `--` stays two hyphens."""
        if self._depth > MAX_DEPTH:
            raise TooComplex
        stream = Stream(tokens, self._budget)
        pieces = ["\n"]
        was_literal = self._literal
        self._depth += 1
        self._literal = literal or was_literal
        while token := stream.take():
            after_line_end = pieces[-1][-1] in ("\n", BREAK)
            if token == " " and after_line_end and len(pieces) > 1:
                continue
            if piece := self._piece(token, stream):
                if not self._literal and (after_line_end or pieces == ["\n", " "]):
                    piece = escaped_at_line_start(piece, stream)
                pieces.append(piece)
        self._depth -= 1
        self._literal = was_literal
        return "".join(pieces[1:])

    def _plain(self, tokens: list[str]) -> str:
        return markdown.PRIVATE.sub("", flat(self._text(tokens, literal=True)))

    def _escaped(self, text: str) -> str:
        return text if self._literal else escaped(text)

    def _piece(self, token: str, stream: Stream) -> str:
        if token == "{":
            return self._text(stream.until("}"))
        if token in FORMULA_ENDS:
            return self._formula(token, stream)
        if token.startswith("\\"):
            return "" if self._macros.expand(token, stream) else self._command(token[1:], stream)
        if token == "}":
            return ""
        if token == "~":
            return "\xa0"
        if self._literal:
            return token
        return vocabulary.LIGATURES.get(token) or escaped(token)

    def _formula(self, start: str, stream: Stream) -> str:
        if start != "$":
            return self._maths(stream.until(FORMULA_ENDS[start]), display=start in ("$$", r"\["))
        tokens = []
        depth = 0
        while (token := stream.take()) and token != "\n" and (depth > 0 or not token.startswith("$")):
            depth += BRACE_DEPTHS.get(token, 0)
            tokens.append(token)
        unread = []
        if len(token) > 1:  # the other dollar signs open the next formula, as in $a$$b$
            unread.append(token[1:])
        elif token == "\n":
            unread.append(token)
        stream.push(unread)
        return self._maths(tokens, display=False)

    def _maths(self, tokens: list[str], display: bool) -> str:
        text = formula(Stream(tokens, self._budget), self._macros)
        if not text:
            return ""
        return block(f"$${text}$$") if display else MATHS[0] + text + MATHS[1]

    def _command(self, name: str, stream: Stream) -> str:
        if not name.isalpha() and len(name) > 1:
            return self._verbatim(name, stream)
        if name.isalpha() and name not in vocabulary.SYMBOLS and name not in vocabulary.SWITCHES:
            stream.skip("*")
        if name in vocabulary.SYMBOLS:
            if len(name) <= 2 and vocabulary.SYMBOLS[name].isalpha():
                stream.skip_spaces()  # it is a letter within a word
            return self._escaped(vocabulary.SYMBOLS[name])
        if name in vocabulary.ACCENTS:
            letter = self._plain(stream.argument())
            accented = unicodedata.normalize("NFC", letter[:1] + vocabulary.ACCENTS[name] + letter[1:])
            return self._escaped(accented if letter else name)
        if name in vocabulary.STYLES:
            return self._styled(stream.argument(), vocabulary.STYLES[name])
        if name in vocabulary.SWITCHES:
            stream.skip_spaces()
            return self._styled(stream.until(), vocabulary.SWITCHES[name])
        if name in vocabulary.HEADINGS:
            stream.option()
            return block(f"{vocabulary.HEADINGS[name]} {flat(self._text(stream.argument()))}")
        if name in vocabulary.SECTIONS:
            return block(f"## {vocabulary.SECTIONS[name]}")
        if name in vocabulary.DROPPED:
            stream.drop(vocabulary.DROPPED[name])
            return ""
        if name in vocabulary.LENGTHS:
            while re.fullmatch(r"[ =.-]|\d*(?:pt|cm|mm|em|ex|in)?", stream.peek() or "end"):
                stream.take()
            return ""
        return self._special(name, stream)

    def _special(self, name: str, stream: Stream) -> str:
        match name:
            case "begin":
                return self._environment(stream.word(), stream)
            case "end":
                stream.drop("{")
                return "\n"
            case "item":
                return "\n"
            case "\\":
                stream.skip("*")
                stream.drop_adjacent_option()
                return BREAK
            case "problemname":
                self.title = self._plain(stream.argument())
            case "input" | "include":
                self._budget.spend(STEPS_PER_FILE)
                stream.push(tokens_of(self._included(stream.word())))
            case "verbatiminput" | "lstinputlisting" | "VerbatimInput":
                stream.option()
                return markdown.verbatim(code_block(markdown.PRIVATE.sub("", self._included(stream.word()))))
            case "includegraphics":
                stream.drop("[[")
                return f" {self._figure(self._plain(stream.argument()), '')} "
            case "illustration":
                stream.drop("[{")
                image = self._figure(self._plain(stream.argument()), "")
                return f"\n{image}\n{styled(self._text(stream.argument()), ITALIC)}\n"
            case "caption" | "subcaption" | "captionof":
                stream.drop("{" if name == "captionof" else "[")
                number = ""
                if name != "subcaption":
                    self._float_counts[self._float_kind] += 1
                    number = f"{self._float_kind} {self._float_counts[self._float_kind]}: "
                return f"\n{styled(number + self._text(stream.argument()), ITALIC)}\n"
            case "label":
                self._labels[stream.word()] = str(self._float_counts[self._float_kind] or "?")
            case "ref" | "eqref":
                return reference_to(stream.word())
            case "autoref" | "cref" | "Cref":
                return f"Figure {reference_to(stream.word())}"
            case "footnote":
                self._footnotes.append(flat(self._text(stream.argument())))
                return self._escaped(f"[{len(self._footnotes)}]")
            case "epigraph":
                quotation = f"{self._text(stream.argument())}\n{self._text(stream.argument())}"
                return block(markdown.prefixed(quotation, "> ", "> "))
            case "enquote":
                return f"“{self._text(stream.argument())}”"
            case "ensuremath":
                return self._maths(stream.argument(), display=False)
            case "textsuperscript" | "textsubscript":
                sign = "^" if name == "textsuperscript" else "_"
                return self._maths(["{", "}", sign, "{", r"\text", "{", *stream.argument(), "}", "}"], display=False)
            case "symbol" | "char":
                code = stream.word() if name == "symbol" else stream.take()
                if not code.isdecimal():
                    self._skip_unknown(name, stream)
                elif len(code) < 4 and int(code) >= ord(" "):
                    return self._escaped(chr(int(code)))
            case "multicolumn":
                stream.drop("{{")
            case "iffalse":
                stream.until(r"\fi", r"\else")
            case _:
                self._skip_unknown(name, stream)
        return ""

    def _skip_unknown(self, name: str, stream: Stream) -> None:
        self.unknown.add(f"\\{name}")
        stream.drop_adjacent_option()

    def _styled(self, tokens: list[str], style: str) -> str:
        if self._literal:
            return self._text(tokens)
        if style == CODE:
            return markdown.as_code(self._text(tokens, literal=True))
        return styled(self._text(tokens), style)

    def _verbatim(self, token: str, stream: Stream) -> str:
        """Converts a token that holds its own text: a verbatim block, a link or inline code."""
        if match := VERBATIM_BLOCK.fullmatch(f"\\{token}"):
            text = textwrap.dedent(match[2]).lstrip("\n").rstrip()
            return "" if match[1] == "comment" else markdown.verbatim(code_block(text))
        if token.startswith(("url{", "href{")):
            address = re.sub(r"\\(?=\W|_)", "", token.partition("{")[2][:-1]).strip()
            text = self._escaped(address) if token.startswith("url") else flat(self._text(stream.argument()))
            return text if self._literal else f"[{text}](<{re.sub('[<>]', '', address)}>)"
        if match := re.fullmatch(r"(?:verb\*?|lstinline)(\W)(.*)\1", token):
            return match[2] if self._literal else markdown.as_code(match[2])
        self.unknown.add(f"\\{token}")
        return ""

    def _environment(self, full_name: str, stream: Stream) -> str:
        if self._macros.expand_environment(full_name, stream):
            return ""
        name = full_name.rstrip("*")
        body = Stream(stream.environment(), self._budget)
        if name in vocabulary.TABLES:
            body.drop(vocabulary.TABLES.get(full_name, vocabulary.TABLES[name]))
            return self._table(body.until())
        if name in vocabulary.FORMULAS:
            if name == "alignat":
                body.drop("{")
            tokens = body.until()
            kind = vocabulary.FORMULAS[name]
            if kind:
                tokens = [r"\begin", "{", kind, "}", *tokens, r"\end", "{", kind, "}"]
            return self._maths(tokens, display=name != "math")
        if name in ("itemize", "enumerate", "description", "compactitem", "shortitems", "shortnums"):
            return self._list(body.until(), numbered=name in ("enumerate", "shortnums"))
        if name in ("quote", "quotation", "verse"):
            return block(markdown.prefixed(self._text(body.until()), "> ", "> "))
        if name in ("Input", "Output", "Interaction"):
            return block(f"## {name}") + self._text(body.until()) + "\n"
        if name in ("example", "examplewide"):
            return "\n"
        if name in ("tikzpicture", "picture", "pspicture", "asy"):
            self.unknown.add(name)
            return "\n(A drawing cannot be shown here.)\n"
        if name not in vocabulary.PLAIN_ENVIRONMENTS:
            self.unknown.add(name)
        body.drop(vocabulary.PLAIN_ENVIRONMENTS.get(name, "["))
        if name.endswith(("figure", "table")):
            self._float_kind = "Table" if name.endswith("table") else "Figure"
        return f"\n{self._text(body.until())}\n"

    def _list(self, tokens: list[str], numbered: bool) -> str:
        before, *pieces = split(tokens, r"\item")
        opening = Stream(before, self._budget)
        opening.option()
        introduction = self._text(opening.until())
        items = []
        for number, piece in enumerate(pieces, 1):
            item = Stream(piece, self._budget)
            label = styled(self._text(item.option() or []), BOLD)
            marker = f"{number}. " if numbered else "- "
            items.append(markdown.prefixed(f"{label} {self._text(item.until())}", marker, " " * len(marker)))
        return introduction + block(LINE.join(items))

    def _table(self, tokens: list[str]) -> str:
        rows = []
        for line in split(tokens, "\\\\", r"\tabularnewline"):
            stream = Stream(line, self._budget)
            row = []
            stream.drop_adjacent_option()
            for cell in split(stream.until(), "&"):
                span = re.search(r"\\multicolumn\{(\d\d?)\}", "".join(cell))
                row.append(self._text(cell))
                if span:
                    row += [""] * (int(span[1]) - 1)
            if any(map(flat, row)):
                rows.append(row[:MAX_COLUMNS])
        if all(len(row) == 1 for row in rows):  # only a way to stack lines
            return BREAK.join(row[0] for row in rows)
        return markdown.table(rows)


def reference_to(label: str) -> str:
    """Returns a placeholder, which becomes the label's number once the whole document has been read."""
    return f"\ue00e{label}\ue00f"


def escaped_at_line_start(piece: str, stream: Stream) -> str:
    """Escapes what Markdown would take for the start of a list, a heading or a quotation."""
    if piece in ("-", "+", "#", ">", "="):
        return f"\\{piece}"
    if piece.isdecimal() and stream.peek() in (".", ")"):
        mark = stream.take()
        if stream.peek() in (" ", "\n", ""):
            return f"{piece}\\{mark}"
        return piece + mark
    return piece
