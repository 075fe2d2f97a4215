"""Turns an uploaded roster into accounts. The work goes in chunks, between which other requests run."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from google.protobuf.message import Message

from dicast import uploads
from dicast.errors import Conflict, Invalid, quoted
from dicast.limits import KB
from dicast.v1.team_pb2 import Enrolment, ImportParticipantsRequest
from dicast.v1.user_pb2 import EmptyTeam, ImportRosterRequest, ImportRosterResponse, InspectRosterRequest, RosterLayout
from dicast_catalog.accounts import namesakes, passwords, resetting, roster_process, store
from dicast_catalog.accounts.namesakes import Holders
from dicast_catalog.accounts.roster import Choices, Roster, Student, abridged, refusal
from dicast_catalog.accounts.roster_tables import MAX_BYTES
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.chunks import chunks_of
from dicast_catalog.platform.database import Sql
from dicast_rules.spreadsheets import password_file
from dicast_rules.text_fields import checked_line
from dicast_rules.xlsx import XlsxWriter
from dicast_server.budgets import Budget

ImportRequest = ImportRosterRequest | ImportParticipantsRequest
Answer = ImportRosterResponse | Enrolment
LARGE_BYTES = 50 * KB
"""Larger rosters take turns across accounts, since each can need tens of megabytes."""
WAIT_SECONDS = 150
BUSY = "Other rosters are still being imported. Try again in a few minutes."
turns_of_accounts = Budget(share=1, wait_seconds=WAIT_SECONDS, refusal=BUSY)
turn_of_large_rosters = Budget(share=1, total=1, wait_seconds=WAIT_SECONDS, refusal=BUSY)


class NewStudents:
    """The students of a roster, ready to be created in a short transaction."""

    def __init__(self, roster: Roster, caller: Caller, contest_id: int | None) -> None:
        self.students = roster
        self._caller = caller
        self._contest_id = contest_id
        self._new: list[Student] = []
        self._hashes: dict[str, str] = {}
        self._made_up_passwords: dict[str, str] = {}

    async def find_accounts(self, sql: Sql) -> None:
        """Settles each student's username, and whether it has an account."""
        in_roster = {student.username for student in self.students}
        settled = []
        errors = []
        notes: list[str] = []
        async for chunk in chunks_of(self.students):
            found = await self._holders(sql, chunk)
            for student in chunk:
                holders = found.get(student.username, {})
                try:
                    student = self._settled(student, holders, in_roster, notes)
                except Invalid as error:
                    errors.append(f"Line {student.line}: {error}")
                settled.append(student)
                if student.username not in holders:
                    self._new.append(student)
        if errors:
            raise refusal(errors)
        self.students[:] = settled
        self.students.notes += abridged(notes)

    async def hash_passwords(self) -> None:
        for student in self._new:
            if student.password:
                self._hashes[student.username] = await passwords.hashed(student.password)
        made_up = await passwords.made_up_for([each.username for each in self._new if not each.password])
        for name, each in made_up.items():
            self._made_up_passwords[name] = each.password
            self._hashes[name] = each.hash

    async def create(self, sql: Sql, answer: Answer) -> None:
        """Creates the accounts in the caller's transaction, and lists them in `answer`."""
        made: set[str] = set()
        # In one order everywhere, or two imports could each hold a name that the other needs.
        async for chunk in chunks_of(sorted(self._new, key=lambda student: student.username)):
            rows = [(student.user, self._hashes.pop(student.username)) for student in chunk]
            accounts = await store.insert(sql, self._caller, rows, self._caller.request_id or None)
            if overtaken := [student for student in chunk if student.username not in accounts]:
                await self._check_made_by_caller(sql, overtaken)
            made.update(accounts)
        if self._caller.request_id:
            made |= await self._reissue(sql, made)
        create_time = await sql.fetchval("SELECT now()")  # it stands still in a transaction
        async for chunk in chunks_of(self.students):
            for student in chunk:
                if student.username not in made:
                    answer.existing.append(student.username)
                    continue
                user = student.user
                user.has_password = True
                user.create_time.FromDatetime(create_time)
                answer.created.add(user=user, password=self._made_up_passwords.pop(student.username, ""))
        answer.notes.extend(self.students.notes)

    async def _reissue(self, sql: Sql, made: set[str]) -> set[str]:
        """Returns the students whom an earlier try of this request created. Its reply had their passwords."""
        reissued: dict[str, str] = {}
        existing = sorted(each.username for each in self.students if each.username not in made)
        async for names in chunks_of(existing):
            reissued |= await resetting.reissue(sql, self._caller, names)
        self._made_up_passwords |= reissued
        return set(reissued)

    def _settled(self, student: Student, holders: Holders, in_roster: set[str], notes: list[str]) -> Student:
        if not holders:
            return student
        taken = quoted(student.username)
        if not self.students.has_usernames:
            username = namesakes.own_username(student, holders, in_roster)
            if username != student.username and username not in holders:
                notes.append(f"Line {student.line}: You did not create {taken}, so this student is {quoted(username)}.")
            return student._replace(username=username)
        if namesakes.is_someone_else(student, holders[student.username]):
            trouble = f"The account {taken} has another name than {quoted(student.name)}, and you did not create it."
            if self._contest_id:
                raise Invalid(f"{trouble} Choose another username or, if it is the same person, leave the name empty.")
            notes.append(f"Line {student.line}: {trouble} If it is someone else's, import this line with another one.")
        return student

    async def _holders(self, sql: Sql, students: Sequence[Student]) -> dict[str, Holders]:
        usernames = [student.username for student in students]
        numbered = not self.students.has_usernames
        return await namesakes.holders_of(sql, self._caller, usernames, self._contest_id, numbered=numbered)

    async def _check_made_by_caller(self, sql: Sql, students: Sequence[Student]) -> None:
        """Checks who took names that were free a moment ago. The caller may have sent the same roster twice."""
        found = await self._holders(sql, students)
        for student in students:
            if not found[student.username][student.username].is_own:
                name = quoted(student.username)
                raise Conflict(f"Someone else has just created {name}, so nobody was created. Import the roster again.")


