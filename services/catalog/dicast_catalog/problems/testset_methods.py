"""TestService."""

from dicast.v1.test_pb2 import ListTestsRequest, TestList
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database
from dicast_catalog.problems import access, testset_rules


class Tests:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def ListTests(self, request: ListTestsRequest, caller: Caller) -> TestList:
        stored = await access.as_reader(self._database, caller, request.problem)
        version = (await access.version_of(self._database, stored, request.version)).version
        return testset_rules.listing(stored.problem, version)
