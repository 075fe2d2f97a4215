"""The client for code without an event loop. It runs AsyncClient's methods on a loop in a thread of its own."""

import asyncio
import copy
import functools
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any, Concatenate, Self

from dicast.client.asynchronous import AsyncClient
from dicast.errors import NotReady

starting = threading.Lock()


@functools.cache
def background_loop() -> tuple[asyncio.AbstractEventLoop, int]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="dicast", daemon=True).start()
    return loop, os.getpid()


def wait_for[Result](work: Coroutine[Any, Any, Result]) -> Result:
    with starting:
        loop, owner = background_loop()
    if owner != os.getpid():
        work.close()
        raise NotReady(
            "gRPC does not survive a fork. Make the first Client after forking, or start processes by spawn."
        )
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return future.result()
    finally:
        future.cancel()


def blocking[**Arguments, Result](
    method: Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Client, Arguments], Result]:
    def call(client: Client, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return wait_for(method(client._client, *arguments, **keywords))

    functools.update_wrapper(call, method)
    return call


def blocking_stream[**Arguments, Result](
    method: Callable[Concatenate[AsyncClient, Arguments], AsyncGenerator[Result]],
) -> Callable[Concatenate[Client, Arguments], Generator[Result]]:
    def call(client: Client, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Generator[Result]:
        messages = method(client._client, *arguments, **keywords)

        async def next_message() -> Result | None:
            return await anext(messages, None)

        while (message := wait_for(next_message())) is not None:
            try:
                yield message
            except GeneratorExit:
                asyncio.run_coroutine_threadsafe(messages.aclose(), background_loop()[0])
                raise

    functools.update_wrapper(call, method)
    return call


class Client:
    """AsyncClient with methods that block. Threads can share one."""

    def __init__(self, url: str | None = None, token: str | None = None, patience: float = 120) -> None:
        async def connect() -> AsyncClient:
            return AsyncClient(url, token, patience)

        self._client = wait_for(connect())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def on_behalf_of(self, external_user: str | int) -> Self:
        other = copy.copy(self)
        other._client = self._client.on_behalf_of(external_user)
        return other

    def with_request_id(self, request_id: str) -> Self:
        other = copy.copy(self)
        other._client = self._client.with_request_id(request_id)
        return other

    close = blocking(AsyncClient.close)
    settle_request = blocking(AsyncClient.settle_request)

    create_user = blocking(AsyncClient.create_user)
    import_roster = blocking(AsyncClient.import_roster)
    inspect_roster = blocking(AsyncClient.inspect_roster)
    get_user = blocking(AsyncClient.get_user)
    list_users = blocking(AsyncClient.list_users)
    update_user = blocking(AsyncClient.update_user)
    change_password = blocking(AsyncClient.change_password)
    reset_password = blocking(AsyncClient.reset_password)
    reset_passwords = blocking(AsyncClient.reset_passwords)
    sign_in = blocking(AsyncClient.sign_in)
    create_sign_in_code = blocking(AsyncClient.create_sign_in_code)
    create_token = blocking(AsyncClient.create_token)
    list_tokens = blocking(AsyncClient.list_tokens)
    revoke_token = blocking(AsyncClient.revoke_token)

    create_problem = blocking(AsyncClient.create_problem)
    put_problem = blocking(AsyncClient.put_problem)
    get_problem = blocking(AsyncClient.get_problem)
    list_problems = blocking(AsyncClient.list_problems)
    update_problem = blocking(AsyncClient.update_problem)
    add_editor = blocking(AsyncClient.add_editor)
    remove_editor = blocking(AsyncClient.remove_editor)
    publish = blocking(AsyncClient.publish)
    get_version = blocking(AsyncClient.get_version)
    list_versions = blocking(AsyncClient.list_versions)
    compare_versions = blocking(AsyncClient.compare_versions)
    update_draft = blocking(AsyncClient.update_draft)
    discard_draft = blocking(AsyncClient.discard_draft)
    restore_version = blocking(AsyncClient.restore_version)
    upload_image = blocking(AsyncClient.upload_image)
    delete_image = blocking(AsyncClient.delete_image)
    download_image = blocking(AsyncClient.download_image)

    list_tests = blocking(AsyncClient.list_tests)
    preview_test = blocking(AsyncClient.preview_test)
    show_test_file = blocking(AsyncClient.show_test_file)
    download_test_file = blocking(AsyncClient.download_test_file)
    add_test = blocking(AsyncClient.add_test)
    update_test = blocking(AsyncClient.update_test)
    move_test = blocking(AsyncClient.move_test)
    update_tests = blocking(AsyncClient.update_tests)
    delete_tests = blocking(AsyncClient.delete_tests)
    check_archive = blocking(AsyncClient.check_archive)
    import_tests = blocking(AsyncClient.import_tests)
    export_tests = blocking(AsyncClient.export_tests)

    list_rules = blocking(AsyncClient.list_rules)
    set_rules = blocking(AsyncClient.set_rules)
    import_rules = blocking(AsyncClient.import_rules)
    set_model_workbook = blocking(AsyncClient.set_model_workbook)
    delete_model_workbook = blocking(AsyncClient.delete_model_workbook)
    download_model_workbook = blocking(AsyncClient.download_model_workbook)

    list_languages = blocking(AsyncClient.list_languages)
    submit = blocking(AsyncClient.submit)
    run = blocking(AsyncClient.run)
    delete_run = blocking(AsyncClient.delete_run)
    get_submission = blocking(AsyncClient.get_submission)
    get_test_result = blocking(AsyncClient.get_test_result)
    list_submissions = blocking(AsyncClient.list_submissions)
    list_results = blocking(AsyncClient.list_results)
    count_failures = blocking(AsyncClient.count_failures)
    export_results = blocking(AsyncClient.export_results)
    watch = blocking_stream(AsyncClient.watch)
    wait = blocking(AsyncClient.wait)
    retry_submission = blocking(AsyncClient.retry_submission)

    execute = blocking(AsyncClient.execute)
    stream_execution = blocking_stream(AsyncClient.stream_execution)
    watch_execution = blocking_stream(AsyncClient.watch_execution)
    wait_for_execution = blocking(AsyncClient.wait_for_execution)
    get_execution = blocking(AsyncClient.get_execution)
    list_executions = blocking(AsyncClient.list_executions)
    delete_execution = blocking(AsyncClient.delete_execution)
    put_execution_file = blocking(AsyncClient.put_execution_file)
    get_execution_file = blocking(AsyncClient.get_execution_file)
    delete_execution_file = blocking(AsyncClient.delete_execution_file)

    get_status = blocking(AsyncClient.get_status)
    drain_node = blocking(AsyncClient.drain_node)
    warm_problem = blocking(AsyncClient.warm_problem)

    create_group = blocking(AsyncClient.create_group)
    update_group = blocking(AsyncClient.update_group)
    move_group = blocking(AsyncClient.move_group)
    delete_group = blocking(AsyncClient.delete_group)
    put_program = blocking(AsyncClient.put_program)
    delete_program = blocking(AsyncClient.delete_program)
    download_program_file = blocking(AsyncClient.download_program_file)
    upload_attachment = blocking(AsyncClient.upload_attachment)
    delete_attachment = blocking(AsyncClient.delete_attachment)
    download_attachment = blocking(AsyncClient.download_attachment)
    start_verification = blocking(AsyncClient.start_verification)
    get_verification = blocking(AsyncClient.get_verification)
    verify = blocking(AsyncClient.verify)
    fill_outputs = blocking(AsyncClient.fill_outputs)
    record_exchange = blocking(AsyncClient.record_exchange)
    check_package = blocking(AsyncClient.check_package)
    import_package = blocking(AsyncClient.import_package)
    export_package = blocking(AsyncClient.export_package)

    create_contest = blocking(AsyncClient.create_contest)
    get_contest = blocking(AsyncClient.get_contest)
    list_contests = blocking(AsyncClient.list_contests)
    update_contest = blocking(AsyncClient.update_contest)
    put_contest_problem = blocking(AsyncClient.put_contest_problem)
    remove_contest_problem = blocking(AsyncClient.remove_contest_problem)
    add_juror = blocking(AsyncClient.add_juror)
    remove_juror = blocking(AsyncClient.remove_juror)
    watch_contest = blocking_stream(AsyncClient.watch_contest)
    export_sources = blocking(AsyncClient.export_sources)
    add_participants = blocking(AsyncClient.add_participants)
    import_participants = blocking(AsyncClient.import_participants)
    remove_participant = blocking(AsyncClient.remove_participant)
    get_team = blocking(AsyncClient.get_team)
    list_teams = blocking(AsyncClient.list_teams)
    update_team = blocking(AsyncClient.update_team)
    get_scoreboard = blocking(AsyncClient.get_scoreboard)
    read_running_scores = blocking(AsyncClient.read_running_scores)
    read_scoreboard = blocking(AsyncClient.read_scoreboard)
    export_scoreboard = blocking(AsyncClient.export_scoreboard)
    reveal = blocking(AsyncClient.reveal)
    clarify = blocking(AsyncClient.clarify)
    answer = blocking(AsyncClient.answer)
    get_clarification = blocking(AsyncClient.get_clarification)
    withdraw_clarification = blocking(AsyncClient.withdraw_clarification)
    list_clarifications = blocking(AsyncClient.list_clarifications)

    create_rejudge = blocking(AsyncClient.create_rejudge)
    get_rejudge = blocking(AsyncClient.get_rejudge)
    wait_for_rejudge = blocking(AsyncClient.wait_for_rejudge)
    list_rejudge_versions = blocking(AsyncClient.list_rejudge_versions)
    list_rejudges = blocking(AsyncClient.list_rejudges)
    apply_rejudge = blocking(AsyncClient.apply_rejudge)
    discard_rejudge = blocking(AsyncClient.discard_rejudge)
    override_submission = blocking(AsyncClient.override_submission)
    ignore_submission = blocking(AsyncClient.ignore_submission)
    list_judgings = blocking(AsyncClient.list_judgings)
    list_actions = blocking(AsyncClient.list_actions)
    watch_results = blocking_stream(AsyncClient.watch_results)
    watch_contest_events = blocking_stream(AsyncClient.watch_contest_events)

    create_webhook = blocking(AsyncClient.create_webhook)
    get_webhook = blocking(AsyncClient.get_webhook)
    list_webhooks = blocking(AsyncClient.list_webhooks)
    update_webhook = blocking(AsyncClient.update_webhook)
    delete_webhook = blocking(AsyncClient.delete_webhook)
    rotate_webhook_secret = blocking(AsyncClient.rotate_webhook_secret)
    test_webhook = blocking(AsyncClient.test_webhook)
    list_deliveries = blocking(AsyncClient.list_deliveries)
    replay_delivery = blocking(AsyncClient.replay_delivery)
    replay_failed_deliveries = blocking(AsyncClient.replay_failed_deliveries)
