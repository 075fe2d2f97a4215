"""Adds people to a contest, alone or in teams."""

from collections.abc import Sequence

from dicast.v1.team_pb2 import Enrolment, OrganizationChange
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import clarification_store, team_store
from dicast_catalog.contests.enrolment_plan import EnrolmentPlan
from dicast_catalog.contests.team_rules import Joiner
from dicast_catalog.platform.chunks import chunks_of
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.record import note
from dicast_catalog.receipts import store as receipts
from dicast_catalog.receipts.rules import numbered
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_rules.wording.contest_words import corrections_in_words
from dicast_rules.wording.words import counted

TEAMS_NAMED = 20
PARTICIPANTS_NAMED = 10


async def enrol_once(sql: Sql, caller: Caller, access: ContestAccess, joiners: Sequence[Joiner]) -> Enrolment:
    """Enrols an import's joiners. If it is repeated, for its passwords, this only tells what the first one did."""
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
    sql: Sql, caller: Caller, access: ContestAccess, joiners: Sequence[Joiner], enrolment: Enrolment
) -> dict[str, OrganizationChange]:
    """Adds the joiners, and counts them in `enrolment`. Returns the teams whose organization differs, by id."""
    rules.check_not_final(access.contest)
    plan = EnrolmentPlan()
    async for team in team_store.existing(sql, access.id):
        plan.add_existing(team)
    async for batch in chunks_of(joiners):
        accounts = await team_store.candidates(sql, access.id, [each.name for each in batch])
        for joiner in batch:
            plan.add(joiner, accounts.get(joiner.name))
    changes = plan.other_organizations()
    async for user_ids in chunks_of(list(plan.memberships)):
        memberships = {user_id: plan.memberships[user_id] for user_id in user_ids}
        teams = {team_id: plan.teams[team_id] for team_id in memberships.values()}
        await team_store.enrol(sql, access.id, teams.values(), memberships)
        await clarification_store.announce_from(sql, access.id, list(teams))
    if names := plan.usernames:
        who = ", ".join(sorted(names)) if len(names) <= PARTICIPANTS_NAMED else counted(len(names), "participant")
        await note(sql, caller, f"Added {who}.", contest_id=access.id)
    new_teams = plan.new_teams()
    enrolment.added = len(plan.memberships)
    enrolment.already_in = len(plan.already_in)
    enrolment.added_teams = len(new_teams)
    enrolment.added_team_names.extend(team.name for team in new_teams[:TEAMS_NAMED])
    return changes


async def correct_organizations(
    sql: Sql, caller: Caller, access: ContestAccess, changes: dict[str, OrganizationChange], enrolment: Enrolment
) -> None:
    async for team_ids in chunks_of(list(changes)):
        await team_store.set_organizations(sql, access.id, {team_id: changes[team_id].after for team_id in team_ids})
    enrolment.corrected_teams = len(changes)
    enrolment.corrections.extend(list(changes.values())[:TEAMS_NAMED])
    if changes:
        await note(sql, caller, corrections_in_words(enrolment), contest_id=access.id)
