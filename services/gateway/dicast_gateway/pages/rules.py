"""The rules of an Excel task, and its model workbook."""

import itertools

from starlette.responses import Response

from dicast.errors import Conflict
from dicast.v1.rule_pb2 import Rule, RuleList
from dicast.words import counted
from dicast.workbooks.rule_files import typed_value, written_rules, written_value
from dicast_gateway.callers import holder_of
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.visit import Pages, Visit
from dicast_gateway.rest.routes import written
from dicast_gateway.threads import in_thread

pages = Pages("/library/problems/{problem}/rules")
TEXTS = ("cell", "sheet", "uses", "format", "hint")


@pages.get("")
async def rules(visit: Visit) -> Response:
    listing = await visit.api.list_rules(visit.slug, version=visit.query("version"))
    return await visit.page(
        "rules.html",
        problem=visit.api.get_problem(visit.slug),
        version=visit.api.get_version(visit.slug, str(listing.version)),
        listing=listing,
        fields=written(visit.request, [listing], lambda: list(map(fields_of, listing.rules, itertools.count(1)))),
        text=written(visit.request, [listing], lambda: written_rules(listing.rules)),
    )


@pages.post("")
async def save_rule(visit: Visit) -> Response:
    """Without a number, it is a new rule."""
    listed, number = await rules_as_seen(visit), visit.form.number("number")
    number = number or len(listed) + 1
    listed[number - 1 : number] = [await in_thread(holder_of(visit.request), lambda: rule_in(visit.form))]
    return done(visit, f"Saved Rule {number}.", await visit.api.set_rules(visit.slug, listed, revision=visit.revision))


@pages.post("/remove")
async def remove_rule(visit: Visit) -> Response:
    listed, number = await rules_as_seen(visit), visit.form.required("number")
    del listed[number - 1 : number]
    return done(visit, "Removed the rule.", await visit.api.set_rules(visit.slug, listed, revision=visit.revision))


@pages.post("/text")
async def save_text(visit: Visit) -> Response:
    saved = await visit.api.import_rules(visit.slug, visit.form.text("file").encode(), revision=visit.revision)
    return done(visit, f"Saved {counted(len(saved.rules), 'rule')}.", saved)


@pages.post("/model")
async def change_model(visit: Visit) -> Response:
    if "remove" in visit.form:
        saved = await visit.api.delete_model_workbook(visit.slug, revision=visit.revision)
        return done(visit, "Removed the model workbook.", saved)
    earlier = (await visit.api.list_rules(visit.slug)).model_workbook.name
    saved = await visit.api.set_model_workbook(visit.slug, visit.form.file("workbook"), revision=visit.revision)
    replaced = f" It replaces the earlier {earlier}." if earlier else ""
    return done(visit, f"Saved the model workbook.{replaced}", saved)


def done(visit: Visit, message: str, saved: RuleList) -> Response:
    return visit.done(message, html=visit.html("parts/warnings.html", warnings=saved.warnings))


async def rules_as_seen(visit: Visit) -> list[Rule]:
    """A rule is known by its number, which holds only for the revision that the page shows."""
    if (listing := await visit.api.list_rules(visit.slug)).revision != visit.revision:
        raise Conflict("The rules changed in the meantime, so nothing was saved.", "revision")
    return list(listing.rules)


def rule_in(form: Form) -> Rule:
    texts = {name: form.text(name).strip() for name in TEXTS}
    rule = Rule(points=form.number("points"), hint=texts["hint"])
    if form.text("about") == "sheet":
        rule.sheet = texts["sheet"]
        return rule
    rule.cell, rule.uses, rule.format = texts["cell"], texts["uses"], texts["format"]
    rule.formula, rule.model = "formula" in form, "model" in form
    if value := form.text("value").strip():
        rule.value.extend(typed_value(value))
    if (tolerance := form.decimal("tolerance")) is not None:
        rule.tolerance = tolerance
    return rule


def fields_of(rule: Rule, number: int) -> dict[str, object]:
    """What the dialog is filled in with."""
    return {name: getattr(rule, name) for name in (*TEXTS, "formula", "model", "points")} | {
        "number": number,
        "about": "sheet" if rule.sheet else "cell",
        "value": written_value(rule),
        "tolerance": rule.tolerance if rule.HasField("tolerance") else "",
    }
