"""Reads problem.xml, which is untrusted."""

import posixpath
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from dicast.errors import quoted
from dicast.limits import MB
from dicast_testfiles.packages.fields import number_in
from dicast_testfiles.packages.findings import Refused
from dicast_testfiles.packages.package import Package

XML = "problem.xml"
MAX_BYTES = 4 * MB
MAX_DEPTH = 20
MAX_TAGS = 50_000
MAX_ATTRIBUTES = 60_000


def read_descriptor(package: Package) -> Element:
    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise Refused(f'"{XML}" is nested too deeply. Download the package from Polygon again.')
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_doctype(*_: object) -> None:
        raise Refused(f'"{XML}" has a DOCTYPE, which Polygon never writes. Remove it.')

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse_doctype
    text = package.text(XML, MAX_BYTES).lstrip()
    # Counted first, since expat reads all the attributes of a tag in one step.
    if text.count("<") > MAX_TAGS or text.count('"') + text.count("'") > 2 * MAX_ATTRIBUTES:
        raise Refused(f'"{XML}" has over {MAX_TAGS:,} tags or {MAX_ATTRIBUTES:,} attributes. Remove unused testsets.')
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise Refused(f'"{XML}" is not valid XML on line {error.lineno}. Correct it.') from None
    return builder.close()


def number(text: str | None, what: str) -> float:
    value = number_in(text or "")
    if not 0 <= value <= 1e15:
        raise Refused(f'"{XML}": {what} must be a number that is not negative, not {quoted(text or "")}.')
    return value


def path_in(element: Element) -> str:
    return posixpath.normpath(element.get("path", "").replace("\\", "/"))
