"""The routes that create submissions."""

from starlette.requests import Request
from starlette.responses import Response

from dicast.client import AsyncClient
from dicast.errors import DicastError, Invalid, NotReady
from dicast.v1.execution_pb2 import ExecuteRequest, Execution
from dicast_gateway.adapters.judge0.archives import add_files, unpacked
from dicast_gateway.adapters.judge0.errors import error_body
from dicast_gateway.adapters.judge0.options import Submission
from dicast_gateway.adapters.judge0.parameters import Parameters, check_batch_size, is_set, read_parameters
from dicast_gateway.adapters.judge0.projects import add_project
from dicast_gateway.adapters.judge0.views import NotText, View
from dicast_gateway.adapters.languages import installed_languages
from dicast_gateway.adapters.messages import json_reply
from dicast_gateway.callers import account_of, as_caller
from dicast_gateway.executing import execute, finished
from dicast_gateway.threads import in_thread
from dicast_server.budgets import Budget

UNPACKED_ARCHIVES = Budget(total=4, share=2, max_waiting=200, wait_seconds=10)
"""A small body can hold megabytes, so only a few are unpacked at a time, and only for a valid token."""


async def create_submission(api: AsyncClient, request: Request) -> Response:
    installed = await installed_languages(api)

    def translate(parameters: Parameters) -> tuple[Submission, View, bool]:
        view = View.asked_for(parameters)
        return Submission(parameters, installed, in_base64=view.in_base64), view, is_set(parameters, "wait")

    submission, view, waits = await read_parameters(request, translate)
    if submission.errors:
        return json_reply(submission.errors, 422)
    execution = await execution_of(request, submission, waits=waits)
    if not waits:
        return json_reply({"token": execution.id}, 201)
    execution.request.CopyFrom(submission.request)
    try:
        return json_reply(await view.json_of(execution, api, request), 201)
    except NotText as error:
        return json_reply({"token": execution.id, "error": str(error)}, 201)


async def create_batch(api: AsyncClient, request: Request) -> Response:
    """Answers for each submission with its token or its errors. A node compiles equal sources once."""
    installed = await installed_languages(api)

    def translate(parameters: Parameters) -> list[Submission]:
        listed = parameters.get("submissions") or []
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise Invalid("submissions must be a list of objects, in JSON")
        check_batch_size(len(listed))
        return [Submission(each, installed, in_base64=is_set(parameters, "base64_encoded")) for each in listed]

    submissions = await read_parameters(request, translate)
    answers: list[object] = []
    has_created = False
    for submission in submissions:
        if submission.errors:
            answers.append(submission.errors)
            continue
        try:
            execution = await execution_of(request, submission, waits=False)
        except DicastError as error:
            if not has_created and not isinstance(error, Invalid | NotReady):
                raise
            answers.append(error_body(error))
        else:
            answers.append({"token": execution.id})
            has_created = True
    return json_reply(answers, 201 if has_created else 422)


async def execution_of(request: Request, submission: Submission, *, waits: bool) -> Execution:
    if not submission.archive:
        submission.request.no_wait = not waits
        return await execute(request, submission.request)
    catalog = as_caller(request.app.state.catalog, request)
    account = await account_of(request)
    async with UNPACKED_ARCHIVES.hold(account):
        execution = await execute(request, await in_thread(account, lambda: request_with_files(submission)))
    if not waits:
        return execution
    await request.state.held.aclose()
    return await finished(catalog, execution)


def request_with_files(submission: Submission) -> ExecuteRequest:
    """The request does not wait, so that the files are in memory only until the catalog has them."""
    whole = ExecuteRequest(no_wait=True)
    whole.MergeFrom(submission.request)
    files = unpacked(submission.archive)
    if submission.is_project:
        add_project(whole, files)
    else:
        add_files(whole, files, submission.source_file)
    return whole
