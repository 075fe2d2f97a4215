"""A statement's text, with the images and attachments that go with it."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from dicast.errors import quoted
from dicast.limits import MAX_ATTACHMENTS, MAX_IMAGE_BYTES, MAX_IMAGES, MAX_STATEMENT_BYTES, too_large
from dicast.v1.files_pb2 import StoredFile
from dicast_rules.formulas import Formula, formulas_in
from dicast_rules.images import IMAGE_START, plain_name
from dicast_testfiles.packages.findings import Refused
from dicast_testfiles.packages.markup import code_block, code_span, escaped
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.tree import name_of
lazy from dicast_testfiles.packages.latex.converting import Converter
lazy from dicast_testfiles.packages.latex.tokens import TooComplex

SHOWN_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
OTHER_SUFFIXES = (".pdf", ".svg", ".eps")
CODE = r"^(?P<fence>`{3,20}+|~{3,20}+)(?s:.*?)(?:^(?P=fence)|\Z)|`[^`\n]{1,500}+`"
MARKDOWN_PARTS = re.compile(
    rf"{CODE}"
    r"|!\[(?P<alt>[^\]]{0,500}+)\]\(\s?<?(?P<file>[^)>\"\n]{1,500}+)>?\s?(?:\"[^\"\n]{0,500}+\")?\)(?:\{[^}\n]{0,99}\})?"
    r"|<img\s[^>]{0,200}?src=[\"'](?P<source>[^\"'\n]{1,500}+)[\"'][^>]{0,200}+>"
    r"|^\[(?P<label>[^\]\n^]{1,99}+)\]: *+(?P<target>\S{1,500}\.(?:png|jpe?g|gif|webp))$"
    r"|(?:^\[\^(?P<note>\w{1,20})\]:|(?<![\w\\]\$)\[\^(?P<mark>\w{1,20})\])"
    r"|(?P<samples>\{\{(?:nextsample|remainingsamples)\}\})",
    re.MULTILINE,
)


class Figures:
    """Finds the files that a statement refers to, in its folder."""

    def __init__(self, package: Package, folder: str) -> None:
        self._package = package
        self._folder = folder
        self._names: dict[str, tuple[str, bool]] = {}

    def find(self, reference: str, suffixes: Sequence[str]) -> str | None:
        """Returns the path that a reference means. A statement is public, so it reaches nothing outside its folder."""
        path = posixpath.normpath(posixpath.join(self._folder, reference.strip()))
        if not path.startswith(f"{self._folder}/"):
            return None
        stem, own_suffix = posixpath.splitext(path)
        candidates = []
        if own_suffix.lower() not in OTHER_SUFFIXES:
            candidates.append(path)
        for suffix in suffixes:
            candidates += [path + suffix, stem + suffix]
        candidates.append(path)
        return self._package.tree.first_file(candidates) or None

    def included(self, reference: str) -> str:
        if path := self.find(reference, [".tex"]):
            return self._package.text(path)
        self._package.leave_out(reference, "the statement includes it, and it is not in the statement's folder")
        return ""

    def shown(self, reference: str, description: str) -> str:
        if "//" in reference:
            return f"![{description}]({reference.replace(' ', '%20')})"
        name, is_image = self.stored(reference)
        if is_image:
            return f"![{description}]({name})"
        if name:
            return f"(See the attachment {code_span(name)}.)"
        return f"(The figure {code_span(reference)} is missing.)"

    def stored(self, reference: str) -> tuple[str, bool]:
        """Stores a figure. Returns its name in the draft, and whether it is an image rather than an attachment."""
        if not (path := self.find(reference, SHOWN_SUFFIXES + OTHER_SUFFIXES)):
            self._package.leave_out(reference, "the statement shows it, and it is not in the statement's folder")
            return "", False
        if path not in self._names:
            self._names[path] = "", False
            with self._package.optional():
                self._names[path] = self._store(path)
        return self._names[path]

    def _store(self, path: str) -> tuple[str, bool]:
        package = self._package
        images = self._package.version.images
        small = package.tree.files[path].size <= MAX_IMAGE_BYTES
        if small and len(images) < MAX_IMAGES and IMAGE_START.match(content := package.tree.read(path)):
            return images.add(name=free_name(path, images), digest=package.keep(content)).name, True
        name = attach(package, path)
        reason = f"a statement shows {MAX_IMAGES} PNG, JPEG, GIF or WebP images of up to 2 MB"
        package.note_conversion(path, f"attached and not shown, since {reason}")
        return name, False


def attach(package: Package, path: str, name: str = "") -> str:
    attachments = package.version.attachments
    if len(attachments) >= MAX_ATTACHMENTS:
        raise Refused(f"{quoted(path)}: a problem can have {MAX_ATTACHMENTS} attachments.")
    digest = package.keep_file(path)
    return attachments.add(name=free_name(name or path, attachments), digest=digest).name


def free_name(path: str, files: Sequence[StoredFile]) -> str:
    name = plain_name(name_of(path)) or "file"
    taken = {file.name for file in files}
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{number}-{name}"
    return candidate


def from_pdf(package: Package, path: str) -> str:
    return f"The statement is in the attachment {code_span(attach(package, path))}."


def from_markdown(text: str, figures: Figures) -> str:
    """Adapts Markdown to the pages, which show neither <img> nor footnotes, and always have the samples last."""
    notes = set(re.findall(r"^\[\^(\w{1,20})\]:", text, re.MULTILINE))

    def replaced(match: re.Match[str]) -> str:
        if reference := match["file"] or match["source"]:
            return figures.shown(unquote(reference.strip()), match["alt"] or "")
        if match["target"] and "//" not in match["target"]:
            return f"[{match['label']}]: {figures.stored(match['target'])[0] or match['target']}"
        if (note := match["note"] or match["mark"]) in notes:
            mark = escaped(f"[{note}]")
            return f"\n{mark}" if match["note"] else mark
        return "" if match["samples"] else match[0]

    return MARKDOWN_PARTS.sub(replaced, text)


def formulas_outside_code(text: str) -> Iterator[Formula]:
    without_code = re.sub(CODE, lambda match: "`" * len(match[0]), text, flags=re.MULTILINE)
    return (formula for formula in formulas_in(without_code) if formula.latex in text[formula.start : formula.end])


def with_brackets_as_text(text: str) -> str:
    r"""In Markdown that was converted from LaTeX, `\[n\]` is text in brackets. A page would take it for a formula."""
    pieces = []
    position = 0
    for formula in formulas_outside_code(text):
        if text.startswith(r"\[", formula.start):
            pieces.append(text[position : formula.start] + "&#91;")
            position = formula.start + len(r"\[")
    return "".join(pieces) + text[position:]


def from_latex(
    package: Package, path: str, text: str, figures: Figures, constants: Mapping[str, str]
) -> tuple[str, str]:
    """Returns the Markdown, and the title if the text gives one."""
    converter = Converter(figures.shown, figures.included, constants)
    try:
        markdown = converter.document(text)
    except TooComplex:
        package.note_conversion(
            path, "its LaTeX nests or repeats too much to be converted, so the statement is its source"
        )
        return code_block(re.sub(r"(?<!\\)%.*", "", text)), converter.title
    package.leave_out(sorted(converter.unknown), "the statement uses this LaTeX, which has no effect here")
    return with_brackets_as_text(markdown), converter.title


def set_statement(package: Package, path: str, text: str, examples: str) -> None:
    statement = f"{text.rstrip()}\n\n{examples}\n".lstrip("\n") if examples else text
    if (size := len(statement.encode())) > MAX_STATEMENT_BYTES:
        subject = f"The statement in {quoted(path)}"
        raise Refused(f"{too_large(subject, size, MAX_STATEMENT_BYTES, 'a statement')} Shorten it.")
    package.version.statement = statement
