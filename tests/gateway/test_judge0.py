"""Judge0's API, over HTTP and with its own client.

That package turns to Judge0's cloud whenever a call has no `client`, so every call here must be given one.
"""

import base64
import uuid
import zipfile
from urllib.parse import urlsplit

import httpx
import judge0
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.connection import EXTERNAL_USER
from dicast.limits import MB
from dicast.v1.language_pb2 import Language
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_gateway.adapters.judge0.options import LIMITS, Submission, from_base64
from dicast_rules.judge0.submissions import FIXED_OPTIONS
from tests.holding import Gate
from tests.receiver import Receiver
from tests.running import zip_of

C = 50
PYTHON = 71
PROJECT = 89
SUM = "print(sum(map(int, input().split())))"


def encoded(content):
    return base64.b64encode(content).decode()


def http_client(stack, token):
    return httpx.Client(base_url=f"{stack.url}/judge0", headers={"X-Auth-Token": token}, timeout=120, trust_env=False)


@pytest.fixture(scope="module")
def api(stack):
    with http_client(stack, stack.token) as client:
        yield client


@pytest.fixture
def run(api):
    def run(source, language=PYTHON, query="", **attributes):
        body = {"source_code": source, "language_id": language, **attributes}
        response = api.post(f"/submissions?wait=true&{query}", json=body)
        assert response.status_code == 201, response.text
        return response.json()

    return run


@pytest.fixture
def client(stack, monkeypatch):
    assert urlsplit(stack.url).hostname == "127.0.0.1"
    monkeypatch.setattr(judge0, "_get_implicit_client", lambda flavor: pytest.fail("A call was given no client."))
    monkeypatch.setenv("no_proxy", "*")
    return judge0.Client(f"{stack.url}/judge0", {"X-Auth-Token": stack.token})


def test_the_real_client_runs_a_program_with_files_and_arguments(client):
    files = judge0.Filesystem(content=[judge0.File(name="data/word.txt", content="héllo")])
    source = "import sys; print(open('data/word.txt').read(), sys.argv[1:], input())"
    result = judge0.run(
        client=client,
        source_code=source,
        language=judge0.PYTHON,
        stdin="there",
        additional_files=files,
        command_line_arguments="'a b' $HOME;",
        cpu_time_limit=1.1,
    )
    assert (result.status, result.stdout) == (judge0.Status.ACCEPTED, "héllo ['a b', '$HOME;'] there\n")
    assert (result.source_code, result.exit_code, result.cpu_time_limit) == (source, 0, 1.1)
    assert result.created_at <= result.finished_at
    assert 0 < result.time < 1.1
    assert result.memory > 0


def test_the_real_client_grades_test_cases_in_a_batch(client):
    source = '#include <stdio.h>\nint main() { int a; scanf("%d", &a); printf("%d", a * FACTOR); }'
    cases = [("1", "3"), ("2", "7"), ("3", "9\n")]
    results = judge0.run(
        client=client, source_code=source, language=judge0.C, compiler_options="-DFACTOR=3", test_cases=cases
    )
    assert [(each.status, each.stdout) for each in results] == [(3, "3"), (4, "6"), (3, "9")]


def test_the_real_client_starts_programs_and_waits_for_them_later(client):
    sources = {
        judge0.CPP: '#include <cstdio>\nint main() { std::puts("é"); }',
        judge0.JAVA: 'class Main { public static void main(String[] a) { System.out.println("é"); } }',
    }
    unsent = [judge0.Submission(source_code=source, language=language) for language, source in sources.items()]
    started = judge0.async_run(client=client, submissions=unsent)
    assert [each.status for each in started] == [None, None]
    assert [(each.status, each.stdout) for each in judge0.wait(client=client, submissions=started)] == [(3, "é\n")] * 2
    unread = judge0.Submission(token=started[0].token)
    read = client.get_submission(unread, fields=["stdout"])
    assert (read.stdout, read.status) == ("é\n", None)


