"""Changes to a problem's own programs and its attachments."""

from starlette.responses import Response

from dicast.errors import NotFound, quoted
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, PROGRAM_ROLE_SOLUTION, Program, ProgramRole, Protocol
from dicast_gateway.pages.replacing import confirm_removing, confirm_replacing, confirm_replacing_file, upload_reply
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.expectations import EXPECTATIONS
from dicast_rules.images import plain_name
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.replacements import included_label, program_label, replaced_by

pages = Pages("/library/problems/{problem}/grading")


@pages.merge("/programs")
async def add_program(visit: Visit) -> Response:
    form = visit.form
    source = form.file("source", "files")
    program = Program(
        role=ProgramRole.ValueType(form.required("role")), name=source.filename, language=form.text("language")
    )
    if program.role == PROGRAM_ROLE_SOLUTION:
        program.expectation.CopyFrom(EXPECTATIONS.get(form.text("expect"), EXPECTATIONS["accepted"]))
    else:
        program.protocol = Protocol.ValueType(form.number("protocol") or 0)
        program.arguments.extend(form.list_text("arguments").split())
        program.full_marks = form.decimal("full_marks") or 0
    return await put_program(visit, program, [source, *form.files("more")], source.filename)


@pages.merge("/included")
async def add_included_files(visit: Visit) -> Response:
    visit.form.file("files")  # which refuses a form with none
    files = visit.form.files("files")
    program = Program(role=PROGRAM_ROLE_INCLUDED, language=visit.form.text("language"))
    return await put_program(visit, program, files, ", ".join(file.filename for file in files))


async def put_program(visit: Visit, program: Program, files: list[File], name: str) -> Response:
    before = await visit.api.get_version(visit.slug)
    confirm_replacing(visit, replaced_by(program, [file.filename for file in files], before), name)
    draft = await visit.api.put_program(visit.slug, program, *files, revision=before.revision)
    return upload_reply(visit, name, before, draft)


@pages.merge("/programs/remove")
async def remove_program(visit: Visit) -> Response:
    """The field `file` names one of a set of included files."""
    version = await visit.api.get_version(visit.slug)
    role = ProgramRole.ValueType(visit.form.required("role"))
    name = visit.form.text("name")
    filename = visit.form.text("file")
    program = next((each for each in version.programs if each.role == role and each.name == name), Program())
    file = next((each for each in program.files if filename in ("", each.name)), None)
    if file is None:
        raise NotFound(f"Someone has already removed {quoted(filename or name)}.")
    if filename:
        confirm_removing(visit, f"Remove {included_label(program, file)} from the draft?", file)
    else:
        confirm_removing(visit, f"Remove the {program_label(program)} from the draft?", program)
    draft = await visit.api.delete_program(visit.slug, role, name, file=filename, revision=version.revision)
    return visit.done(outcome_in_words(f"Removed {filename or name}.", version.revision, draft))


@pages.merge("/attachments")
async def add_attachment(visit: Visit) -> Response:
    file = visit.form.file("attachment")
    before = await visit.api.get_version(visit.slug)
    confirm_replacing_file(visit, "attachment", before.attachments, file)
    draft = await visit.api.upload_attachment(visit.slug, file, revision=before.revision)
    return upload_reply(visit, plain_name(file.filename), before, draft)


@pages.merge("/attachments/remove")
async def remove_attachment(visit: Visit) -> Response:
    version = await visit.api.get_version(visit.slug)
    name = visit.form.text("name")
    present = next((each for each in version.attachments if each.name == name), None)
    if present is None:
        raise NotFound(f"Someone has already removed {quoted(name)}.")
    confirm_removing(visit, f"Remove {name} from the draft?", present)
    draft = await visit.api.delete_attachment(visit.slug, name, revision=version.revision)
    return visit.done(outcome_in_words(f"Removed {name}.", version.revision, draft))
