"""Changes to a problem's groups, from its Grading page."""

from starlette.responses import Response

from dicast.errors import Invalid, NotFound, quoted
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, Group, GroupScoring
from dicast.v1.version_pb2 import Version
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Value, shown_number
from dicast_gateway.pages.replacing import confirm_removing
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted

pages = Pages("/library/problems/{problem}/grading/groups")


@pages.merge("")
async def add_group(visit: Visit) -> Response:
    return await create_group(visit, await visit.api.get_version(visit.slug))


@pages.merge("/edit")
async def edit_group(visit: Visit) -> Response:
    version = await visit.api.get_version(visit.slug)
    name = visit.form.text("group")
    if (present := group_named(version, name)) is None:
        visit.confirm(f"Someone has removed or renamed the group {name}. Add yours as a new group, with no tests?")
        return await create_group(visit, version)
    form = await visit.merged(group_fields(present))
    group = group_in(form)
    draft = await visit.api.update_group(
        visit.slug,
        name,
        revision=version.revision,
        new_name=group.name if form.is_changed("name") else None,
        points=group.points,
        scoring=group.scoring if form.is_changed("scoring") else None,
        requires=group.requires if form.is_changed("requires") else None,
        stop_at_failure=group.stop_at_failure,
    )
    return visit.done(outcome_in_words(f"Saved {group.name}.", version.revision, draft))


@pages.merge("/change")
async def move_or_remove_group(visit: Visit) -> Response:
    version = await visit.api.get_version(visit.slug)
    name = visit.form.text("group")
    if (present := group_named(version, name)) is None:
        raise NotFound(f"Someone has removed or renamed the group {quoted(name)}.")
    if offset := visit.form.number("offset"):
        draft = await visit.api.move_group(visit.slug, name, offset, revision=version.revision)
        done = f"Moved {name} {'up' if offset < 0 else 'down'}."
    else:
        tests = counted(sum(test.group == name for test in version.tests), "test")
        confirm_removing(visit, f"Remove the group {name}? Its {tests} will stay, in no group.", present)
        draft = await visit.api.delete_group(visit.slug, name, revision=version.revision)
        done = f"Removed {name}."
    return visit.done(outcome_in_words(done, version.revision, draft))


async def create_group(visit: Visit, version: Version) -> Response:
    group = group_in(visit.form)
    draft = await visit.api.create_group(visit.slug, group, revision=version.revision)
    return visit.done(outcome_in_words(f"Added {group.name}.", version.revision, draft))


def group_named(version: Version, name: str) -> Group | None:
    return next((each for each in version.groups if each.name == name), None)


def group_fields(group: Group) -> dict[str, Value]:
    """Returns what the dialog shows."""
    return {
        "name": group.name,
        "points": shown_number(group.points),
        "scoring": group.scoring or GROUP_SCORING_MIN,
        "requires": frozenset(group.requires),
        "stop_at_failure": group.stop_at_failure,
    }


def group_in(form: Form) -> Group:
    if (points := form.decimal("points")) is None:
        raise Invalid("Enter a number.", "points")
    return Group(
        name=form.text("name").strip(),
        points=points,
        scoring=GroupScoring.ValueType(form.required("scoring")),
        requires=form.texts("requires"),
        stop_at_failure="stop_at_failure" in form,
    )
