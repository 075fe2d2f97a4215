"""Every RPC, as every kind of caller."""

import hashlib
import secrets
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Group, Program
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_SERVICE, ROLE_STUDENT, ROLE_TEACHER
from dicast.v1.version_pb2 import Sample
from tests.contests import rows as contests
from tests.running import METHODS, STATUSES, at, published, python, zip_of

CALLERS = ["anonymous", "student", "external user", "another teacher", "editor", "owner", "admin"]
# Writes what it reads to everywhere that a program can.
TELLTALE = python("import sys; text = input(); print(text); sys.exit(text)")
# A node reports progress five times a second, and those reports must give nothing away either.
SLOW_TELLTALE = python(f"import time; time.sleep(0.25); {TELLTALE.content.decode()}")
SOURCE = {"filename": "a.py", "content": TELLTALE.content}
EXECUTION = {"language": "python", "source": "pass"}
EVENTS = ["execution.finished"]
ZIP = zip_of({"1.in": "", "1.out": ""})


def change(**fields):
    return lambda w: {"problem": w.slug, **at(w.owner, w.slug), **fields}


def about(**fields):
    return lambda w: {"problem": w.slug, **fields}


def staged_import(w):
    editor = w.client if w.caller in ("editor", "owner", "admin") else w.owner
    return change(import_id=editor.check_archive(w.slug, ZIP).import_id)(w)


def with_image(request):
    def make(w):
        w.owner.upload_image(
            w.slug, File(filename="a.gif", content=b"GIF89a" + w.markers[2].encode()), **at(w.owner, w.slug)
        )
        return request(w)

    return make


def with_solution(request):
    def make(w):
        source = python(f"print(1)  # {w.markers[2]}")
        w.owner.put_program(w.slug, Program(role=PROGRAM_ROLE_SOLUTION), source, **at(w.owner, w.slug))
        return request(w)

    return make


def with_group(request):
    def make(w):
        w.owner.update_draft(w.slug, groups=[Group(name="small")], **at(w.owner, w.slug))
        return request(w)

    return make


def with_attachment(request):
    def make(w):
        w.owner.upload_attachment(w.slug, python(w.markers[2]), **at(w.owner, w.slug))
        return request(w)

    return make


def change_by_slug(w):
    return {"slug": w.slug, "import_id": "none", **at(w.owner, w.slug)}


def without_draft(w):
    if w.owner.get_problem(w.slug).has_draft:
        w.owner.discard_draft(w.slug, **at(w.owner, w.slug))
    return change(version="1")(w)


def execution_by(maker):
    return {"execution": maker.execute(**EXECUTION).id}


def file_by(maker):
    return {"key": maker.put_execution_file("key", "").key}


def owners_webhook(w, **fields):
    webhooks = w.owner.list_webhooks() or [w.owner.create_webhook(w.receiver.url, EVENTS)]
    return {"id": webhooks[0].id, **fields}


def owners_delivery(w):
    owners_webhook(w)
    execution_by(w.owner)
    return {"delivery": w.owner.list_deliveries(limit=1)[0].id}


