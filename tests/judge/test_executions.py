"""Executions on a grader, without a catalog."""

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_RUNTIME_ERROR, VERDICT_WRONG_ANSWER


def test_each_case_gives_its_verdict_outputs_and_exit_code(execute):
    source = "import sys\nprint(input(), sys.argv[1:])\nprint('é', file=sys.stderr)\nsys.exit(len(sys.argv) // 4)"
    cases = [
        {"stdin": "a", "arguments": ["-x", "{flags} é"], "expected_output": "a ['-x', '{flags} é']"},
        {"stdin_data": b"b", "expected_output": ""},
        {"stdin": "c", "arguments": ["1", "2", "3"]},
        {"stdin": "d", "files": [{"name": "a/b.txt", "text": "x"}], "fetch_files": ["a/b.txt"]},
    ]
    tests = execute("python", source, cases=cases).tests
    verdicts = [VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, VERDICT_RUNTIME_ERROR, VERDICT_ACCEPTED]
    assert [test.verdict for test in tests] == verdicts
    assert [test.captured.exit_code for test in tests] == [0, 0, 1, 0]
    assert tests[2].captured.stdout == b"c ['1', '2', '3']\n"
    assert tests[3].captured.files[0].content == b"x"
    assert all(test.captured.stderr == "é\n".encode() and test.captured.wall_time_ms for test in tests)
    assert not any(test.output or test.stderr or test.captured.truncated for test in tests)