def test_the_real_client_runs_a_project_whose_compiling_is_not_timed(client):
    files = {
        "compile": "sleep 1.1; make -s; echo built",
        "Makefile": "all:\n\tmkdir out\n\tgcc -o out/double src/double.c",
        "run": "\ufeff./tell.sh\r\nout/double\r\n",
        "tell.sh": "#!/bin/sh\necho twice",
        "src/double.c": '#include <stdio.h>\nint main() { int a; scanf("%d", &a); printf("%d", 2 * a); }',
    }
    result = judge0.run(
        client=client,
        source_code="",
        language=judge0.MULTI_FILE,
        additional_files=judge0.Filesystem(content=zip_of(files)),
        stdin="21",
        wall_time_limit=1,  # less than the script's sleep
    )
    assert (result.status, result.stdout, result.compile_output) == (3, "twice\n42", "built\n")
    assert (result.source_code, result.compiler_options) == (None, None)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"compile.sh": "echo no; exit 2", "run": ""}, {"status_id": 6, "compile_output": "no\n", "exit_code": None}),
        ({"run.sh": "exit 5", "run": "exit 6"}, {"status_id": 11, "compile_output": None, "exit_code": 5}),
    ],
)
def test_either_script_of_a_project_can_fail(run, files, expected):
    assert run(None, PROJECT, f"fields={','.join(expected)}", additional_files=encoded(zip_of(files))) == expected


def test_a_project_needs_a_script_and_takes_no_source_or_options(api):
    given = {"language_id": PROJECT, "source_code": "a", "compiler_options": "-O2", "command_line_arguments": "a"}
    assert api.post("/submissions", json=given).json().keys() == {*given, "additional_files"} - {"language_id"}
    nested = {"language_id": PROJECT, "additional_files": encoded(zip_of({"project/run": ""}))}
    assert "top of the ZIP" in api.post("/submissions", json=nested).json()["additional_files"][0]


def test_only_the_sources_that_the_options_name_are_compiled(run):
    files = {
        "main.c": "not the source",
        "one.c": "int one(void) { return 1; }",
        "lib/two.c": "int two(void) { return 2; }",
        "lib/._two.c": "what macOS adds",
        "included.c": "int four(void) { return 4; }",
        "unused.c": "not C",
    }
    source = '#include "included.c"\nint one(void), two(void); int main() { return one() + two() + four(); }'
    attributes = {"additional_files": encoded(zip_of(files)), "compiler_options": "./one.c lib/*.c"}
    assert run(source, C, "fields=exit_code,compile_output", **attributes) == {"exit_code": 7, "compile_output": None}


def test_the_real_client_learns_what_the_server_has(client, admin):
    version = next(each.version for each in admin.list_languages() if each.id == "python")
    assert client.get_language(PYTHON).name == f"Python ({version.removeprefix('Python ')})"
    assert all(map(client.is_language_supported, [judge0.C, judge0.CPP, judge0.JAVA]))
    assert not client.is_language_supported(judge0.PYTHON2)
    assert [each["id"] for each in client.get_statuses()] == list(judge0.Status)


def test_waiting_gives_the_default_fields_and_the_token_gives_them_again(api, run):
    result = run(SUM, stdin="1 2", expected_output="3 \n\n")
    assert result == api.get(f"/submissions/{result['token']}").json()
    assert uuid.UUID(result.pop("token")).version == 4
    assert isinstance(result.pop("memory"), int)
    assert float(result.pop("time").strip()) > 0
    status = {"id": 3, "description": "Accepted"}
    assert result == {"stdout": "3\n", "stderr": None, "compile_output": None, "message": None, "status": status}


