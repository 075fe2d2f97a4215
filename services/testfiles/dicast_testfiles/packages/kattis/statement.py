"""The statement, its title and the attachments."""

import posixpath
import re

from dicast_testfiles.packages.kattis.metadata import Metadata
from dicast_testfiles.packages.kattis.names import children, files_under
from dicast_testfiles.packages.markup import code_block
from dicast_testfiles.packages.package import Package, one_line
from dicast_testfiles.packages.statements import Figures, attach, from_latex, from_markdown, from_pdf, set_statement
from dicast_testfiles.packages.tree import name_of

KINDS = ("md", "tex", "pdf", "txt", "html")
STATEMENT = re.compile(rf"problem(?:\.([a-z]{{2,3}}(?:-[A-Za-z]{{2}})?))?\.({'|'.join(KINDS)})")
PLAIN_NAME = re.compile(r"^%% *+plainproblemname:(.*)", re.MULTILINE)


def statement_paths(package: Package) -> dict[str, str]:
    """Returns each statement's language by its path, the best first: English, and text before PDF.

    DOMjudge keeps its statement at the top of the package.
    """
    found = []
    for folder in ("statement", "problem_statement", ""):
        for path in package.tree.children(folder):
            if match := STATEMENT.fullmatch(name_of(path)):
                language = match[1] or "en"
                rank = not folder, not language.startswith("en"), language, KINDS.index(match[2])
                found.append((rank, path, language))
    return {path: language for _, path, language in sorted(found) if path in package.tree.files}


def read_statement(package: Package, metadata: Metadata, examples: str) -> None:
    languages = statement_paths(package)
    path, *others = languages or [""]
    text, title = text_of(package, metadata, path)
    for other in others:
        if other.endswith(".pdf") and not path.endswith(".pdf") and languages[other] in (languages[path], "en"):
            with package.optional():
                attach(package, other)
        else:
            package.leave_out(other, "a problem has one statement")
    set_statement(package, path, text, examples)
    given = metadata.fields.values.get("name")
    if isinstance(given, dict):
        names = metadata.fields.part("name")
        given = names.text(languages.get(path, "en")) or names.text(next(iter(names.values), ""))
    name = metadata.ini.text("name") or (given if isinstance(given, str) else "")
    package.version.title = one_line(name, 200) or one_line(title, 200) or "Untitled"


def text_of(package: Package, metadata: Metadata, path: str) -> tuple[str, str]:
    if not path:
        package.left_out.append("The package has no statement, so the draft has none.")
        return "", ""
    if path.endswith((".pdf", ".html")):
        return from_pdf(package, path), ""
    text = package.text(path)
    figures = Figures(package, posixpath.dirname(path))
    if path.endswith(".txt"):
        return code_block(text) + "\n", ""
    if path.endswith(".md"):
        return from_markdown(metadata.substituted(path, text.encode()).decode(), figures), ""
    markdown, title = from_latex(package, path, text, figures, metadata.constants)
    if plain_name := PLAIN_NAME.search(text):
        title = plain_name[1]
    return markdown, title


def read_attachments(package: Package) -> None:
    for child in children(package, "attachments"):
        for path in files_under(package, child):
            with package.optional():
                attach(package, path, path.removeprefix("attachments/").replace("/", "-"))
