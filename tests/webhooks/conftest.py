import pytest

from dicast.v1.user_pb2 import ROLE_SERVICE


@pytest.fixture
def service(account):
    return account(ROLE_SERVICE)


@pytest.fixture(autouse=True)
def leaves_no_webhook(request):
    """Keeps the shared stack from calling a receiver that has gone, whose port another test may have by then."""
    sql = request.getfixturevalue("sql") if "stack" in request.fixturenames else None
    yield
    if sql:
        sql("DELETE FROM webhooks")
        sql("DELETE FROM deliveries")