@pytest.mark.parametrize(
    ("source", "attributes", "status", "field", "words"),
    [
        ("print('a\\n\\nb')", {"expected_output": "a\nb"}, 4, "stdout", "a\n\nb"),
        ("print('a')", {"expected_output": ""}, 4, "stdout", "a"),
        ("while True: pass", {"cpu_time_limit": "0.1"}, 5, "message", "0.1 s"),
        ("print(", {}, 6, "compile_output", "SyntaxError"),
        ("import os; os.kill(os.getpid(), 11)", {}, 7, "exit_signal", "11"),
        ("print('a' * 2000)", {"max_file_size": 1}, 8, "message", "1 KB"),
        ("import os; os.abort()", {}, 10, "exit_signal", "6"),
        ("1 / 0", {}, 11, "stderr", "ZeroDivisionError"),
        ("b'a' * 100_000_000", {"memory_limit": 64_000}, 12, "message", "63 MB"),
    ],
)
def test_each_ending_has_its_status(run, source, attributes, status, field, words):
    result = run(source, query="fields=*", **attributes)
    assert (result["status"]["id"], result["status_id"]) == (status, status)
    assert words in str(result[field])


def test_standard_error_can_go_to_standard_output_in_order(run):
    source = "import os; os.write(1, b'a'); os.write(2, b'b'); os.write(1, b'c')"
    result = run(source, redirect_stderr_to_stdout=True, expected_output="abc")
    assert (result["stdout"], result["stderr"], result["status"]["id"]) == ("abc", None, 3)


def test_the_callback_gets_the_result_by_put_in_base64(api, receiver):
    body = {"source_code": SUM, "language_id": PYTHON, "stdin": "1 2", "callback_url": receiver.url}
    token = api.post("/submissions", json=body).json()["token"]
    call = receiver.request(1)
    assert (call.method, call.json["stdout"]) == ("PUT", encoded(b"3\n"))
    assert call.json == api.get(f"/submissions/{token}?base64_encoded=true").json()
    assert api.get(f"/submissions/{token}?fields=callback_url").json() == {"callback_url": receiver.url}


def test_a_callback_to_an_address_that_is_not_allowed_is_refused(api):
    body = {"source_code": SUM, "language_id": PYTHON}
    with Receiver("127.0.0.1") as private:
        response = api.post("/submissions", json=body | {"callback_url": private.url})
    assert (response.status_code, list(response.json()), private.connections) == (422, ["callback_url"], 0)


def test_bytes_that_are_not_text_need_base64(api, run):
    source = b"# coding: latin-1\nimport os; os.write(1, os.read(0, 9) + '\xe9'.encode('latin-1'))"
    result = run(encoded(source), query="base64_encoded=true&fields=*", stdin=encoded(b"\xff"))
    assert (result["source_code"], result["stdout"]) == (encoded(source), encoded(b"\xff\xe9"))
    plain = api.get(f"/submissions/{result['token']}")
    assert plain.status_code == 400
    assert "use base64_encoded=true" in plain.json()["error"]
    assert api.get(f"/submissions/{result['token']}?fields=status_id").json() == {"status_id": 3}
    assert run("import os; os.write(1, b'\\xff')").keys() == {"token", "error"}


def test_forms_are_read_like_json(api):
    fields = {"source_code": SUM, "language_id": PYTHON, "stdin": "1 2", "cpu_time_limit": "", "wait": "true"}
    assert api.post("/submissions/", data=fields).json()["stdout"] == "3\n"
    assert api.post("/submissions", data=fields, files={"stdin": b"3 4"}).json()["stdout"] == "7\n"


def test_a_batch_says_which_submissions_it_took(api):
    good = {"source_code": SUM, "language_id": PYTHON}
    created = api.post("/submissions/batch", json={"submissions": [good | {"language_id": 1}, good]})
    refused, taken = created.json()
    assert (created.status_code, refused) == (201, {"language_id": ["language with id 1 doesn't exist"]})
    read = api.get("/submissions/batch", params={"tokens": f"{uuid.uuid4()},{taken['token']},x", "fields": "token"})
    assert read.json() == {"submissions": [None, taken, None]}
    assert api.post("/submissions/batch", json={"submissions": [{}]}).status_code == 422
    for submissions in ([], [good] * 21, "x", [1]):
        assert api.post("/submissions/batch", json={"submissions": submissions}).status_code == 400