# By RPC: the outcome for each of CALLERS, and the request. The problem is public and has a draft. Test 1 is hidden.
# The submission and the account `pupil` are a classmate's, and the editor created that account.
ROWS = {
    "CreateProblem": ("u d d + + + +", lambda w: {"problem": {"slug": f"{w.slug}-new"}}),
    "GetProblem": ("u + + + + + +", about()),
    "ListProblems": ("u + + + + + +", lambda w: {"page_size": 500}),
    "UpdateProblem": ("u d d d + + +", lambda w: {"slug": w.slug, "problem": {"public": True}}),
    "AddEditor": ("u d d d d + +", about(user="admin")),
    "RemoveEditor": ("u d d d d + +", lambda w: {"problem": w.slug, "user": w.editor.name}),
    "PublishProblem": ("u d d d + + +", change()),
    "PutProblem": ("u d d d + + +", about(tests=[{"output": ""}], include_draft=True, unverified=True)),
    "PutProblem: new": ("u d d + + + +", lambda w: {"problem": f"{w.slug}-put", "tests": [{"output": ""}]}),
    "GetVersion": ("u + + + + + +", about(version="latest")),
    "GetVersion: draft": ("u d d d + + +", about(version="draft")),
    "GetVersion: the draft's number": ("u d d d + + +", about(version="2")),
    "ListVersions": ("u d d d + + +", about()),
    "CompareVersions": ("u d d d + + +", about()),
    "UpdateDraft": ("u d d d + + +", change(draft={"title": "x"})),
    "DiscardDraft": ("u d d d + + +", change()),
    "RestoreVersion": ("u d d d + + +", without_draft),
    "UploadImage": ("u d d d + + +", change(image={"filename": "b.gif", "content": b"GIF89a"})),
    "DeleteImage": ("u d d d + + +", with_image(change(name="a.gif"))),
    "DownloadImage": ("u d d d + + +", with_image(about(version="draft", name="a.gif"))),
    "DownloadImage: the draft's, by another way": ("u n n n + + +", with_image(about(version="latest", name="a.gif"))),
    "ListTests": ("u + + + + + +", about()),
    "ListTests: draft": ("u d d d + + +", about(version="draft")),
    "PreviewTest": ("u d d d + + +", about(test=1)),
    "PreviewTest: sample": ("u + + + + + +", about(test=5)),
    "PreviewTest: the draft's sample": ("u d d d + + +", about(test=5, version="draft")),
    "ShowTestFile": ("u d d d + + +", about(test=1, file="output")),
    "DownloadTestFile": ("u d d d + + +", about(test=1, file="input")),
    "DownloadTestFile: sample": ("u + + + + + +", about(test=5, file="input")),
    "CreateTest": ("u d d d + + +", change(input={}, output={})),
    "UpdateTest": ("u d d d + + +", change(test=1, output={})),
    "MoveTest": ("u d d d + + +", change(test=1, offset=1)),
    "BatchUpdateTests": ("u d d d + + +", change(tests=[1])),
    "BatchDeleteTests": ("u d d d + + +", change(tests=[1])),
    "CheckArchive": ("u d d d + + +", about(archive={"content": ZIP})),
    "ImportTests": ("u d d d + + +", staged_import),
    "ExportTests": ("u d d d + + +", about()),
    "GetStatus": ("u d d d d d +", lambda w: {}),
    "DrainNode": ("u d d d d d +", lambda w: {"name": "judge-1", "resume": True}),
    "WarmProblem": ("u d d d + + +", about()),
    "RetrySubmission": ("u n n n f f f", lambda w: {"submission": w.submission()}),
    "CreateGroup": ("u d d d + + +", with_group(change(group={"name": "large"}))),
    "UpdateGroup": ("u d d d + + +", with_group(change(name="small", group={"points": 5}))),
    "MoveGroup": ("u d d d + + +", with_group(change(name="small"))),
    "DeleteGroup": ("u d d d + + +", with_group(change(name="small"))),
    "PutProgram": ("u d d d + + +", change(program={"role": PROGRAM_ROLE_SOLUTION}, files=[SOURCE])),
    "DeleteProgram": ("u d d d + + +", with_solution(change(role=PROGRAM_ROLE_SOLUTION, name="solution.py"))),
    "DownloadProgramFile": ("u d d d + + +", with_solution(about(role=PROGRAM_ROLE_SOLUTION, name="solution.py"))),
    "UploadAttachment": ("u d d d + + +", change(attachment=SOURCE)),
    "DeleteAttachment": ("u d d d + + +", with_attachment(change(name="solution.py"))),
    "DownloadAttachment": ("u n n n + + +", with_attachment(about(version="latest", name="solution.py"))),
    "StartVerification": ("u d d d + + +", with_solution(about())),
    "GetVerification": ("u d d d + + +", about()),
    "FillOutputs": ("u d d d + + +", with_solution(change(tests=[1], solution="solution.py"))),
    "RecordExchange": ("u n n n f f f", lambda w: {"submission": w.submission(), "number": 1}),
    "ListRules": ("u d d d f f f", about()),  # tests/workbooks has these on an Excel task
    "SetRules": ("u d d d f f f", change()),
    "SetModelWorkbook": ("u d d d f f f", change(workbook={"content": ZIP})),
    "DeleteModelWorkbook": ("u d d d f f f", change()),
    "DownloadModelWorkbook": ("u d d d f f f", about(version="latest")),
    "CheckPackage": ("u d d + + + +", lambda w: {"package": {"content": ZIP}}),
    "ImportPackage": ("u d d d n n n", change_by_slug),
    "ExportPackage": ("u d d d + + +", about()),
    "ListLanguages": ("u + + + + + +", lambda w: {}),
    "CreateSubmission": ("u + + + + + +", about(source=SOURCE)),
    "CreateRun": ("u + + + + + +", about(source=SOURCE)),
    "CreateRun: draft": ("u d d d + + +", about(source=SOURCE, draft=True)),
    "DeleteRun": ("u n n n + + +", lambda w: {"submission": w.owner.run(w.slug, python("1"), draft=True).id}),
    "Execute": ("u d + + + + +", lambda w: EXECUTION),
    "StreamExecution": ("u d + + + + +", lambda w: EXECUTION),
    "GetExecution": ("u d n n n + n", lambda w: execution_by(w.owner)),
    "WatchExecution": ("u d n n n + n", lambda w: execution_by(w.owner)),
    "ListExecutions": ("u d + + + + +", lambda w: {}),
    "DeleteExecution": ("u d n n n + n", lambda w: execution_by(w.owner)),
    "PutExecutionFile": ("u d + + + + +", lambda w: {"key": "another"}),
    "GetExecutionFile": ("u d n n n + n", lambda w: file_by(w.owner)),
    "DeleteExecutionFile": ("u d n n n + n", lambda w: file_by(w.owner)),
    "CreateWebhook": (
        "u d d + + + +",
        lambda w: {"webhook": {"url": w.receiver.url, "events": EVENTS}},
    ),
    "GetWebhook": ("u d d n n + n", owners_webhook),
    "ListWebhooks": ("u d d + + + +", lambda w: {}),
    "UpdateWebhook": ("u d d n n + n", lambda w: owners_webhook(w, webhook={"description": "x"})),
    "DeleteWebhook": ("u d d n n + n", owners_webhook),
    "RotateWebhookSecret": ("u d d n n + n", owners_webhook),
    "TestWebhook": ("u d d n n + n", owners_webhook),
    "ListDeliveries": ("u d d n n + n", lambda w: {"webhook": owners_webhook(w)["id"]}),
    "ReplayDelivery": ("u d d n n + n", owners_delivery),
    "ReplayFailedDeliveries": ("u d d n n + n", lambda w: {"webhook": owners_webhook(w)["id"]}),
    "ListSubmissions": ("u + + + + + +", about()),
    "ListSubmissions: draft": ("u + + + + + +", about(draft=True)),
    "GetSubmission": ("u n n n + + +", lambda w: {"submission": w.submission()}),
    "WatchSubmission": ("u n n n + + +", lambda w: {"submission": w.submission()}),
    "GetTestResult": ("u n n n + + +", lambda w: {"submission": w.submission(), "number": 2}),
    "ListResults": ("u d d d + + +", about()),
    "CountFailures": ("u d d d + + +", about()),
    "ExportResults": ("u d d d + + +", about()),
    "ExportResultsWorkbook": ("u d d d + + +", about()),
    "CreateRejudge": ("u d d d + + +", lambda w: {"rejudge": {"problem": w.submission() and w.slug}}),
    "ListRejudges": ("u d d d + + +", about()),
    "ListActions": ("u d d d + + +", about()),
    "ListJudgings": ("u n n n + + +", lambda w: {"submission": w.submission()}),
    "OverrideSubmission": ("u n n n i i i", lambda w: {"submission": w.submission(), "verdict": 1}),
    "WatchResults": ("u + + + + + +", about(until_now=True)),
    "CreateUser": ("u d d + + + +", lambda w: {"user": {"name": w.slug, "role": ROLE_STUDENT}}),
    "CreateUser: teacher": ("u d d d d d +", lambda w: {"user": {"name": f"{w.slug}-t", "role": ROLE_TEACHER}}),
    "ImportRoster": ("u d d + + + +", lambda w: {"roster": {"content": f"username\n{w.slug}-r".encode()}}),
    "InspectRoster": ("u d d + + + +", lambda w: {"roster": {"content": b"username"}}),
    "GetUser": ("u d d n + n +", lambda w: {"name": w.pupil.name}),
    "GetUser: me": ("u + d + + + +", lambda w: {"name": "me"}),
    "ListUsers": ("u d d + + + +", lambda w: {}),
    "UpdateUser": ("u d d n + n +", lambda w: {"name": w.pupil.name, "user": {"display_name": "x"}}),
    "ResetPassword": ("u d d n + n +", lambda w: {"name": w.account(by=w.editor).name}),
    "ResetPasswords": ("u d d n + n +", lambda w: {"names": [w.account(by=w.editor).name]}),
    "SettleRequest": ("u + + + + + +", lambda w: {"request_id": w.slug}),
    "ChangePassword": ("u i d i i i i", lambda w: {"old_password": "not the one", "new_password": "long enough"}),
    "SignIn": ("+ + + + + + +", lambda w: {"name": w.pupil.name, "password": w.pupil.password}),
    "CreateSignInCode": ("u d d d d d +", lambda w: {"name": w.pupil.name}),
    "CreateToken": ("u d d d d d +", lambda w: {"name": w.pupil.name}),
    "CreateToken: me": ("u + d + + + +", lambda w: {"name": "me"}),
    "ListTokens": ("u d d d d d +", lambda w: {"name": w.pupil.name}),
    "RevokeToken": ("u d d d d d +", lambda w: {"name": w.pupil.name, "token": w.pupil.create_token().id}),
}


