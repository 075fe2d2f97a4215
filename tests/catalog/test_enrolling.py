import base64
import csv
import io
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from dicast.errors import Invalid
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.user_pb2 import ROLE_TEACHER


def names_of(response):
    return [each.user.name for each in response.created]


def members_of(client, contest):
    return sorted((team.name, list(team.members)) for team in client.list_teams(contest))


def test_a_second_teachers_namesake_gets_an_account_of_their_own_and_only_one(account, admin, teacher, slug):
    roster = f"name\nAnn {slug}\n".encode()
    taken = f"ann.{slug}"
    assert names_of(teacher.import_roster(roster)) == [taken]
    for importer, name in ((account(ROLE_TEACHER), f"{taken}-2"), (admin, f"{taken}-3")):
        first = importer.import_roster(roster)
        assert (names_of(first), first.existing) == ([name], [])
        assert first.notes == [f'Line 2: You did not create "{taken}", so this student is "{name}".']
        assert first.created[0].user == importer.get_user(name)
        importer.update_user(name, display_name="Renamed")
        again = importer.import_roster(roster)
        assert (names_of(again), again.existing, again.notes) == ([], [name], [])
    assert teacher.import_roster(roster).existing == [taken]


def test_a_roster_sent_twice_at_once_creates_each_student_once(teacher, slug):
    roster = ("name\n" + "".join(f"{slug} {number}\n" for number in range(600))).encode()
    with ThreadPoolExecutor(2) as threads:
        answers = list(threads.map(teacher.import_roster, [roster, roster]))
    assert sorted((len(each.created), len(each.existing)) for each in answers) == [(0, 600), (600, 0)]


def test_nobody_takes_part_as_another_teachers_student(account, teacher, slug):
    other = account(ROLE_TEACHER)
    roster = f"name\nAnn {slug}\n".encode()
    other.import_roster(roster)
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60)
    assert [teacher.import_participants(slug, roster).added for _ in range(2)] == [1, 0]
    assert members_of(teacher, slug) == [(f"Ann {slug}", [f"ann.{slug}-2"])]

    colleague = account(ROLE_TEACHER)
    teacher.add_juror(slug, colleague.name)
    with pytest.raises(Invalid, match=r"Line 2: .* takes part already, and may be this person or a namesake"):
        colleague.import_participants(slug, roster)

    same_username = f"username,name\nann.{slug},Ann Other\n".encode()
    with pytest.raises(Invalid, match=r'Line 2: The account .* has another name than "Ann Other"'):
        teacher.import_participants(slug, same_username)
    assert "has another name" in teacher.import_roster(same_username).notes[0]
    assert teacher.import_participants(slug, f'username,name\nann.{slug},"{slug}, Ann B."\n'.encode()).added == 1


def test_the_commands_ask_for_choices_and_save_usernames_that_sign_in(stack, admin, slug, tmp_path):
    number = f"00{slug.rpartition('-')[2]}"
    (tmp_path / "teams.csv").write_text(f"Joukkue;Tunnus\nRed;{number}1\n;{number}2\nTotal: 2\n")
    admin.create_contest(slug, CONTEST_RULE_ICPC, 60)
    command = ["contest", "import", slug, tmp_path / "teams.csv", "--passwords", tmp_path / "teams.xlsx"]
    refusal = stack.run(*command).stderr
    assert '"Joukkue", "Tunnus"' in refusal
    assert "--column KIND=HEADING" in refusal
    command += ["--column", "team=Joukkue", "--column", "username=Tunnus"]
    assert "--empty-team above" in stack.run(*command).stderr
    assert 'Left out line 4, the total "Total: 2".' in stack.run(*command, "--empty-team", "above").stdout
    assert members_of(admin, slug) == [("Red", [f"{number}1", f"{number}2"])]
    stack.run("contest", "scoreboard", slug, "--save", tmp_path / "board.xlsx")
    assert [row[2] for row in openpyxl.load_workbook(tmp_path / "board.xlsx").active.values] == ["name", "Red"]
    _, first, _ = openpyxl.load_workbook(tmp_path / "teams.xlsx").active.values

    (tmp_path / "class.csv").write_text(f"Tunnus\n{number}3\n")
    passwords = tmp_path / "passwords.csv"
    stack.run("user", "import", tmp_path / "class.csv", "--column", "student-id=Tunnus", "--passwords", passwords)
    _, third = csv.reader(passwords.read_text("utf-8-sig").splitlines())
    assert [first[0], third[0]] == [f"{number}1", f"{number}3"]
    for username, _, password in (first, third):
        assert admin.sign_in(username, password).secret


def test_rest_takes_chosen_columns_and_gives_a_workbook(http, slug):
    form = {"columns.username": "Tunnus", "with_workbook": "true"}
    answer = http.post("/v1/users:import", data=form, files={"roster": f"Tunnus,Luokka\n{slug},7B\n"}).json()
    assert answer["notes"] == ['Columns that were not used: "Luokka".']
    _, row = openpyxl.load_workbook(io.BytesIO(base64.b64decode(answer["workbook"]["content"]))).active.values
    assert row == (slug, None, answer["created"][0]["password"])
