"""The addresses that pages link to."""

from urllib.parse import quote, urlencode

from starlette.requests import Request

from dicast.v1.submission_pb2 import Submission


def problem_url(slug: str) -> str:
    return f"/library/problems/{quote(slug, safe='')}"


def contest_url(slug: str) -> str:
    return f"/contests/{quote(slug, safe='')}"


def url_of_problem_in(submission: Submission) -> str:
    if submission.contest:
        return f"{contest_url(submission.contest)}/problems/{submission.label}"
    return problem_url(submission.problem)


def images_url(slug: str, version: int | str) -> str:
    return f"/v1/problems/{quote(slug, safe='')}/versions/{version}/images"


def with_query(request: Request, **changes: object) -> str:
    """Returns the request's query with these changes. An empty value takes its parameter out."""
    parameters = dict(request.query_params) | changes
    return "?" + urlencode({name: value for name, value in parameters.items() if value})
