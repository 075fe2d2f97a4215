"""GroupService."""

from dicast.v1 import group_pb2 as api
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.requests import fields_to_update
from dicast_catalog.problems import access, group_rules, version_rules
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has


class Groups:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def CreateGroup(self, request: api.CreateGroupRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            check_has(edit.problem, Feature.GROUPS)
            group_rules.create(edit.draft, request.group)
        return version_rules.shown(edit.problem, edit.draft)

    async def UpdateGroup(self, request: api.UpdateGroupRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            fields = fields_to_update(request.update_mask, request.group, group_rules.GROUP_FIELDS)
            group_rules.update(edit.draft, request.name, request.group, fields)
        return version_rules.shown(edit.problem, edit.draft)

    async def MoveGroup(self, request: api.MoveGroupRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            group_rules.move(edit.draft, request.name, request.offset)
        return version_rules.shown(edit.problem, edit.draft)

    async def DeleteGroup(self, request: api.DeleteGroupRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            group_rules.delete(edit.draft, request.name)
        return version_rules.shown(edit.problem, edit.draft)
