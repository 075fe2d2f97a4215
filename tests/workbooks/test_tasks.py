"""Excel tasks on the whole stack."""

import io
import random

import pytest

from dicast.errors import Forbidden, Invalid, NotReady
from dicast.limits import MAX_WORKBOOK_BYTES
from dicast.v1.cluster_pb2 import NODE_STATE_READY
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_COMPILE_ERROR, VERDICT_WRONG_ANSWER
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS, PROBLEM_KIND_SPREADSHEET
from dicast.workbook_files import ENCRYPTED_MARK, OLE_START
from dicast_rules.wording.words import changes_in_words
from tests.running import RIGHT, at, json_lines
from tests.workbooks.making import BUDGET, RULES, SAVED, published_task, with_parts, with_saved, workbook

LIKE_THE_MODEL = b'[[rule]]\ncell = "A1"\nmodel = true\n'


def judged(client, slug, file):
    return client.wait(client.submit(slug, file).id).judging


def test_score_and_verdict_follow_from_the_rules(teacher, student, slug):
    published_task(teacher, slug)
    right, wrong = judged(student, slug, BUDGET), judged(student, slug, workbook([1250.5]))
    assert (right.verdict, right.score, wrong.verdict, wrong.score) == (VERDICT_ACCEPTED, 4, VERDICT_WRONG_ANSWER, 2)
    assert [(each.name, each.message, each.hint) for each in wrong.tests[:2]] == [
        ("Rule 1", "Totals!A1 has the number 1250.5.", ""),
        ("Rule 2", "Totals!A1 has the number 1250.5, and no formula.", ""),
    ]
    assert judged(student, slug, workbook(["=SUM(B1:C1)", 1000, 250.5])).score == 3
    damaged = with_parts(workbook([1]), {"xl/worksheets/sheet1.xml": lambda text: text[:-40]})
    assert judged(student, slug, damaged).verdict == VERDICT_COMPILE_ERROR


def test_a_workbook_has_its_kind_and_xlsx_in_place_of_a_language(admin, teacher, slug):
    published_task(teacher, slug)
    sent = teacher.submit(slug, BUDGET, language="XLSX")
    [listed] = teacher.list_submissions(slug, language="xlsx")
    for each in (sent, listed, teacher.wait(sent.id)):
        assert (each.kind, each.language) == (PROBLEM_KIND_SPREADSHEET, "xlsx")
    node = next(each for each in admin.get_status().nodes if each.state == NODE_STATE_READY)
    assert [each.reader.id for each in node.kinds if each.kind == PROBLEM_KIND_SPREADSHEET] == ["xlsx"]
    assert [each.id for each in node.languages].count("xlsx") == 1


def test_a_large_workbook_travels_as_a_blob(teacher, slug):
    published_task(teacher, slug)
    noise = random.Random(1).randbytes(2_500_000).hex()
    large = with_parts(workbook([1250.5]), {"xl/theme/theme1.xml": lambda _: noise})
    assert 2_500_000 < len(large.content) < MAX_WORKBOOK_BYTES
    assert judged(teacher, slug, large).score == 2


def test_a_task_has_no_groups_and_no_package(teacher, slug):
    published_task(teacher, slug)
    with pytest.raises(NotReady, match="no groups"):
        teacher.update_draft(slug, groups=[{"name": "all"}], **at(teacher, slug))
    with pytest.raises(NotReady, match="Download its rules"):
        teacher.export_package(slug, io.BytesIO())


def test_other_files_are_refused_with_the_way_out(teacher, slug, problem):
    slug = f"{slug}-task"
    published_task(teacher, slug)
    for file, words in (
        (SAVED / "budget.xls", "old .xls format. Open it, save it as"),
        (File(filename="renamed.xlsx", content=(SAVED / "budget.ods").read_bytes()), "OpenDocument"),
        (File(filename="budget.csv", content=b"1,2\n"), "a .csv file"),
        (File(filename="budget.xlsx", content=OLE_START + bytes(999) + ENCRYPTED_MARK), "password"),
        (File(filename="budget.xlsx"), "empty"),
        (File(filename="budget.xlsx", content=bytes(MAX_WORKBOOK_BYTES + 1)), "limit for a workbook is 3 MB"),
        (RIGHT, "not an .xlsx workbook"),
    ):
        with pytest.raises(Invalid, match=words):
            teacher.submit(slug, file)
    assert teacher.list_submissions(slug) == []
    with pytest.raises(NotReady, match="no samples"):
        teacher.run(slug, BUDGET)
    with pytest.raises(Invalid, match='no language "xlsx"'):
        teacher.submit(problem, BUDGET, language="xlsx")
    assert "xlsx" not in [each.id for each in teacher.list_languages()]


