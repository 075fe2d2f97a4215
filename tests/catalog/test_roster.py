import csv
import io
import random

import pytest

from dicast.errors import Invalid
from dicast.v1.user_pb2 import EMPTY_TEAM_ABOVE, EMPTY_TEAM_ALONE
from dicast_catalog.accounts.roster import Choices, read_layout, read_roster


def read(content, **choices):
    students = read_roster(content if isinstance(content, bytes) else content.encode(), Choices(**choices))
    return [(student.user.name, student.user.display_name) for student in students]


@pytest.mark.parametrize(
    "text",
    [
        "username,name\ns1,Één A\ns2,Twee B\n",
        "\ufeffusername,name\r\ns1,Één A\r\ns2,Twee B",
        "username,name\rs1,Één A\rs2,Twee B\r",
        "sep=;\nUser Name;NAME;Class\nS1;Één A;7b\nS2;Twee B;7b\n",
        "Login\tFull name\ns1\tÉén A\ns2\tTwee B\n",
        "Class 7B,,\nName,Autumn,\n,,\nusername,name,\n\n s1 , Één\xa0 A ,\n,,\ns2,Twee B\n,,\n",
        'Last name, First name, E-mail, Username\nA, "Één", a@b.example, s1\nB, Twee, , s2\n',
        "username,Name,Surname\ns1,Één,A\nusername,Name,Surname\ns2,Twee,B\n",
        ',name,username\n,"Één\nA",s1\n,Twee B,s2\n',
        "Name;Vorname;Benutzername\nA;Één;s1\nB;Twee;s2\n",
        "Prénom,Nom de famille,Nom d'utilisateur\nÉén,A,s1\nTwee,B,s2\n",
        "No.,username,name\n1,s1,Één A\n2,s2,Twee B\n3,,\n",
    ],
)
def test_a_roster_reads_alike_however_it_was_saved(text):
    assert read(text) == [("s1", "Één A"), ("s2", "Twee B")]


def test_without_usernames_the_email_or_the_name_gives_one():
    assert read("name,email\nOne,S1@School.example\n") == [("s1@school.example", "One")]
    assert read('name\n"O\'One, Á"\n') == [("o'one.á", "O'One, Á")]
    assert read("Student ID,Name\n007,One\n") == [("007", "One")]
    assert read("name\nपहला छात्र\n")[0][0] == "पहला.छात्र"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        ("s1,One\ns2,Two\n", 'Line 1 has "s1", "One". .* add a first row'),
        ("username\n\n", "no students"),
        ("username,name\ns1,Café\n".encode("cp1252"), r'not UTF-8 text \(line 2\). Save it .* "CSV UTF-8"'),
        ("username\ns1\n".encode("utf-16-le"), "not UTF-8"),
        (b"PK\3\4\0\0", "damaged"),
        ("username,login\ns1,s2\n", "could both be the username"),
        ("username,name\ns1,One, A\n", "Line 2: It has more cells"),
        ('username,name\ns1,"One\ns2,Two\n', "never closed"),
        ("username,name\ns1,One\nS1,Other\n", 'Line 3: "s1" is also on line 2'),
        ("username,name\n,One\nno good,Two\ns3,Three\n", "Line 2: It has no username.\nLine 3: .* cannot be"),
        ("username\n1.23457E+11\n", "format that column as text"),
        ("name\nOne\nTwo\nYhteensä: 2\n", 'Line 4: "Yhteensä: 2" looks like a footer'),
        ("name\nOne\nTwo\nPrinted 4 May\nPage 1 of 1\n", "Line 4: .* looks like a footer.*\nLine 5"),
        ("username,name\ns1,One\nrazem,1\n", "Line 3: .* looks like a footer"),
        ("Tunnus;Rooli\ns1;Teacher\ns2;Student\ns3;Teacher\n", 'Line 1 has "Tunnus", "Rooli"'),
        ("username,password\ns1,short\n", "Line 2: A password has 8"),
    ],
)
def test_a_wrong_roster_names_the_cause(content, words):
    with pytest.raises(Invalid, match=words):
        read(content)


def test_a_roster_may_have_50000_students_and_no_more():
    text = "username\n" + "".join(f"s{number}\n" for number in range(50_000))
    assert len(read(text)) == 50_000
    with pytest.raises(Invalid, match="more than 50,000"):
        read(text + "one-more\n")


