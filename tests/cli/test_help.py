import re
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import click
import pytest
from grpc_tools import protoc

from dicast_cli.main import dicast as root
from tests.running import DICAST, clean_environment, dicast

ROOT = Path(__file__).parents[2]


def commands(command=root, path=()):
    if not isinstance(command, click.Group):
        return {path: command}
    names = command.list_commands(None)
    return {k: v for name in names for k, v in commands(command.get_command(None, name), (*path, name)).items()}


def check_parses(line):
    words = shlex.split(line, comments=True)
    words = words[words.index("dicast") + 1 :]
    path = next(path for path in commands() if tuple(words[: len(path)]) == path)
    commands()[path].make_parser(click.Context(commands()[path])).parse_args(words[len(path) :])


def test_every_command_has_help_json_and_an_example_that_parses():
    for path, command in commands().items():
        assert command.help, path
        assert any("--json" in each.opts for each in command.params) or path[0] in ("example", "protos", "completion")
        assert " ".join(("dicast", *path)) in (command.epilog or ""), path
        check_parses(re.sub(r'.*"\$\((.*)\)"', r"\1", command.epilog))


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_the_docs_have_real_commands_and_links(page):
    text = page.read_text()
    for line in re.findall(r"(?m)^dicast [a-z]+ [^[|\n]*$", "\n".join(re.findall(r"(?s)```sh\n(.*?)```", text))):
        check_parses(line)
    for group, name in re.findall(r"`dicast ([a-z]+) ([a-z][a-z-]*)", text):
        assert (group,) in commands() or (group, name) in commands()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", text)):
        other = page.parent / target if target else page
        assert other.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", other.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_tab_completes():
    script = """eval "$(dicast completion bash)"; COMP_WORDS=(dicast contest sc); COMP_CWORD=2
        _dicast_completion dicast; echo "${COMPREPLY[@]}" """
    environment = clean_environment()
    environment["PATH"] = f"{Path(DICAST).parent}:{environment['PATH']}"
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True)
    assert done.stdout == b"scoreboard\n"


def test_the_protos_compile_on_their_own(tmp_path):
    assert dicast("protos", tmp_path).returncode == 0
    standard = Path(protoc.__file__).with_name("_proto")
    files = map(str, tmp_path.glob("dicast/v1/*.proto"))
    assert protoc.main(["protoc", f"-I{tmp_path}", f"-I{standard}", f"-o{tmp_path / 'all'}", *files]) == 0


def test_the_client_needs_none_of_the_servers_libraries(stack, problem):
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["server"]
    names = {re.match(r"[\w-]+", each)[0] for each in extra}
    owners = metadata.packages_distributions()
    modules = [each for each in owners if {name.lower().replace("_", "-") for name in owners[each]} <= names]
    code = f"import sys; sys.modules.update(dict.fromkeys({modules})); from dicast_cli.main import main; main()"

    def run(*arguments):
        environment = clean_environment(**stack.settings)
        return subprocess.run([sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True)

    assert "uvloop" in modules
    assert [run(*line.split()).returncode for line in ("--help", f"tests list {problem}", "contest list")] == [0] * 3
    for line in ("up", "serve catalog"):
        assert "dicast[server]" in run(*line.split()).stderr