@pytest.fixture
def people(account):
    owner, editor, service = account(ROLE_TEACHER), account(ROLE_TEACHER), account(ROLE_SERVICE)
    others = {"student": account(), "another teacher": account(ROLE_TEACHER), "editor": editor, "owner": owner}
    others["admin"] = account(ROLE_ADMIN)
    clients = others | {"anonymous": None, "external user": service.on_behalf_of("x")}
    tokens = {name: client.token for name, client in others.items()} | {
        "external user": service.token,
    }
    return SimpleNamespace(
        clients=clients, tokens=tokens, owner=owner, editor=editor, service=service, pupil=account(by=editor)
    )


@pytest.fixture
def world(people, account, slug, receiver):
    """Makes a problem with markers in its hidden tests and its draft."""
    made = []

    def make(caller, public=True, **options):
        owner, name = people.owner, f"{slug}-{len(made)}"
        made.append(name)
        hidden, answer, draft = markers = [secrets.token_hex(8) for _ in range(3)]
        published(owner, name, [(hidden, answer)] * 4, samples=[("1", "1")], public=public, **options)
        owner.add_editor(name, people.editor.name)
        if public:  # so that its users are tried against the strongest account that they could have
            owner.add_editor(name, people.service.name)
        sample = Sample(test_id=5, input=draft, output=draft)
        owner.update_draft(name, title=draft, statement=draft, samples=[sample], **at(owner, name))
        owner.update_test(name, 2, test_input=draft.encode(), changes=TestChanges(points=2), **at(owner, name))
        sender = people.pupil if public else owner
        return SimpleNamespace(
            **vars(people),
            slug=name,
            markers=markers,
            caller=caller,
            client=people.clients[caller],
            account=account,
            receiver=receiver,
            submission=lambda: sender.wait(sender.submit(name, python("print(input())")).id).id,
        )

    return make


