"""The rules of an Excel task, and its model workbook."""

from starlette.responses import Response

from dicast.errors import NotFound
from dicast.v1.rule_pb2 import Rule, RuleList
from dicast_gateway.callers import holder_of
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Value, shown_number, together_if_switched
from dicast_gateway.pages.replacing import confirm_removing, confirm_replacing, fingerprint
from dicast_gateway.pages.visit import Pages, Visit
from dicast_gateway.threads import in_thread, in_thread_if_large
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.replacements import model_in_words, model_labels
from dicast_rules.wording.words import counted
from dicast_rules.workbooks.rule_files import typed_inputs, typed_value, written_inputs, written_rules, written_value
from dicast_rules.workbooks.words import checks_in_words, untested_formulas

pages = Pages("/library/problems/{problem}/rules")
CHECK_FIELDS = ("sheet", "cell", "value", "tolerance", "model", "uses", "format", "formula", "inputs")
"""Which of these count depends on whether the rule is about a cell or a sheet."""


@pages.get("")
async def rules(visit: Visit) -> Response:
    listing = await visit.api.list_rules(visit.slug, version=visit.query("version"))
    return await visit.page(
        "tasks/workbook/rules.html",
        problem=visit.api.get_problem(visit.slug),
        version=visit.api.get_version(visit.slug, str(listing.version)),
        listing=listing,
        fields=in_thread_if_large(visit.request, [listing], lambda: list(map(rule_fields, listing.rules))),
        untested=in_thread_if_large(visit.request, [listing], lambda: untested_formulas(listing.rules)),
        text=as_text(visit, listing),
        fingerprint=fingerprint,
    )


@pages.merge("")
async def save_rule(visit: Visit) -> Response:
    """The field `rule` has the id of the rule to change, and is empty for a new one."""
    listing = await visit.api.list_rules(visit.slug)
    listed = list(listing.rules)
    position = position_of_chosen(visit, listing)
    if position is None:
        if visit.form.number("rule"):
            visit.confirm("Someone has removed or rewritten this rule. Add yours as a new rule?")
        rule = await in_thread(holder_of(visit.request), lambda: rule_in(visit.form, Rule()))
        listed.append(rule)
        message = f"Added Rule {len(listed)}."
    else:
        listed[position] = await merged_rule(visit, listed[position])
        message = f"Saved Rule {position + 1}."
    saved = await visit.api.set_rules(visit.slug, listed, revision=listing.revision)
    return rules_reply(visit, message, listing, saved)


@pages.merge("/remove")
async def remove_rule(visit: Visit) -> Response:
    listing = await visit.api.list_rules(visit.slug)
    position = position_of_chosen(visit, listing)
    if position is None:
        raise NotFound("Someone has already removed or rewritten this rule.")
    listed = list(listing.rules)
    rule = listed.pop(position)
    checks = await in_thread_if_large(visit.request, [rule], lambda: checks_in_words(rule))
    confirm_removing(visit, f"Remove the rule that {rule.cell or rule.sheet} {checks}?", rule)
    saved = await visit.api.set_rules(visit.slug, listed, revision=listing.revision)
    return rules_reply(visit, "Removed the rule.", listing, saved)


@pages.merge("/text")
async def save_text(visit: Visit) -> Response:
    """Rules repeat each other's lines, so merging line by line could move a change to another rule."""
    listing = await visit.api.list_rules(visit.slug)
    form = await visit.merged({"file": await as_text(visit, listing)}, paragraphs=["file"])
    saved = await visit.api.import_rules(visit.slug, form.text("file").encode(), revision=listing.revision)
    return rules_reply(visit, f"Saved {counted(len(saved.rules), 'rule')}.", listing, saved)


@pages.merge("/model")
async def set_model(visit: Visit) -> Response:
    workbook = visit.form.file("workbook")
    listing = await visit.api.list_rules(visit.slug)
    confirm_replacing(visit, model_labels(listing), workbook.filename)
    saved = await visit.api.set_model_workbook(visit.slug, workbook, revision=listing.revision)
    return rules_reply(visit, model_in_words(listing, saved), listing, saved)


@pages.merge("/model/remove")
async def remove_model(visit: Visit) -> Response:
    listing = await visit.api.list_rules(visit.slug)
    if not listing.HasField("model_workbook"):
        raise NotFound("Someone has already removed the model workbook.")
    model = listing.model_workbook
    confirm_removing(visit, f"Remove the model workbook {model.name} from the draft?", model)
    saved = await visit.api.delete_model_workbook(visit.slug, revision=listing.revision)
    return rules_reply(visit, "Removed the model workbook.", listing, saved)


def rules_reply(visit: Visit, message: str, before: RuleList, saved: RuleList) -> Response:
    warnings = visit.html("parts/warnings.html", warnings=saved.warnings)
    return visit.done(outcome_in_words(message, before.revision, saved), html=warnings)


async def as_text(visit: Visit, listing: RuleList) -> str:
    return await in_thread_if_large(visit.request, [listing], lambda: written_rules(listing.rules))


def position_of_chosen(visit: Visit, listing: RuleList) -> int | None:
    """Returns where the rule with the form's id stands now, if it is still there."""
    chosen = visit.form.number("rule")
    return next((position for position, rule in enumerate(listing.rules) if rule.id == chosen), None)


async def merged_rule(visit: Visit, saved: Rule) -> Rule:
    present = await in_thread_if_large(visit.request, [saved], lambda: rule_fields(saved))
    form = await visit.merged(present, together=together_if_switched(visit.form, present, "about", CHECK_FIELDS))
    return await in_thread(holder_of(visit.request), lambda: rule_in(form, saved))


def rule_in(form: Form, saved: Rule) -> Rule:
    """An unchanged value is taken from the saved rule, since one from a file can be too long to be typed."""
    rule = Rule(id=saved.id, points=form.number("points"), hint=form.text("hint").strip())
    if form.text("about") == "sheet":
        rule.sheet = form.text("sheet").strip()
        return rule
    rule.cell = form.text("cell").strip()
    rule.uses = form.text("uses").strip()
    rule.format = form.text("format").strip()
    rule.formula = "formula" in form
    rule.model = "model" in form
    if saved.value and not form.is_changed("value"):
        rule.value.extend(saved.value)
    elif value := form.text("value").strip():
        rule.value.extend(typed_value(value))
    if saved.inputs and not form.is_changed("inputs"):
        rule.inputs.extend(saved.inputs)
    elif inputs := form.text("inputs").strip():
        rule.inputs.extend(typed_inputs(inputs))
    if (tolerance := form.decimal("tolerance")) is not None:
        rule.tolerance = tolerance
    return rule


def rule_fields(rule: Rule) -> dict[str, Value]:
    """Returns what the dialog shows."""
    return {
        "about": "sheet" if rule.sheet else "cell",
        "sheet": rule.sheet,
        "cell": rule.cell,
        "value": written_value(rule),
        "tolerance": shown_number(rule.tolerance) if rule.HasField("tolerance") else "",
        "model": rule.model,
        "uses": rule.uses,
        "format": rule.format,
        "formula": rule.formula,
        "inputs": written_inputs(rule),
        "hint": rule.hint,
        "points": rule.points,
    }
