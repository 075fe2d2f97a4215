"""Whatever settings of the legacy grader are not refused give the scores that the format specifies."""

import itertools
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.v1.program_pb2 import GROUP_SCORING_SUM
from tests.running import zip_of
from tests.strategies import jumbles
from tests.testfiles.packages.making import pairs

MODES = {"sum": sum, "avg": statistics.mean, "min": min, "max": max}


def draw_folder(draw, path, files, subfolders=None):
    """Adds a folder to the files, and returns its grader.

    A grader takes the labels of the tests that pass, and returns whether the folder is accepted and its score.
    """
    mode = draw(st.sampled_from([*MODES, "sum", "sum"]))
    verdict = draw(st.sampled_from(["", "always_accept", "accept_if_any_accepted"]))
    on_reject = draw(st.sampled_from(["continue", "break"]))
    score = draw(st.sampled_from([1, 5, 0]))
    files[f"data/{path}testdata.yaml"] = (
        f"grader_flags: {mode} {verdict}\non_reject: {on_reject}\naccept_score: {score}"
    )
    may_nest = path.startswith("secret") and path.count("/") < 3
    graders = []
    for name in subfolders or draw(st.sampled_from(["ab", "ab", "a"])):
        if subfolders or (may_nest and draw(st.booleans())):
            graders.append(draw_folder(draw, f"{path}{name}/", files))
        else:
            label = path + name
            files |= pairs(label)
            graders.append(lambda passed, label=label: (True, score) if label in passed else (False, 0))

    def grade(passed):
        results = []
        for grader in graders:
            results.append(grader(passed))
            if on_reject == "break" and not results[-1][0]:
                break
        verdicts, scores = zip(*results, strict=True)
        accepted = verdict == "always_accept" or (any if verdict else all)(verdicts)
        return accepted, MODES[mode](scores) if accepted else 0

    return grade


def score_of(version, passed):
    total, complete = sum(test.points for test in version.tests if not test.group and test.label in passed), set()
    for group in version.groups:
        results = [test.label in passed for test in version.tests if test.group == group.name]
        counted = list(itertools.takewhile(bool, results)) if group.stop_at_failure else results
        if complete.issuperset(group.requires):
            total += group.points * (
                sum(counted) / len(results) if group.scoring == GROUP_SCORING_SUM else all(results)
            )
            complete |= {group.name} if all(results) else set()
    return total


def test_groups_score_as_the_default_grader_does(shelf):
    imported = []

    @settings(max_examples=160)
    @given(st.data())
    def check_package(data):
        files = {"problem.yaml": "type: scoring"}
        grade = draw_folder(data.draw, "", files, ["sample", "secret"])
        version = shelf.read(zip_of(files)).version
        labels = [test.label for test in version.tests]
        if not labels:
            return
        imported.append(files)
        for failed in data.draw(st.lists(jumbles(labels, max_size=3), min_size=15, max_size=15)):
            passed = set(labels) - set(failed)
            assert score_of(version, passed) == pytest.approx(grade(passed)[1]), (files, passed)

    check_package()
    assert len(imported) > 10, "about a quarter should be accepted"
