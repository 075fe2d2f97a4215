"""TeamService."""

from collections.abc import AsyncIterator

from google.protobuf.empty_pb2 import Empty

from dicast import uploads
from dicast.errors import Conflict, Invalid, NotFound, quoted
from dicast.v1 import team_pb2 as api
from dicast.v1.team_pb2 import Enrolment, Team
from dicast_catalog.accounts import enrolling, roster
from dicast_catalog.accounts.rules import Caller, check_keeps_accounts, resolved
from dicast_catalog.contests import clarification_store, team_rules, team_store
from dicast_catalog.contests.enrolment import enrol, enrol_once
from dicast_catalog.contests.locking import locked, locked_against_submissions
from dicast_catalog.contests.team_rules import Joiner
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, fields_to_update
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.access import as_jury, team_named
from dicast_rules.wording.words import setting_in_words


class Teams:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def AddParticipants(self, request: api.AddParticipantsRequest, caller: Caller) -> Enrolment:
        async with locked(self._database, caller, request.contest) as (sql, access):
            if not 1 <= len(request.users) <= roster.MAX_STUDENTS:
                raise Invalid(f"Name from 1 to {roster.MAX_STUDENTS:,} accounts.", "users")
            team = request.team.strip()
            joiners = [Joiner(resolved(caller, name), team, request.organization) for name in request.users]
            enrolment = Enrolment()
            changes = await enrol(sql, caller, access, joiners, enrolment)
            for change in changes.values():
                enrolment.notes.append(f"{quoted(change.team_name)} existed, and its organization was not changed.")
            return enrolment

    async def ImportParticipants(
        self, stream: AsyncIterator[api.ImportParticipantsRequest], caller: Caller
    ) -> Enrolment:
        request = await uploads.first(stream)
        access = await as_jury(self._database, caller, request.contest)
        check_keeps_accounts(caller)
        enrolment = Enrolment()
        async with enrolling.new_students(self._database, caller, request, stream, access.id) as new:
            joiners = [Joiner(each.username, each.team, each.organization) for each in new.students]
            async with locked(self._database, caller, request.contest) as (sql, access):
                await new.create(sql, enrolment)
                enrolment.MergeFrom(await enrol_once(sql, caller, access, joiners))
            await enrolling.attach_workbook(request, enrolment)
        return enrolment

    async def RemoveParticipant(self, request: api.RemoveParticipantRequest, caller: Caller) -> Empty:
        async with locked_against_submissions(self._database, caller, request.contest) as (sql, access):
            rules.check_not_final(access.contest)
            name = resolved(caller, request.user)
            team_id = await team_store.of_member(sql, access.id, name)
            if not team_id:
                raise NotFound(f"{quoted(name)} does not take part.", "user")
            await team_store.remove_member(sql, team_id, name)
            [team] = await team_store.with_ids(sql, [team_id])
            await clarification_store.announce_from(sql, access.id, [team.id])
            access.contest.longest_extra_minutes = await team_store.longest_extra_minutes(sql, access.id)
            await note(sql, caller, f"Removed {name}.", contest_id=access.id)
        return Empty()

    async def GetTeam(self, request: api.GetTeamRequest, caller: Caller) -> Team:
        access = await as_jury(self._database, caller, request.contest)
        _, team = await team_named(self._database, access, request.id, "id")
        return team

    async def ListTeams(self, request: api.ListTeamsRequest, caller: Caller) -> api.ListTeamsResponse:
        access = await as_jury(self._database, caller, request.contest)
        page = Page(request)
        found = await team_store.search(self._database, access.id, request.query, page)
        teams, token = page.cut(found, lambda each: each.id)
        return api.ListTeamsResponse(teams=teams, next_page_token=token)

    async def UpdateTeam(self, request: api.UpdateTeamRequest, caller: Caller) -> Team:
        async with locked_against_submissions(self._database, caller, request.contest) as (sql, access):
            rules.check_not_final(access.contest)
            team_id, team = await team_named(sql, access, request.id, "id")
            if request.HasField("revision") and request.revision != team.revision:
                raise Conflict("The team changed in the meantime, so nothing was saved. Look at it again.", "revision")
            fields = fields_to_update(request.update_mask, request.team, team_rules.CHANGEABLE)
            changed = [field for field in fields if getattr(team, field) != getattr(request.team, field)]
            if not changed:
                return team
            if "extra_minutes" in changed:
                rules.check_times_can_change(access.contest)
            for field in changed:
                setattr(team, field, getattr(request.team, field))
            team = team_rules.checked_team(team)
            if "name" in changed:
                async for other in team_store.existing(sql, access.id):
                    team_rules.check_names_differ(team, other)
            await team_store.save(sql, team_id, team)
            team.revision += 1
            if "name" in changed:
                await clarification_store.announce_from(sql, access.id, [team.id])
            access.contest.longest_extra_minutes = await team_store.longest_extra_minutes(sql, access.id)
            await note(sql, caller, f"For {team.name}, set {setting_in_words(team, changed)}.", contest_id=access.id)
        return team