@contextlib.asynccontextmanager
async def new_students(
    sql: Sql, caller: Caller, request: ImportRequest, rest: AsyncIterator[ImportRequest], contest_id: int | None = None
) -> AsyncIterator[NewStudents]:
    async with uploaded(caller, request, rest) as content:
        roster = await roster_process.roster_in(content, choices_in(request))
        new = NewStudents(roster, caller, contest_id)
        await new.find_accounts(sql)
        await new.hash_passwords()
        yield new


async def attach_workbook(request: ImportRequest, answer: Answer) -> None:
    if request.with_workbook:
        answer.workbook.CopyFrom(await password_file(answer.created, XlsxWriter()))


async def inspect(caller: Caller, stream: AsyncIterator[InspectRosterRequest]) -> RosterLayout:
    request = await uploads.first(stream)
    async with uploaded(caller, request, stream) as content:
        return await roster_process.layout_of(content, Choices(sheet=checked_line(request.sheet, "sheet", 200)))


@contextlib.asynccontextmanager
async def uploaded[Request: Message](
    caller: Caller, request: Request, rest: AsyncIterator[Request]
) -> AsyncIterator[bytes]:
    """Gives the roster's content, once there is room to work on it."""
    async with contextlib.AsyncExitStack() as turns:
        await turns.enter_async_context(turns_of_accounts.hold(caller.id))
        files = await uploads.join(request, rest, MAX_BYTES, "Split the roster.")
        content = files.get("roster", b"")
        if len(content) > LARGE_BYTES:
            await turns.enter_async_context(turn_of_large_rosters.hold(caller.id))
        yield content


def choices_in(request: ImportRequest) -> Choices:
    columns = {field.name: checked_line(heading, "columns", 200) for field, heading in request.columns.ListFields()}
    choices = Choices(columns, checked_line(request.sheet, "sheet", 200))
    if isinstance(request, ImportRosterRequest):
        return choices
    if request.empty_team not in EmptyTeam.values():
        raise Invalid("An empty team means EMPTY_TEAM_ABOVE or EMPTY_TEAM_ALONE.", "empty_team")
    return choices._replace(with_teams=True, empty_team=request.empty_team)