def test_whatever_a_spreadsheet_program_writes_reads_back():
    chance = random.Random(8)
    for _ in range(500):
        people = [
            (f"s{n}", "".join(chance.choices("ab é,;|\"'=", k=6)).join("xy")) for n in range(chance.randint(1, 5))
        ]
        people = [(username, " ".join(name.split())) for username, name in people]
        order = chance.sample(range(3), 3)
        rows = [("Username", "Name", "Notes"), *((*person, "x") for person in people)]
        text = io.StringIO()
        dialect = {"delimiter": chance.choice(",;\t"), "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
        csv.writer(text, **dialect).writerows([row[index] for index in order] for row in rows)
        assert read(text.getvalue()) == people


@pytest.mark.parametrize("footer", ["Total: 2", "TOTAL,2", "Total students: 2", "2 students", "Total", ",Average 7.5"])
@pytest.mark.parametrize("rows", ["name,points\nA,1\nB,1", "username,name\na,A\nb,B", "team,school\nA,X\nB,X"])
def test_a_total_is_left_out_and_noted(rows, footer):
    roster = read_roster(f"{rows}\n{footer}\n".encode())
    assert [student.username for student in roster] == ["a", "b"]
    assert roster.notes[-1].startswith("Left out line 4, ")


def test_names_that_only_resemble_a_total_are_kept():
    assert len(read("team\nTotal Recall\nSum\nTeam 42\n")) == 3
    assert len(read("name\nStudent 1\nStudent 2\n")) == 2
    assert len(read("username\na\ntotal1\n")) == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Current Score\n"
            ",,,,,Manual Posting,\n"
            "    Points Possible,,,,,10.00,(read only)\n"
            '"A, One",101,0045678,s1,CS 1,9.00,90\n'
            '"Student, Test",999,,0123456789abcdef0123456789abcdef01234567,CS 1,,\n',
            ("s1", "A, One"),
        ),
        (
            "LastName;FirstName;ID;SIS Login ID;Section\n    Points Possible;;;;\n"
            "A;One;101;s1;CS\nStudent;Test;9;;CS\n",
            ("s1", "One A"),
        ),
        (
            '"First name","Last name","ID number",Institution,Department,"Email address","Course total (Real)"\n'
            "One,A,,,,s1@school.example,-\n",
            ("s1@school.example", "One A"),
        ),
        (
            '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Availability"\t"Total [Total Pts: 9] |12"\r\n'
            '"A"\t"One"\t"s1"\t"007"\t"Yes"\t""\r\n"T_PreviewUser"\t"T"\t"t_previewuser"\t""\t"Yes"\t""\r\n'.encode(
                "utf-16"
            ),
            ("s1", "One A"),
        ),
    ],
    ids=["Canvas", "Canvas with split names", "Moodle", "Blackboard"],
)
def test_a_learning_platforms_export_gives_only_its_students(content, expected):
    assert read(content) == [expected]


def teams(text, **choices):
    return [student.team for student in read_roster(text.encode(), Choices(with_teams=True, **choices))]


def test_canvass_groups_are_teams():
    text = "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\nA,1,77,s1,CS,Red,5,\n"
    assert (read(text), teams(text)) == ([("s1", "A")], ["Red"])


def test_a_team_named_on_its_first_row_only_needs_a_choice():
    text = "team,name\n,A\nRed,B\n,C\n,D\nBlue,E\n,F\n"
    with pytest.raises(Invalid, match='Line 4: It names no team, so "c" may be in "Red", or alone') as refusal:
        teams(text)
    assert refusal.value.field == "empty_team"
    assert teams(text, empty_team=EMPTY_TEAM_ABOVE) == ["", "Red", "Red", "Red", "Blue", "Blue"]
    assert teams(text, empty_team=EMPTY_TEAM_ALONE) == ["", "Red", "", "", "Blue", ""]
    assert teams("team,name\nRed,A\nRed,B\n,C\n") == ["Red", "Red", ""]
    assert len(read(text)) == 6


@pytest.mark.parametrize("mark", ["-", "--", "\u2013", "\u2014", '""""', "- '' -", "\u3003", "n/a", "#N/A"])
def test_a_dash_or_a_ditto_mark_is_no_team(mark):
    assert teams(f"team,name\n{mark},A\n{mark},B\n???,C\nNone,D\n") == ["", "", "???", "None"]
    text = f"team,name\nRed,A\n{mark},B\nBlue,C\n{mark},D\n"
    with pytest.raises(Invalid, match='"b" may be in "Red", or alone'):
        teams(text)
    assert teams(text, empty_team=EMPTY_TEAM_ABOVE) == ["Red", "Red", "Blue", "Blue"]


def test_a_row_that_only_heads_a_team_is_no_account():
    text = b"team,organization,name\nRed,Oslo,\n,,A\n,,B\nGreen,,\nBlue,,\nBlue,,C\n"
    roster = read_roster(text, Choices(with_teams=True, empty_team=EMPTY_TEAM_ABOVE))
    found = [(each.username, each.team, each.organization) for each in roster]
    assert found == [("a", "Red", "Oslo"), ("b", "Red", ""), ("green", "Green", ""), ("c", "Blue", "")]
    assert roster.notes[0] == 'Read line 2 as the heading of "Red", and not as an account.'


def test_unknown_headings_are_named_and_can_be_chosen():
    text = "Luokka 7B\nТуннус;Nimi;Luokka\ns1;A, Één, Jr;7B\n"
    with pytest.raises(Invalid, match=r'Line 2 has "Туннус", "Nimi", "Luokka"\. If those are headings, choose'):
        read(text)
    with pytest.raises(Invalid, match=r'no column "Nini"\. Line 2 has'):
        read(text, columns={"name": "Nini"})
    assert read(text, columns={"username": " туннус", "name": "Nimi"}) == [("s1", "A, Één, Jr")]
    layout = read_layout(text.encode(), Choices())
    assert (layout.header_line, layout.headings) == (2, ["Туннус", "Nimi", "Luokka"])


def test_a_choice_settles_or_sets_aside_a_known_heading():
    text = "username,login,email\na,b,c@d.example\n"
    assert not read_layout(text.encode(), Choices()).columns.HasField("username")
    assert read(text, columns={"username": "login"}) == [("b", "")]
    assert read(text, columns={"username": ""}) == [("c@d.example", "")]
