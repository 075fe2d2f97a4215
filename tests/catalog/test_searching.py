"""Finding people by any part of a name."""

import re

import pytest

from dicast.errors import Invalid
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_catalog.platform.searching import search_patterns
from dicast_catalog.submissions.senders import FEW_SENDERS
from tests.running import RIGHT, SUM_TESTS, published

FOUND = [
    ("Ирина Ёлкина", "ЕЛКИН"),
    ("Οδυσσέας Παπάς", "ΟΔΥΣΣΕΑΣ"),
    ("İpek Işık", "ipek ISIK"),
    ("Jürgen Weiß", "weiss jurgen"),
    ("Jurgen Weiss", "Weiß"),
    ("Jose\u0301 Nguye\u0302\u0303n", "JOSÉ nguyễn"),
    ("Łukasz O\u2019Neil", "lukasz o'neil"),
    ("ნინო", "ნინო".upper()),
    ("李小龙", "小龙"),
    ("김민준", "민준"),
    ("やまだ", "まだ"),
    ("प्रिया शर्मा", "शर्मा"),
    ("محمد علي", "علي"),
    ("a^b [c-d] \\e", "^B [c-d] \\e"),
]
NOT_FOUND = [("Ann Lee", "a.n"), ("Ann Lee", "ann ray"), ("Ann Lee", "%"), ("Ann Lee", "(|"), ("김민준", "미")]


def test_a_search_ignores_case_and_accents_in_every_script_and_locale(sql):
    for text, query in FOUND + NOT_FOUND:
        [(found,)] = sql('SELECT $1::text COLLATE "C" ~ ALL($2::text[])', text, search_patterns(query))
        assert found == ((text, query) in FOUND), (text, query)
    with pytest.raises(Invalid, match="up to 20 words"):
        search_patterns("a " * 21)


def test_a_teacher_finds_senders_by_name_and_a_student_learns_no_name(stack, admin, teacher, account, slug, sql):
    published(teacher, slug, SUM_TESTS, public=True)
    irina = account(by=teacher)
    mate = account(by=teacher)
    service = account(ROLE_SERVICE)
    teacher.update_user(irina.name, display_name="Ирина Ёлкина")
    sent = [client.submit(slug, RIGHT).id for client in (irina, mate, service.on_behalf_of("Moodle-77"))]
    for each in sent:
        teacher.wait(each)

    def found(query):
        listed = [each.id for each in teacher.list_submissions(slug, query=query)]
        assert sorted(listed) == sorted(each.best.id for each in teacher.list_results(slug, query=query))
        return sorted(listed)

    assert found("ЕЛКИН ирина") == sent[:1]
    assert found(mate.name[2:].upper()) == sent[1:2]
    assert found("moodle") == sent[2:]
    assert found("nobody") == []
    assert [each.name for each in teacher.list_users("елкина ИРИНА")] == [irina.name]
    assert teacher.get_submission(sent[0]).user_display_name == "Ирина Ёлкина"
    listing = stack.run("submissions", "list", slug, "--search", "елкина").stdout
    assert re.findall(r"user-\d+ \(.*\)", listing) == [f"{irina.name} (Ирина Ёлкина)"]

    namesakes = "SELECT $1::text || n, 3, 'Ёлкина' FROM generate_series(1, $2::integer) n"
    sql(f"INSERT INTO users (name, role, display_name) {namesakes}", f"{slug}-", FEW_SENDERS)
    assert found("елкина") == sent[:1]
    sql("DELETE FROM users WHERE starts_with(name, $1)", f"{slug}-")

    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, problems=[slug])
    teacher.add_participants(slug, [irina.name, mate.name], team="Pair")
    in_contest = irina.submit(f"{slug}.A", RIGHT).id
    assert [each.user_display_name for each in teacher.list_submissions(contest=slug, query="ирина")] == [
        "Ирина Ёлкина"
    ]
    assert [each.user_display_name for each in mate.list_submissions(contest=slug)] == [""]
    assert mate.get_submission(in_contest).user_display_name == ""
    assert mate.list_submissions(contest=slug, query="ирина") == []
