from collections.abc import Sequence

from dicast.client.calling import Calling, given
from dicast.v1 import group_pb2 as api
from dicast.v1.group_pb2_grpc import GroupServiceStub
from dicast.v1.program_pb2 import Group, GroupScoring
from dicast.v1.version_pb2 import Version


class GroupCalls(Calling):
    """Changes to the groups of a draft. `get_version` lists them, and `update_tests` puts tests in one."""

    async def create_group(self, problem: str, group: Group, *, revision: int) -> Version:
        request = api.CreateGroupRequest(problem=problem, revision=revision, group=group)
        return await self._stub(GroupServiceStub).CreateGroup(request)

    async def update_group(
        self,
        problem: str,
        name: str,
        *,
        revision: int,
        new_name: str | None = None,
        points: float | None = None,
        scoring: GroupScoring.ValueType | None = None,
        requires: Sequence[str] | None = None,
        stop_at_failure: bool | None = None,
    ) -> Version:
        """Changes what is given. A renamed group keeps its tests, and the groups that required it still do."""
        values, mask = given(
            name=new_name, points=points, scoring=scoring, requires=requires, stop_at_failure=stop_at_failure
        )
        request = api.UpdateGroupRequest(
            problem=problem, revision=revision, name=name, group=Group(**values), update_mask=mask
        )
        return await self._stub(GroupServiceStub).UpdateGroup(request)

    async def move_group(self, problem: str, name: str, offset: int, *, revision: int) -> Version:
        """An offset of -1 moves the group one place up."""
        request = api.MoveGroupRequest(problem=problem, revision=revision, name=name, offset=offset)
        return await self._stub(GroupServiceStub).MoveGroup(request)

    async def delete_group(self, problem: str, name: str, *, revision: int) -> Version:
        request = api.DeleteGroupRequest(problem=problem, revision=revision, name=name)
        return await self._stub(GroupServiceStub).DeleteGroup(request)
