import contextlib
import itertools
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from tests.receiver import ALLOWED_HOST, Receiver
from tests.running import SUM_TESTS, USUAL_LANGUAGES, RunningStack, published

serials = itertools.count(1)
LONGEST_FILES = ("test_schemathesis.py", "test_chaos.py", "test_node_faults.py", "test_scale.py")

# A property test draws from a fixed seed and passes however busy the machine is. Its examples share its fixtures.
settings.register_profile(
    "dicast",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("dicast")


def pytest_addoption(parser):
    parser.addoption("--all-languages", action="store_true", help="Run tests/judge in every language of the table.")
    parser.addoption("--long-faults", action="store_true", help="Run the test of faults at full length.")
    parser.addoption("--minio", action="store_true", help="Start stacks with MinIO in the place of Garage.")


def pytest_configure(config):
    if config.getoption("minio"):
        RunningStack.program = (sys.executable, str(Path(__file__).with_name("with_minio.py")))
    os.environ["DICAST_LANGUAGES"] = os.devnull if config.getoption("all_languages") else USUAL_LANGUAGES


def pytest_collection_modifyitems(items):
    """Workers take files in this order, and a long one that came last would leave the other worker idle."""
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    data = tmp_path_factory.mktemp("stack") / "data"
    with RunningStack(data, "--slots", "2", DICAST_WEBHOOK_NETWORKS=ALLOWED_HOST) as running:
        yield running


@pytest.fixture(scope="session")
def admin(stack):
    with stack.client() as client:
        client.token = stack.token
        yield client


@pytest.fixture(scope="session")
def http(stack):
    with stack.http() as client:
        yield client


@pytest.fixture(scope="session")
def sql(stack):
    """Runs a query on the stack's database."""
    return stack.sql


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def slug():
    return f"problem-{next(serials)}"


@pytest.fixture
def problem(admin, slug):
    """The slug of a published problem: print the sum of two numbers."""
    return published(admin, slug, SUM_TESTS, public=True).slug


@pytest.fixture
def account(stack, admin):
    """Makes an account and returns its client, which has `name`, `password` and `token`."""
    with contextlib.ExitStack() as clients:

        def make(role=ROLE_STUDENT, by=admin):
            made = by.create_user(f"user-{next(serials)}", role)
            client = clients.enter_context(stack.client(made.token))
            client.name, client.password, client.token = made.user.name, made.password, made.token
            return client

        yield make


@pytest.fixture
def student(account):
    return account(ROLE_STUDENT)


@pytest.fixture
def teacher(account):
    return account(ROLE_TEACHER)