@pytest.fixture
def call(stack, people):
    """Returns the status's name, and every byte of the reply."""
    with grpc.insecure_channel(stack.settings["DICAST_GRPC"], [("grpc.enable_http_proxy", 0)]) as channel:

        def run(caller, row, fields):
            method = METHODS[row.partition(":")[0]]
            metadata = [("authorization", f"Bearer {people.tokens[caller]}")] if caller != "anonymous" else []
            metadata += [("dicast-external-user", "x")] * (caller == "external user")
            request = GetMessageClass(method.input_type)(**fields).SerializeToString()
            replies = channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")(
                request, metadata=metadata
            )
            try:
                return "OK", b"".join(replies)
            except grpc.RpcError as error:
                return error.code().name, repr(error.trailing_metadata()).encode()

        yield run


def test_every_rpc_has_a_row():
    assert {row.partition(":")[0] for row in ROWS | contests.ROWS} == METHODS.keys()


@pytest.mark.parametrize("row", ROWS)
def test_who_may_call(world, call, row):
    expected, request = ROWS[row]
    outcomes, w = {}, None
    for caller in CALLERS:
        # A call that went through may have changed the problem, so the next caller gets a new one.
        w = (
            world(caller)
            if not w or "OK" in outcomes.values()
            else SimpleNamespace(**vars(w) | {"caller": caller, "client": w.clients[caller]})
        )
        outcomes[caller] = call(caller, row, request(w))[0]
    assert outcomes == dict(zip(CALLERS, map(STATUSES.get, expected.split()), strict=True))


