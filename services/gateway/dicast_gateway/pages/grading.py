"""How a problem is graded: its comparison, groups and programs, and their verification."""

from starlette.responses import Response

from dicast.errors import Invalid
from dicast.expectations import EXPECTATIONS
from dicast.replacements import upload_in_words
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Group, GroupScoring, Program, ProgramRole, Protocol, TokenRule
from dicast_gateway.pages.rendering import problem_url
from dicast_gateway.pages.visit import Pages, Visit, for_editors

pages = Pages("/library/problems/{problem}/grading")


@pages.get("")
async def grading(visit: Visit) -> Response:
    api, slug = visit.api, visit.slug
    return await visit.page(
        "grading.html",
        problem=for_editors(visit),
        version=api.get_version(slug),
        languages=api.list_languages(),
        expectations=EXPECTATIONS,
    )


@pages.post("/rules")
async def save_rules(visit: Visit) -> Response:
    form = visit.form
    rule = TokenRule(
        ignore_case="ignore_case" in form,
        exact_spaces="exact_spaces" in form,
        absolute_tolerance=form.decimal("absolute_tolerance"),
        relative_tolerance=form.decimal("relative_tolerance"),
    )
    await visit.api.update_draft(
        visit.slug,
        revision=visit.revision,
        comparison=rule if form.text("compare") == "tokens" else "lines",
        stop_at_failure="stop_at_failure" in form,
        output_limit_mb=form.number("output_limit_mb") or 0,
        languages=form.words("languages"),
    )
    return visit.done("Saved in the draft.")


@pages.post("/programs")
async def add_program(visit: Visit) -> Response:
    form = visit.form
    program = Program(
        role=ProgramRole.ValueType(form.required("role")),
        language=form.text("language"),
        protocol=Protocol.ValueType(form.number("protocol") or 0),
        arguments=form.list_text("arguments").split(),
        full_marks=form.decimal("full_marks") or 0,
    )
    if program.role == PROGRAM_ROLE_SOLUTION:
        program.expectation.CopyFrom(EXPECTATIONS.get(form.text("expect"), EXPECTATIONS["accepted"]))
        program.ClearField("arguments")  # the dialog hides that field, and still sends it
    source = form.file("source", "files")
    before = await visit.api.get_version(visit.slug)
    draft = await visit.api.put_program(visit.slug, program, source, *form.files("more"), revision=visit.revision)
    return visit.done(upload_in_words(source.filename, before, draft))


@pages.post("/programs/remove")
async def remove_program(visit: Visit) -> Response:
    role, name = ProgramRole.ValueType(visit.form.required("role")), visit.form.text("name")
    await visit.api.delete_program(visit.slug, role, name, revision=visit.revision)
    return visit.done(f"Removed {name} from the draft.")


@pages.post("/groups")
async def save_group(visit: Visit) -> Response:
    form = visit.form
    if name := form.text("remove"):
        await visit.api.delete_group(visit.slug, name, revision=visit.revision)
        return visit.done(f"Removed {name}.")
    if (points := form.decimal("points")) is None:
        raise Invalid("Enter a number.", "points")
    group = Group(
        name=form.text("name").strip(),
        points=points,
        scoring=GroupScoring.ValueType(form.required("scoring")),
        requires=filter(None, map(str.strip, form.list_text("requires").split(","))),
        stop_at_failure="stop_at_failure" in form,
    )
    await visit.api.create_group(visit.slug, group, revision=visit.revision)
    return visit.done(f"Saved {group.name}.")


@pages.post("/attachments")
async def change_attachments(visit: Visit) -> Response:
    if name := visit.form.text("remove"):
        await visit.api.delete_attachment(visit.slug, name, revision=visit.revision)
        return visit.done(f"Removed {name}.")
    before = await visit.api.get_version(visit.slug)
    draft = await visit.api.upload_attachment(visit.slug, visit.form.file("attachment"), revision=visit.revision)
    return visit.done(upload_in_words(draft.attachments[-1].name, before, draft))


@pages.post("/fill")
async def fill_outputs(visit: Visit) -> Response:
    everything = [test.id for test in (await visit.api.list_tests(visit.slug)).tests]
    tests = everything if visit.form.text("which") == "all" else []
    await visit.api.fill_outputs(visit.slug, tests, revision=visit.revision, solution=visit.form.text("name"))
    return visit.done("Filled in the expected outputs.")


@pages.get("/verification")
async def verification(visit: Visit) -> Response:
    return await visit.page(
        "verification.html", problem=for_editors(visit), found=visit.api.get_verification(visit.slug)
    )


@pages.post("/verification")
async def verify(visit: Visit) -> Response:
    await visit.api.start_verification(visit.slug)
    return visit.done(location=f"{problem_url(visit.slug)}/grading/verification")


@pages.post("/verification/limit")
async def take_limit(visit: Visit) -> Response:
    await visit.api.update_draft(visit.slug, revision=visit.revision, time_limit_ms=visit.form.required("limit"))
    await visit.api.start_verification(visit.slug)
    return visit.done(
        "Changed the time limit in the draft.", location=f"{problem_url(visit.slug)}/grading/verification"
    )