def test_a_full_queue_is_a_429_that_says_when_to_come_back(stack, account):
    service = account(ROLE_SERVICE)
    gate = Gate()
    held = {"source_code": gate.code, "language_id": PYTHON, "cpu_time_limit": 60, "wall_time_limit": 60}
    with http_client(stack, service.token) as own:
        own.headers[EXTERNAL_USER] = "ann"  # who has a smaller share to fill
        tokens = []
        while (batch := own.post("/submissions/batch", json={"submissions": [held] * 20})).status_code == 201:
            tokens += [each["token"] for each in batch.json() if "error" not in each]
        single = own.post("/submissions?wait=true", json=held)
        undeleted = own.delete(f"/submissions/{tokens[-1]}")
    for token in reversed(tokens):
        service.on_behalf_of("ann").delete_execution(token)
    gate.open_until(lambda: not gate.waiting())
    for refusal in (batch, single):
        assert (refusal.status_code, list(refusal.json())) == (429, ["error"])
        assert int(refusal.headers["Retry-After"]) >= 1
    assert undeleted.json() == {"error": "submission cannot be deleted because its status is 1 (In Queue)"}


def test_an_account_lists_and_deletes_only_its_own(stack, api, teacher):
    native = teacher.execute("print(1)", language="python")
    with http_client(stack, teacher.token) as own:
        body = {"source_code": "print(1)", "language_id": PYTHON}
        first, second = (own.post("/submissions?wait=true", json=body).json()["token"] for _ in range(2))
        page = own.get("/submissions?per_page=1&page=2&fields=token").json()
        meta = {"current_page": 2, "next_page": None, "prev_page": 1, "total_pages": 2, "total_count": 2}
        assert page == {"submissions": [{"token": first}], "meta": meta}
        assert api.get(f"/submissions/{second}").status_code == 404
        assert own.get(f"/submissions/{native.id}").status_code == 404
        assert own.delete(f"/submissions/{second}?fields=stdout").json() == {"stdout": encoded(b"1\n")}
        assert own.get(f"/submissions/{second}").status_code == 404


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("source_code", " ", "can't be blank"),
        ("language_id", None, "can't be blank"),
        ("language_id", 70, "doesn't exist"),
        ("stdin", ["a"], "must be a string"),
        ("cpu_time_limit", 61, "less than or equal to 60"),
        ("wall_time_limit", "nan", "greater than or equal to 1"),
        ("enable_network", True, "can only be false"),
        ("number_of_runs", 2, "can only be 1"),
        ("stack_limit", 8000, "leave it out"),
        ("max_processes_and_or_threads", 1, "from 30 to 128"),
        ("max_processes_and_or_threads", 129, "from 30 to 128"),
        ("enable_per_process_and_thread_time_limit", True, "can only be false"),
        ("command_line_arguments", "'a", "no closing quotation"),
        ("command_line_arguments", "a\0", "NUL"),
        ("compiler_options", "-O2", "compiler"),
        ("additional_files", "not base64!", "is not Base64"),
        pytest.param("additional_files", encoded(b"text"), "not a ZIP", id="no ZIP"),
        pytest.param("additional_files", encoded(zip_of({"../a": "1"})), "cannot be a file's name", id="outside"),
        pytest.param("additional_files", encoded(zip_of({"a": "1", "./a": "2"})), "twice", id="twice"),
        pytest.param("additional_files", encoded(zip_of({"a": bytes(11 * MB)})), "the limit", id="large"),
        pytest.param("additional_files", encoded(zip_of({"a": "1"}, zipfile.ZIP_BZIP2)), "bzip2", id="bzip2"),
    ],
)
def test_a_refusal_names_the_attribute(api, name, value, words):
    response = api.post("/submissions", json={"source_code": SUM, "language_id": PYTHON, name: value})
    assert (response.status_code, list(response.json())) == (422, [name])
    assert words in response.json()[name][0]


