import contextlib
import itertools

import pytest

from dicast_judge.running.languages import BUILT_IN, read_file
from tests.receiver import ALLOWED_HOST
from tests.running import RunningStack, eventually, service

serials = itertools.count(1)


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    """It has no node but those that a test starts."""
    data = tmp_path_factory.mktemp("cluster") / "data"
    with RunningStack(data, "--judges", "0", DICAST_WEBHOOK_NETWORKS=ALLOWED_HOST) as running:
        yield running


@pytest.fixture(scope="package")
def admin(stack):
    with stack.client() as client:
        yield client


@pytest.fixture
def only(tmp_path):
    """The setting that leaves a node with these languages, and any that `more` defines."""

    def setting(*languages, more=""):
        off = "".join(f"{name}.enabled = false\n" for name in read_file(BUILT_IN) if name not in languages)
        (path := tmp_path / f"languages-{next(serials)}.toml").write_text(off + more)
        return {"DICAST_LANGUAGES": str(path)}

    return setting


@pytest.fixture
def node(stack, admin, only):
    """Starts a node, which has `name` and `status()`. Afterwards the stack is as if it had never had one."""
    with contextlib.ExitStack() as nodes:

        def start(slots=1, name="", before=(), **settings):
            name = name or f"node-{next(serials)}"
            settings = stack.node_settings(name, slots) | only("python") | settings
            process = nodes.enter_context(service("judge", settings, before))
            process.name = name
            process.status = lambda: next(each for each in admin.get_status().nodes if each.name == name)
            return process

        yield start
        stack.sql("DELETE FROM submissions WHERE id IN (SELECT work_id FROM jobs)")
        stack.sql("DELETE FROM judgings WHERE id IN (SELECT judging_id FROM jobs)")
    eventually(lambda: not stack.sql("DELETE FROM nodes RETURNING name"))
    stack.jetstream(lambda jetstream: jetstream.purge_stream("DICAST_JOBS"))
