"""The page of how a problem is graded, and its form for the comparison, the plain settings and the languages."""

from typing import Any, Literal

from starlette.responses import Response

from dicast.v1.program_pb2 import TokenRule
from dicast.v1.version_pb2 import Version
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.groups import group_fields
from dicast_gateway.pages.merging import Value, shown_number, together_if_switched
from dicast_gateway.pages.replacing import fingerprint
from dicast_gateway.pages.visit import Pages, Visit, problem_for_editors
from dicast_rules.expectations import EXPECTATIONS
from dicast_rules.versions.fields import SETTINGS, Number, Switch
from dicast_rules.wording.drafts import NOTHING_CHANGED, outcome_in_words

pages = Pages("/library/problems/{problem}/grading")
TOLERANCES: tuple[Literal["absolute_tolerance", "relative_tolerance"], ...] = (
    "absolute_tolerance",
    "relative_tolerance",
)
TOKEN_FIELDS = ("ignore_case", "exact_spaces", *TOLERANCES)
FORM_SETTINGS = [setting for setting in SETTINGS if setting.label]


@pages.get("")
async def grading(visit: Visit) -> Response:
    return await visit.page(
        "tasks/program/grading.html",
        problem=problem_for_editors(visit),
        version=visit.api.get_version(visit.slug),
        languages=visit.api.list_languages(),
        expectations=EXPECTATIONS,
        rules_fields=rules_fields,
        form_settings=FORM_SETTINGS,
        group_fields=group_fields,
        fingerprint=fingerprint,
    )


@pages.merge("/rules")
async def save_rules(visit: Visit) -> Response:
    version = await visit.api.get_version(visit.slug)
    present = rules_fields(version)
    form = await visit.merged(present, together=together_if_switched(visit.form, present, "compare", TOKEN_FIELDS))
    if not any(map(form.is_changed, present)):
        return visit.done(NOTHING_CHANGED)
    draft = await visit.api.update_draft(
        visit.slug,
        revision=version.revision,
        comparison=token_rule_in(form) if form.text("compare") == "tokens" else "lines",
        languages=form.texts("languages") if form.is_changed("languages") else None,
        **settings_in(form),
    )
    return visit.done(outcome_in_words("Saved in the draft.", version.revision, draft))


def rules_fields(version: Version) -> dict[str, Value]:
    """Returns what the form shows."""
    tokens = version.tokens
    fields: dict[str, Value] = {
        "compare": "tokens" if version.HasField("tokens") else "lines",
        "ignore_case": tokens.ignore_case,
        "exact_spaces": tokens.exact_spaces,
        "languages": frozenset(version.languages),
    }
    for name in TOLERANCES:
        fields[name] = shown_number(getattr(tokens, name)) if tokens.HasField(name) else ""
    for setting in FORM_SETTINGS:
        value = getattr(version, setting.field)
        is_automatic = isinstance(setting, Number) and not value
        fields[setting.field] = "" if is_automatic else value
    return fields


def settings_in(form: Form) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for setting in FORM_SETTINGS:
        if isinstance(setting, Switch):
            values[setting.field] = setting.field in form
        elif isinstance(setting, Number):
            values[setting.field] = form.number(setting.field) or 0
        else:
            values[setting.field] = form.text(setting.field)
    return values


def token_rule_in(form: Form) -> TokenRule:
    return TokenRule(
        ignore_case="ignore_case" in form,
        exact_spaces="exact_spaces" in form,
        absolute_tolerance=form.decimal("absolute_tolerance"),
        relative_tolerance=form.decimal("relative_tolerance"),
    )
