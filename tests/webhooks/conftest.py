import pytest

from dicast.v1.user_pb2 import ROLE_SERVICE


@pytest.fixture
def service(account):
    """A service, whose webhooks are deleted afterwards."""
    client = account(ROLE_SERVICE)
    yield client
    for each in client.list_webhooks():
        client.delete_webhook(each.id)
