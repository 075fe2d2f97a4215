"""Jobe's API, with requests of the shape that Moodle's CodeRunner sends."""

import base64
import hashlib
import shlex
import uuid

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.errors import DicastError
from dicast.v1.execution_pb2 import Execution
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR
from dicast_gateway.adapters.jobe.results import result_of
from dicast_gateway.adapters.jobe.run_specs import words_of

PREFIX = "/jobe/index.php/restapi"


@pytest.fixture(scope="module")
def jobe(stack):
    headers = {"X-API-KEY": stack.token}
    with httpx.Client(base_url=stack.url + PREFIX, headers=headers, timeout=120, trust_env=False) as client:
        yield client


def post(jobe, language, source, **fields):
    spec = {"language_id": language, "sourcecode": source, "sourcefilename": f"__tester__.{language}"}
    return jobe.post("/runs", json={"run_spec": spec | {"jobeserver": "moodle's own"} | fields})


def run(jobe, language, source, files=None, stdin="", **parameters):
    file_list = [[put(jobe, text), name] for name, text in (files or {}).items()]
    response = post(jobe, language, source, input=stdin, file_list=file_list, parameters=parameters or [])
    assert response.status_code == 200, response.text
    return response.json()


def put(jobe, text, key=None):
    key = key or hashlib.md5(text.encode()).hexdigest()
    response = jobe.put(f"/files/{key}", json={"file_contents": base64.encodebytes(text.encode()).decode()})
    assert response.status_code == 204, response.text
    return key


def printed(result):
    assert (result["outcome"], result["cmpinfo"], result["stderr"]) == (15, "", ""), result
    return result["stdout"]


def test_languages_have_jobes_names_and_a_version_number(jobe):
    versions = dict(jobe.get("/languages").json())
    assert {"c", "cpp", "java", "python3"} <= set(versions)
    assert versions["python3"].startswith("3.")


@pytest.mark.parametrize(
    ("source", "outcome", "stdout", "said"),
    [
        ("print(input() * 2)", 15, "abab\n", ""),
        ("", 15, "", ""),
        ("print('out'); exit(3)", 15, "out\n", ""),
        ("import sys; sys.stderr.write('note')", 12, "", "note"),
        ("print('early')\n1 / 0", 12, "early\n", "ZeroDivisionError"),
        ("exec('(')", 12, "", "SyntaxError"),
        ("import os; os.abort()", 12, "", "signal 6"),
        ("print('early')\n(", 11, "", "SyntaxError"),
        ("import os; os.write(1, b'a\\x01\\xff\\n')", 15, "a\\x01\\xff\n", ""),
        ("print('é\\x01')", 15, "é\x01\n", ""),
    ],
)
def test_the_outcome_follows_standard_error_and_not_the_exit_code(jobe, source, outcome, stdout, said):
    result = run(jobe, "python3", source, stdin="ab\n")
    assert (result["outcome"], result["stdout"]) == (outcome, stdout)
    assert said in result["cmpinfo" if outcome == 11 else "stderr"]


@pytest.mark.parametrize(
    ("source", "parameters", "outcome"),
    [
        ("import sys; sys.stderr.write('note\\n')\nwhile True: pass", {"cputime": 0.2}, 13),
        ("print('x' * 200_000)", {"streamsize": 0.1}, 13),
        ("data = b'x' * 100_000_000", {"memorylimit": 50}, 17),
    ],
)
def test_a_limit_has_its_outcome(jobe, source, parameters, outcome):
    result = run(jobe, "python3", source, **parameters)
    assert (result["outcome"], result["stderr"]) == (outcome, "")


def test_python_runs_as_a_script_among_its_files(jobe):
    source = """
import os, sys, __main__
open("main.py", "w").write("value = 2")
import main, support
print(main.value + support.value, os.path.basename(__main__.__file__), sys.argv)
raise KeyError
"""
    result = run(jobe, "python3", source, {"support.py": "value = 40"}, runargs=["a b", "'c d'"])
    assert result["stdout"] == "42 __tester__.python3 ['__tester__.python3', 'a', 'b', 'c d']\n"
    frames = [line for line in result["stderr"].splitlines() if line.startswith("  File")]
    assert frames == ['  File "/tmp/__tester__.python3", line 6, in <module>']


def test_python_takes_interpreter_options(jobe):
    assert printed(run(jobe, "python3", "print(__debug__)", interpreterargs=["-O"])) == "False\n"


def test_a_template_can_start_compilers_and_what_they_made(jobe):
    source = """
import subprocess
open("answer.c", "w").write("int main(void) { return 7; }")
subprocess.run(["cc", "-o", "answer", "answer.c"], check=True)
print(subprocess.call(["./answer"]), subprocess.check_output(["javac", "-version"], text=True).split()[0])
"""
    assert printed(run(jobe, "python3", source, memorylimit=16000, numprocs=50)) == "7 javac\n"


def test_python_is_held_to_its_processes_and_file_size(jobe):
    source = """
import os, signal
children = 0
try:
    for _ in range(10):
        if not os.fork():
            signal.pause()
        children += 1
except BlockingIOError:
    print(children)
with open("large", "wb", buffering=0) as file:
    print(file.write(bytes(2_000_000)))
"""
    assert printed(run(jobe, "python3", source, numprocs=4, disklimit=1)) == "3\n1024000\n"