@pytest.mark.parametrize("caller", ["student", "external user", "another teacher"])
def test_a_private_problem_looks_like_none_at_all(world, call, caller):
    w = world(caller, public=False)
    for row in sorted(ROWS, key=lambda row: row == "RestoreVersion"):
        fields = ROWS[row][1](w)
        if row == "PutProblem":  # it would create the problem, and slugs are shared by all
            assert call(caller, row, fields)[0] in ("PERMISSION_DENIED", "ALREADY_EXISTS")
        elif w.slug in (fields.get("problem"), fields.get("slug")) or {"submission", "rejudge"} & fields.keys():
            assert call(caller, row, fields)[0] == "NOT_FOUND", row
    assert f"\n{chr(len(w.slug))}{w.slug}".encode() not in call(caller, "ListProblems", {"query": w.slug})[1]


@pytest.mark.parametrize("feedback", [FEEDBACK_FULL, FEEDBACK_VERDICTS], ids=["full", "verdicts"])
@pytest.mark.parametrize("caller", ["student", "external user", "another teacher"])
def test_no_reply_gives_away_a_hidden_test_or_the_draft(world, call, caller, feedback):
    w = world(caller, feedback=feedback)
    draft_run = w.owner.wait(w.owner.run(w.slug, TELLTALE, draft=True, all_tests=True).id).id
    own = w.client.submit(w.slug, SLOW_TELLTALE).id
    samples = w.client.run(w.slug, SLOW_TELLTALE).id

    def results_of(submission):
        watched = call(caller, "WatchSubmission", {"submission": submission})[1]
        tests = [call(caller, "GetTestResult", {"submission": submission, "number": number})[1] for number in range(7)]
        return b"".join([watched, call(caller, "GetSubmission", {"submission": submission})[1], *tests])

    of_own, elsewhere = results_of(own), results_of(samples) + results_of(draft_run)
    for row in sorted(ROWS, key=lambda row: row == "RestoreVersion"):
        fields = ROWS[row][1](w)
        variants = [{"test": test} for test in range(1, 6)] if "test" in fields else [{}]
        elsewhere += b"".join(call(caller, row, fields | variant)[1] for variant in variants)

    traces = [*w.markers, *(hashlib.sha256(marker.encode()).hexdigest() for marker in w.markers)]
    assert [trace for trace in traces if trace.encode() in elsewhere] == []
    assert [trace for trace in traces if trace.encode() in of_own] == (
        w.markers[:2] if feedback == FEEDBACK_FULL else []
    )
    assert b"Test 5" in of_own