def test_a_mistake_saves_nothing_and_the_model_shows_others(teacher, slug):
    teacher.create_problem(slug, kind=PROBLEM_KIND_SPREADSHEET)
    with pytest.raises(NotReady, match="no rules yet"):
        teacher.publish(slug, **at(teacher, slug))
    teacher.import_rules(slug, RULES.replace(b"1250.5", b'"=SUM(B2:B6)"'), **at(teacher, slug))
    with pytest.raises(NotReady, match=r"Rule 1: The rule expects the text .*, not a formula"):
        teacher.publish(slug, **at(teacher, slug))
    teacher.import_rules(slug, RULES, **at(teacher, slug))
    before = teacher.set_model_workbook(slug, BUDGET, **at(teacher, slug))
    with pytest.raises(Invalid, match="Rule 4, at line 14"):
        teacher.import_rules(slug, RULES + b"[[rule]]", **at(teacher, slug))
    assert teacher.list_rules(slug) == before

    [warning] = teacher.import_rules(slug, RULES.replace(b"SUM", b"SUMM"), **at(teacher, slug)).warnings
    assert warning.startswith("The model workbook does not meet Rule 2")
    with pytest.raises(NotReady, match="does not meet Rule 2"):
        teacher.publish(slug, **at(teacher, slug))
    assert teacher.publish(slug, ignore_warnings=True, **at(teacher, slug)).published_version == 1
    [warning] = teacher.import_rules(slug, LIKE_THE_MODEL.replace(b"A1", b"Sums!A1"), **at(teacher, slug)).warnings
    assert warning.startswith("Rule 1 is on Sums!A1, and the model has no such sheet.")
    with pytest.raises(NotReady, match=r"Nothing was published.*no such sheet\.$"):
        teacher.publish(slug, **at(teacher, slug))
    assert teacher.list_submissions(slug, draft=True) == []
    with pytest.raises(NotReady, match="Rule 1 compares with the model"):
        teacher.delete_model_workbook(slug, **at(teacher, slug))


@pytest.mark.parametrize("feedback", [FEEDBACK_FULL, FEEDBACK_VERDICTS], ids=["full", "verdicts"])
def test_nothing_gives_a_student_an_expected_value_or_the_model(teacher, student, http, slug, feedback):
    rules = LIKE_THE_MODEL + b'[[rule]]\ncell = "A1"\nvalue = "secret-value"\nhint = "Look again."'
    published_task(teacher, slug, rules, workbook(["secret-model"]), feedback=feedback)
    sent = student.wait(student.submit(slug, workbook(["mine"])).id)
    assert sent.judging.tests[1].hint == "Look again." * (feedback == FEEDBACK_FULL)
    parts = ["", "/rules", "/tests", "/tests/2", "/tests/2/output", "/tests/2/output:text", "/tests.zip"]
    parts += ["/versions/1", "/versions/1/model", "/versions:compare", "/package.zip", "/grading", "/versions"]
    paths = [f"{start}/problems/{slug}{part}" for start in ("/v1", "/library") for part in parts]
    paths += [f"{start}/submissions/{sent.id}{part}" for start in ("/v1", "") for part in ("", "/tests/1", "/tests/2")]
    replies = [http.get(path, headers={"Authorization": f"Bearer {student.token}"}) for path in paths]
    assert max(reply.status_code for reply in replies) < 500
    traces = ["secret-", teacher.list_rules(slug).model_workbook.digest.hash, "xl/workbook.xml"]
    assert [trace for trace in traces for reply in replies if trace in reply.text] == []
    with pytest.raises(Forbidden):
        student.download_model_workbook(slug, io.BytesIO())


def test_a_rejudge_runs_only_the_rules_that_changed(teacher, slug, sql):
    published_task(teacher, slug, RULES + LIKE_THE_MODEL, workbook([1]))
    sent = teacher.wait(teacher.submit(slug, workbook([7])).id)
    teacher.set_model_workbook(slug, workbook([7]), **at(teacher, slug))
    rules = teacher.list_rules(slug).rules
    rules[0].value[0].cells[0].number, rules[1].points = 7, 5
    teacher.set_rules(slug, rules, **at(teacher, slug))
    changes = changes_in_words(teacher.compare_versions(slug))
    assert changes == ["Changed model workbook", "Rule 1: changed rule", "Rule 2: points 1 → 5"]
    teacher.publish(slug, ignore_warnings=True, **at(teacher, slug))
    rejudge = teacher.wait_for_rejudge(teacher.create_rejudge(slug).id)
    teacher.apply_rejudge(rejudge.id)
    judging = teacher.get_submission(sent.id).judging
    assert (sent.judging.score, judging.score, judging.max_score) == (0, 3, 9)
    assert sql("SELECT kept FROM rejudged WHERE rejudge_id = $1", rejudge.id)[0]["kept"] == 2