def test_options_that_ask_for_what_is_done_anyway_are_taken(run):
    assert run("print(1)", **FIXED_OPTIONS, stack_limit=128_000, callback_url=None)["stdout"] == "1\n"


@pytest.mark.parametrize(("extra", "processes", "switch"), [(1, 60, False), ("0.5", "30", "true")])
def test_the_defaults_of_judge0_can_be_spelled_out(run, extra, processes, switch):
    options = {"cpu_extra_time": extra, "max_processes_and_or_threads": processes, "stack_limit": 64_000}
    result = run("print(1)", **options, memory_limit=128_000, enable_per_process_and_thread_memory_limit=switch)
    assert result["stdout"] == "1\n"


def test_the_largest_output_is_judged_whole_beside_a_larger_standard_error(run):
    size_kb = LIMITS["max_file_size"].most
    source = f"import sys; sys.stdout.write(' ' * {size_kb} * 1024); sys.stderr.write('a' * 12_000_000)"
    assert run(source, query="fields=status_id", max_file_size=size_kb, expected_output="") == {"status_id": 3}


def test_a_language_that_no_node_has_is_told_from_an_unknown_one():
    submission = Submission({"source_code": "a", "language_id": 60}, {"c": Language(id="c")}, in_base64=False)
    assert submission.errors == {"language_id": ["language with id 60 needs go, which no judge node has"]}


def test_other_refusals_have_an_error(api):
    assert api.get("/submissions/x?fields=a,time").json() == {"error": "invalid fields: [a]"}
    for response, status in [
        (api.post("/submissions", content=b"{"), 400),
        (api.post("/submissions", content=b"stdin=%ff"), 400),
        (api.get("/submissions?page=0"), 400),
        (api.get("/languages/70"), 404),
        (api.get("/workers"), 404),
        (api.put("/about"), 405),
    ]:
        assert (response.status_code, list(response.json())) == (status, ["error"])


def test_a_token_comes_in_a_header_and_never_in_a_cookie(stack, student):
    def status(path, **headers):
        body = {"source_code": SUM, "language_id": PYTHON}
        return httpx.post(f"{stack.url}/judge0{path}", json=body, headers=headers, trust_env=False).status_code

    session = {"cookie": f"dicast-{urlsplit(stack.url).port}={stack.token}", "origin": stack.url}
    assert httpx.get(f"{stack.url}/v1/languages", headers=session, trust_env=False).status_code == 200
    for path in ("/authenticate", "/authorize", "/submissions"):
        assert status(path, **session) == 401
        assert status(path, authorization=f"Bearer {stack.token}") in (200, 201)
    students = {"x-auth-token": student.token}
    assert [status(path, **students) for path in ("/authenticate", "/authorize", "/submissions")] == [200, 403, 403]


@given(st.binary(), st.booleans())
def test_base64_may_be_wrapped_and_unpadded(content, is_padded):
    text = base64.encodebytes(content).decode()
    assert from_base64(text if is_padded else text.replace("=", ""), "stdin") == content


NAMES = ["source_code", "language_id", "stdin", "compiler_options", "stack_limit", *LIMITS, *FIXED_OPTIONS]
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers(), max_size=1)


@given(st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=3), st.booleans())
def test_any_value_is_either_taken_or_blamed(attributes, in_base64):
    usual = {"source_code": "cGFzcw==", "language_id": C}
    submission = Submission(usual | attributes, {"c": Language(id="c")}, in_base64=in_base64)
    assert submission.errors.keys() <= {*attributes, "stack_limit"}
    assert submission.errors or submission.request.time_limit_ms >= 100
