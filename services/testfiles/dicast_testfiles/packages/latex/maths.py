"""Formulas stay LaTeX, on one line, without the statement's macros and what the pages cannot draw."""

import re

from dicast_testfiles.packages.latex.macros import Macros
from dicast_testfiles.packages.latex.tokens import Stream

REPLACED = {
    "\n": " ",
    "\\ ": r"\;",
    "\\\n": r"\;",
    r"\|": r"\Vert ",
    r"\$": r"\dollar ",
    r"\mbox": r"\text",
    r"\hbox": r"\text",
    r"\textrm": r"\text",
    r"\textnormal": r"\text",
    r"\textsc": r"\text",
    r"\emph": r"\textit",
    r"\t": r"\texttt",
    r"\bm": r"\boldsymbol",
    r"\mathbbm": r"\mathbb",
    r"\num": "",
    r"\numprint": "",
    r"\ensuremath": "",
    r"\nonumber": "",
    r"\notag": "",
    r"\xspace": "",
    r"\allowbreak": "",
    r"\noindent": "",
}
TEXTS = (r"\text", r"\texttt", r"\textit", r"\textbf")


def formula(stream: Stream, macros: Macros) -> str:
    pieces: list[str] = []
    opened = [""]  # the token before each brace that is open
    in_inner_formula = False
    while token := stream.take():
        if macros.expand(token, stream):
            continue
        if token in (r"\label", r"\hspace", r"\vspace"):
            stream.drop("{")
            continue
        token = REPLACED.get(token, token)
        if token.startswith(r"\verb") and token[6:]:
            token = rf"\texttt{{{token[6:-1]}}}"
        if token == "$":  # a formula in the text of a formula
            in_inner_formula = not in_inner_formula
            if opened[-1] not in TEXTS:
                token = ""
            elif in_inner_formula:
                token = "}"
            else:
                token = opened[-1] + "{"
        elif token == "{":
            opened.append(pieces[-1] if pieces else "")
        elif token == "}" and len(opened) > 1:
            opened.pop()
        if pieces and token[:1].isalpha() and re.fullmatch(r"\\[a-zA-Z]+", pieces[-1]):
            pieces.append(" ")
        if token:
            pieces.append(token)
    return " ".join("".join(pieces).replace("$", "").replace(r"\dollar ", r"\$").split())