def test_staff_alone_are_told_what_was_not_calculated(stack, admin, student, http, slug):
    rules = b'[[rule]]\ncell = "C1"\nuses = "SUM"\n[[rule]]\ncell = "C1"\nmodel = true\ninputs = { A1 = 98765 }'
    published_task(admin, slug, rules, workbook([1, 2, "=SUM(A1:B1)"]))
    assert "equals the model when A1 = 98765" in stack.run("rules", "list", slug).stdout
    wrapped = with_saved(workbook([1, 2, "=3+0*SUM(A1)*RAND()"]), C1=3)
    sent = student.wait(student.submit(slug, wrapped).id)
    assert sent.judging.score == 2
    notice = "C1 was not checked with the changed inputs, because Totals!C1 calls RAND."
    assert f"For staff, on Rule 2: {notice}" in stack.run("submissions", "show", sent.id).stdout
    pages = [
        http.get(f"/submissions/{sent.id}", headers={"Authorization": f"Bearer {each.token}"}).text
        for each in (admin, student)
    ]
    assert [notice in text for text in (*pages, str(sent))] == [True, False, False]
    assert "98765" not in pages[1] + str(sent)

    volatile = with_saved(workbook([1, 2, "=SUM(A1,D1)", "=TODAY()"]), C1=3, D1=2)
    [warning] = admin.set_model_workbook(slug, volatile, **at(admin, slug)).warnings
    assert warning.startswith("Rule 2, in the model workbook: C1 rests on a value that was not checked")


def test_a_contest_takes_workbooks_whatever_languages_it_allows(teacher, student, slug):
    published_task(teacher, slug)
    teacher.create_contest(slug, rule=CONTEST_RULE_IOI, minutes=60, problems=[slug], languages=["python"])
    teacher.add_participants(slug, [student.name])
    assert judged(student, f"{slug}.A", BUDGET).score == 4


def test_over_rest(http, slug):
    revision = http.post("/v1/problems", json={"slug": slug, "kind": "PROBLEM_KIND_SPREADSHEET"}).json()["revision"]
    rule = {"cell": "B1", "value": [{"cells": [{"number": 1000}]}]}
    saved = http.post(f"/v1/problems/{slug}/draft/rules", json={"revision": revision, "rules": [rule]}).json()
    assert saved["rules"][0]["points"] == 1
    saved = http.post(f"/v1/problems/{slug}/draft/rules", data={"revision": saved["revision"]}, files={"file": RULES})
    assert len(saved.json()["rules"]) == 3
    fields = {"draft": "true", "kind": "RUN_KIND_ALL_TESTS"}
    run = http.post(f"/v1/problems/{slug}/runs", data=fields, files={"source": BUDGET.read_bytes()}).json()
    assert "VERDICT_ACCEPTED" in http.get(f"/v1/submissions/{run['id']}:watch").text


def test_on_the_command_line(stack, admin, slug, tmp_path):
    (rules := tmp_path / "rules.toml").write_bytes(RULES)
    (wrong := tmp_path / "wrong.xlsx").write_bytes(workbook(["\u202eevil"]).content)
    admin.create_problem(slug, kind=PROBLEM_KIND_SPREADSHEET)
    assert "3 rules, worth 4 points" in stack.run("rules", "set", slug, rules).stdout
    assert json_lines(stack.run("rules", "model", slug, BUDGET, "--json"))[0]["warnings"] == []
    listed = stack.run("rules", "list", slug).stdout
    assert "calls SUM" in listed
    assert "only looks right meets Rule 2" in listed
    assert 'cell = "Totals!A1"\nvalue = 1250.5\npoints = 2\n' in stack.run("rules", "export", slug, "-").stdout
    done = stack.run("submit", slug, wrong, "--draft")
    assert done.returncode == 1
    assert r'has the text "\u202eevil", which is not what is expected. Hint: Add up both costs.' in done.stdout
    admin.publish(slug, **at(admin, slug))
    [line] = json_lines(stack.run("submit", slug, BUDGET, "--json"))
    assert line["score"] == 4
    stack.run("submissions", "save", line["id"], wrong)
    assert wrong.read_bytes() == BUDGET.read_bytes()