def test_a_c_warning_is_an_error_unless_the_arguments_hide_it(jobe):
    source = "int main(void) { int unused; return 0; }"
    assert "-Werror=unused-variable" in run(jobe, "c", source)["cmpinfo"]
    assert run(jobe, "c", source, compileargs=["-Wall"])["outcome"] == 11
    assert run(jobe, "c", source, compileargs=["-std=c89 -pedantic", "-x c"])["outcome"] == 15


def test_c_is_compiled_as_plain_c99_and_only_the_named_sources_are_linked(jobe):
    source = """
#include <math.h>
#include <stdio.h>
#include "included.c"
#if defined __OPTIMIZE__ || defined ONLINE_JUDGE
#error
#endif
int linked(void);
int main(void) { printf("%ld %g %c", __STDC_VERSION__, sqrt(included() + linked()), fgetc(fopen("data.c", "r"))); }
"""
    files = {"included.c": "int included(void) { return 9; }", "linked.c": "int linked(void) { return 7; }"}
    result = run(jobe, "c", source, files | {"data.c": "not C"}, linkargs=["linked.c", "-lm"])
    assert printed(result) == "199901 4 n"


def test_cpp_has_a_limited_address_space_with_room_for_threads(jobe):
    source = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
void *allocate(void *) { return malloc(200000000); }
int main() {
    pthread_t thread;
    void *allocated = &thread;
    if (!pthread_create(&thread, NULL, allocate, NULL)) pthread_join(thread, &allocated);
    puts(allocated ? "allocated" : "refused");
}
"""
    assert printed(run(jobe, "cpp", source, memorylimit=100)) == "refused\n"


def test_java_starts_the_class_that_is_named_with_its_options(jobe):
    source = """
public class __tester__ { public static void main(String[] arguments) {} }
class Chosen {
    public static void main(String[] arguments) {
        System.out.print(Another.WORD + System.getProperty("word") + arguments[0]);
        assert false;
    }
}
"""
    another = 'public class Another { static String WORD = "a"; public static void main(String[] arguments) {} }'
    options = {"main_class": "Chosen", "interpreterargs": ["-ea", "'-Dword= b '"], "runargs": ["c"]}
    result = run(jobe, "java", source, {"Another.java": another}, memorylimit=2000, **options)
    assert (result["outcome"], result["stdout"]) == (12, "a b c")
    assert "AssertionError\n        at Chosen.main" in result["stderr"]


def test_a_missing_file_is_a_404_until_it_is_put(jobe):
    key = uuid.uuid4().hex

    def attempt():
        return post(jobe, "python3", "print(open('data').read())", file_list=[[key, "data"]])

    assert (jobe.head(f"/files/{key}").status_code, attempt().status_code) == (404, 404)
    assert jobe.put(f"/files/{key}", json={"file_contents": "plain text!"}).status_code == 400
    put(jobe, "content", key)
    assert jobe.head(f"/files/{key}").status_code == 204
    assert printed(attempt().json()) == "content\n"


def test_a_debugged_run_can_be_read_later(jobe, http):
    run_id = post(jobe, "python3", "print(5)", debug=1).json()["run_id"]
    kept = http.get(f"/v1/executions/{run_id}", params={"with_request": True}).json()
    assert (kept["results"][0]["stdout"], kept["request"]["keep_seconds"]) == ("5\n", 3600)


@pytest.mark.parametrize(
    ("language", "fields", "said"),
    [
        ("cobol", {}, "Language 'cobol' is not known"),
        ("c", {"sourcecode": None}, "missing the required attribute 'sourcecode'"),
        ("python3", {"sourcefilename": "../a.py"}, "sourcefilename"),
        ("c", {"parameters": {"cputime": 151}}, "cputime exceeds maximum"),
        ("c", {"parameters": {"cputime": "soon"}}, "cputime"),
        ("c", {"parameters": {"numprocs": 500}}, "numprocs must be above 0 and at most 127"),
        ("c", {"parameters": {"disklimit": -1}}, "disklimit"),
        ("c", {"parameters": {"interpreterargs": ["-x"]}}, "interpreterargs cannot be honoured for c"),
        ("cpp", {"parameters": {"compileargs": ["-g -fsanitize=undefined,address"]}}, "links statically"),
        ("java", {"parameters": {"disklimit": 5}}, "disklimit cannot be honoured for java"),
        ("c", {"parameters": {"runargs": ["< data"]}}, "need a shell"),
        ("c", {"parameters": {"runargs": ["'open"]}}, "end inside quotes"),
    ],
)
def test_what_cannot_be_honoured_is_refused_in_a_json_string(jobe, language, fields, said):
    response = post(jobe, language, "", **fields)
    assert response.status_code == 400
    assert said in response.json()


def test_a_wrong_key_and_a_students_are_both_403(jobe, student):
    body = {"run_spec": {"language_id": "python3", "sourcecode": ""}}
    for key in ("", "wrong", student.token):
        assert jobe.post("/runs/", json=body, headers={"X-API-KEY": key}).status_code == 403


def test_a_server_address_that_ends_in_a_slash_reaches_the_api(stack, http):
    response = http.get(f"{stack.url}//jobe/index.php/restapi/languages", headers={"X-API-KEY": "wrong"})
    assert response.status_code == 403
    assert "Use a dicast token as the key" in response.json()


def test_a_judge_error_is_no_outcome_of_the_program():
    with pytest.raises(DicastError, match="no fault of the program"):
        result_of(Execution(verdict=VERDICT_JUDGE_ERROR))


@given(st.lists(st.text(max_size=20), max_size=5))
def test_arguments_that_are_quoted_for_a_shell_arrive_as_they_were(words):
    assert words_of([shlex.quote(word) for word in words]) == words
