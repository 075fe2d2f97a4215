"""The statement and its examples."""

import json
import posixpath
from xml.etree.ElementTree import Element

from dicast.limits import MAX_SAMPLE_BYTES, MB
from dicast_testfiles.packages.examples import Example, place_tests
from dicast_testfiles.packages.package import Package, one_line, well_formed
from dicast_testfiles.packages.polygon.descriptor import path_in
from dicast_testfiles.packages.polygon.testset import Testset
from dicast_testfiles.packages.statements import Figures, attach, from_latex, from_pdf, set_statement

SECTIONS = ("legend", "input", "output", "interaction", "scoring", "notes")
HEADINGS = {
    "english": ("", "Input", "Output", "Interaction", "Scoring", "Note"),
    "russian": ("", "Входные данные", "Выходные данные", "Протокол взаимодействия", "Система оценки", "Примечание"),
}
TEX = "application/x-tex"
PDF = "application/pdf"


def read_statement(package: Package, problem: Element, testset: Testset, interactive: bool) -> None:
    statements = [each for each in problem.findall("statements/statement") if path_in(each) in package.tree.files]
    names = {each.get("language", ""): each.get("value", "") for each in problem.findall("names/name")}
    languages = list(dict.fromkeys(each.get("language", "") for each in statements)) or list(names) or ["english"]
    language = "english" if "english" in languages else languages[0]
    package.leave_out((each for each in languages if each != language), "a problem has one statement, in one language")
    by_type = {each.get("type"): each for each in statements if each.get("language", "") == language}
    tex = path_in(by_type[TEX]) if TEX in by_type else f"statements/{language}/problem.tex"
    folders = [posixpath.dirname(tex), f"statement-sections/{language}"]
    folder = next(filter(package.tree.is_folder, folders), folders[0])
    examples = place_tests(package, testset.tests, examples_of(package, testset, folders, interactive))
    properties = properties_in(package, f"{folder}/problem-properties.json")
    encoding = "cp1251" if language == "russian" else "latin-1"
    source = from_sections(package, properties, language, encoding)
    if not source and tex in package.tree.files:
        source = package.text(tex, encoding=encoding)
    if source:
        text = from_latex(package, tex, source, Figures(package, folder), {})[0]
        if PDF in by_type:
            with package.optional():
                attach(package, path_in(by_type[PDF]))
    elif PDF in by_type:
        text = from_pdf(package, path_in(by_type[PDF]))
    else:
        text = ""
        package.left_out.append("The package has no statement, so the draft has none.")
    set_statement(package, tex, text, examples)
    titles = (names.get(language, ""), *names.values(), problem.get("short-name", ""), "Untitled")
    package.version.title = next(filter(None, (one_line(title, 200) for title in titles)))
    if author := one_line(properties.get("authorName", ""), 200):
        package.version.credit = f"By {author}"


def properties_in(package: Package, path: str) -> dict[str, str]:
    if path not in package.tree.files:
        return {}
    try:
        values = json.loads(package.text(path, 2 * MB))
        return {key: well_formed(value) for key, value in values.items() if isinstance(value, str)}
    except ValueError, AttributeError, RecursionError:
        package.leave_out(path, "it is not valid JSON")
        return {}


def from_sections(package: Package, properties: dict[str, str], language: str, encoding: str) -> str:
    parts = []
    for section, heading in zip(SECTIONS, HEADINGS.get(language, HEADINGS["english"]), strict=True):
        path = f"statement-sections/{language}/{section}.tex"
        text = package.text(path, encoding=encoding) if path in package.tree.files else properties.get(section, "")
        if text.strip():
            parts.append(f"\\section{{{heading}}}\n{text}" if heading else text)
    return "\n\n".join(parts)


def examples_of(package: Package, testset: Testset, folders: list[str], interactive: bool) -> list[Example]:
    examples = []
    for number, index in enumerate(testset.shown, 1):
        test = testset.tests[index]
        own = (testset.inputs[index], testset.answers[index])
        given = package.tree.first_file(f"{folder}/example.{number:02}" for folder in folders)
        wanted = package.tree.first_file(f"{folder}/example.{number:02}.a" for folder in folders)
        if interactive and is_own(package, given, own[0]):
            # Its author wrote no example, so Polygon put the interactor's own file there.
            examples.append(Example(test, interactor_files=own))
        elif interactive:
            examples.append(Example(test, given, wanted, interactor_files=own))
        elif is_own(package, given, own[0]) and is_own(package, wanted, own[1]):
            examples.append(Example(test, *own))
        else:
            examples.append(Example(test, given or own[0], wanted or own[1], differs=True))
    return examples


def is_own(package: Package, shown: str, run: str) -> bool:
    """Returns whether the example shows nothing but the file that is run."""
    if not shown or package.test_file(shown) == package.test_file(run):
        return True
    small = max(package.test_file(path).size for path in (shown, run)) <= MAX_SAMPLE_BYTES
    return small and package.test_content(shown).rstrip() == package.test_content(run).rstrip()
