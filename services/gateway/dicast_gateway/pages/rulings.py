"""The jury's rulings on a submission: a verdict by hand, and ignoring it."""

from starlette.responses import Response

from dicast.errors import Invalid
from dicast.v1.judging_pb2 import Verdict
from dicast_gateway.pages.rendering import override_of
from dicast_gateway.pages.visit import NOTHING_WAS_CHANGED, Pages, Visit
from dicast_rules.wording.words import counted, verdict_in_words

pages = Pages("/submissions/{submission}")


@pages.merge("/override")
async def override(visit: Visit) -> Response:
    number = visit.submission_id
    current = (await visit.api.list_judgings(number))[0]
    present = override_of(current)
    form = await visit.merged(present, together=[list(present)])
    verdict = Verdict.ValueType(form.number("verdict") or 0)
    if not any(map(form.is_changed, present)):
        return visit.done(NOTHING_WAS_CHANGED, location=f"/submissions/{number}")
    if not verdict and not current.overridden:
        raise Invalid("Choose a verdict.", "verdict")
    ruled = await visit.api.override_submission(
        number, verdict, score=form.decimal("score"), reason=form.text("reason"), revision=current.revision
    )
    result = f"{verdict_in_words(ruled.judging.verdict)} and {counted(ruled.judging.score, 'point')}"
    message = f"It now has {result}." if verdict else f"It has the judge's {result} again."
    if ruled.ignored:
        message += " It is ignored, so that counts for nothing."
    return visit.done(message, location=f"/submissions/{number}")


@pages.post("/ignore")
async def ignore(visit: Visit) -> Response:
    number = visit.submission_id
    ignored = bool(visit.form.answer("ignore"))
    if (await visit.api.get_submission(number)).ignored == ignored:
        message = "It is ignored already." if ignored else "It counts already."
    else:
        await visit.api.ignore_submission(number, undo=not ignored, reason=visit.form.text("reason"))
        message = "It now counts for nothing." if ignored else "It counts again."
    return visit.done(message, location=f"/submissions/{number}")
