"""TeamService."""

from collections.abc import AsyncIterator, Sequence

from google.protobuf.empty_pb2 import Empty

from dicast import uploads
from dicast.errors import Conflict, Invalid, NotFound, quoted
from dicast.v1 import team_pb2 as api
from dicast.v1.team_pb2 import Enrolment, OrganizationChange, Team
from dicast_catalog.accounts import enrolling, roster
from dicast_catalog.accounts.rules import Caller, check_keeps_accounts, resolved
from dicast_catalog.contests import clarification_store, rules, team_rules, team_store
from dicast_catalog.contests.access import as_jury, locked, locked_against_submissions, team_named
from dicast_catalog.contests.team_rules import Joiner
from dicast_catalog.platform.batches import batches
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, fields_to_update
from dicast_catalog.receipts import store as receipts
from dicast_catalog.receipts.rules import numbered
from dicast_rules.wording.contest_words import corrections_in_words
from dicast_rules.wording.words import counted, setting_in_words

TEAMS_NAMED = 20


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
            for change in (await enrol(sql, caller, access, joiners, enrolment)).values():
                enrolment.notes.append(f"{quoted(change.team_name)} existed, and its organization was not changed.")
            return enrolment

    async def ImportParticipants(
        self, stream: AsyncIterator[api.ImportParticipantsRequest], caller: Caller
    ) -> Enrolment:
        request = await uploads.first(stream)
        contest_id = (await as_jury(self._database, caller, request.contest)).id
        check_keeps_accounts(caller)
        enrolment = Enrolment()
        async with enrolling.new_students(self._database, caller, request, stream, contest_id) as new:
            joiners = [Joiner(each.username, each.team, each.organization) for each in new.students]
            async with locked(self._database, caller, request.contest) as (sql, access):
                await new.create(sql, enrolment)
                enrolment.MergeFrom(await enrol_once(sql, caller, access, joiners))
            await enrolling.attach_workbook(request, enrolment)
        return enrolment

    async def RemoveParticipant(self, request: api.RemoveParticipantRequest, caller: Caller) -> Empty:
        async with locked_against_submissions(self._database, caller, request.contest) as (sql, access):
            rules.check_not_final(access.contest)
            if not (team_id := await team_store.of_member(sql, access.id, name := resolved(caller, request.user))):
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
            if changed := [field for field in fields if getattr(team, field) != getattr(request.team, field)]:
                if "extra_minutes" in changed:
                    rules.check_can_go_on(access.contest)
                for field in changed:
                    setattr(team, field, getattr(request.team, field))
                team = team_rules.checked(team)
                if "name" in changed:
                    async for other in team_store.existing(sql, access.id):
                        team_rules.check_names_differ(team, other)
                await team_store.save(sql, team_id, team)
                team.revision += 1
                if "name" in changed:
                    await clarification_store.announce_from(sql, access.id, [team.id])
                access.contest.longest_extra_minutes = await team_store.longest_extra_minutes(sql, access.id)
                await note(
                    sql, caller, f"For {team.name}, set {setting_in_words(team, changed)}.", contest_id=access.id
                )
        return team


async def enrol_once(sql: Sql, caller: Caller, access: rules.ContestAccess, joiners: Sequence[Joiner]) -> Enrolment:
    """A repeated import runs again for its passwords. It leaves the teams alone, and tells what the first one did."""
    part = numbered("Teams of ImportParticipants", caller)
    receipt = await receipts.find(sql, caller, part) if caller.request_id else None
    if receipt and receipt.response is not None:
        return Enrolment.FromString(receipt.response)
    enrolment = Enrolment()
    changes = await enrol(sql, caller, access, joiners, enrolment)
    await correct_organizations(sql, caller, access, changes, enrolment)
    if caller.request_id:
        await receipts.keep_response(sql, caller, part, enrolment.SerializeToString())
    return enrolment


async def enrol(
    sql: Sql, caller: Caller, access: rules.ContestAccess, joiners: Sequence[Joiner], enrolment: Enrolment
) -> dict[str, OrganizationChange]:
    """Adds the joiners, and counts them in `enrolment`. Returns the teams whose organization differs, by id."""
    rules.check_not_final(access.contest)
    plan = team_rules.Plan()
    async for team in team_store.existing(sql, access.id):
        plan.add_existing(team)
    async for batch in batches(joiners):
        accounts = await team_store.candidates(sql, access.id, [each.name for each in batch])
        for joiner in batch:
            plan.add(joiner, accounts.get(joiner.name))
    changes = plan.other_organizations()
    async for user_ids in batches(list(plan.memberships)):
        memberships = {user_id: plan.memberships[user_id] for user_id in user_ids}
        teams = {team_id: plan.teams[team_id] for team_id in memberships.values()}
        await team_store.enrol(sql, access.id, teams.values(), memberships)
        await clarification_store.announce_from(sql, access.id, list(teams))
    if names := plan.usernames:
        who = ", ".join(sorted(names)) if len(names) <= 10 else counted(len(names), "participant")
        await note(sql, caller, f"Added {who}.", contest_id=access.id)
    new_teams = plan.new_teams()
    enrolment.added = len(plan.memberships)
    enrolment.already_in = len(plan.already_in)
    enrolment.added_teams = len(new_teams)
    enrolment.added_team_names.extend(team.name for team in new_teams[:TEAMS_NAMED])
    return changes


async def correct_organizations(
    sql: Sql, caller: Caller, access: rules.ContestAccess, changes: dict[str, OrganizationChange], enrolment: Enrolment
) -> None:
    async for team_ids in batches(list(changes)):
        await team_store.set_organizations(sql, access.id, {team_id: changes[team_id].after for team_id in team_ids})
    enrolment.corrected_teams = len(changes)
    enrolment.corrections.extend(list(changes.values())[:TEAMS_NAMED])
    if changes:
        await note(sql, caller, corrections_in_words(enrolment), contest_id=access.id)
