import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import AlreadyExists, Forbidden, Invalid, NotFound, NotReady, TooMuch, Unauthenticated
from dicast.v1.problem_pb2 import FEEDBACK_VERDICTS
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_SERVICE, ROLE_STUDENT, ROLE_TEACHER
from tests.holding import GATED_TIME_LIMIT_MS, Gate
from tests.running import RIGHT, SUM_TESTS, published, python, second_catalog


@pytest.fixture(scope="module")
def stranger(stack):
    with stack.client("") as client:
        yield client


@pytest.fixture
def works(http):
    return lambda token: http.get("/v1/users/me", headers={"Authorization": f"Bearer {token}"}).is_success


def test_signing_in_gives_a_token_for_30_days(stranger, student, sql, works):
    token = stranger.sign_in(f" {student.name.upper()}", student.password)
    assert (works(token.secret), token.expire_time.seconds - token.create_time.seconds) == (True, 30 * 24 * 3600)
    sql("UPDATE tokens SET expires_at = now() WHERE id = $1", token.id)
    assert not works(token.secret)


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(stranger, student):
    for name, password in ((student.name, "wrong"), (student.name, ""), ("nobody", student.password), ("admin", "")):
        with pytest.raises(Unauthenticated, match="The name or the password is wrong"):
            stranger.sign_in(name, password)


def test_only_hashes_are_stored(student, sql):
    [row] = sql(
        "SELECT u::text || t::text, password_hash FROM users u JOIN tokens t ON user_id = u.id WHERE name = $1",
        student.name,
    )
    assert (student.password in row[0], student.token[7:] in row[0], row[1][:10]) == (False, False, "$argon2id$")


def test_changing_a_password_ends_other_sign_ins(stack, stranger, student, works):
    here, elsewhere = (stranger.sign_in(student.name, student.password).secret for _ in range(2))
    with stack.client(here) as client:
        for old, new, field in (
            ("wrong", "long enough", "old_password"),
            *((student.password, "a" * n, "new_password") for n in (7, 257)),
        ):
            with pytest.raises(Invalid) as refusal:
                client.change_password(old, new)
            assert refusal.value.field == field
        client.change_password(student.password, "a" * 256)
        client.change_password("a" * 256, "pa\u0308ssword")
    assert [works(token) for token in (here, elsewhere, student.token)] == [True, False, True]
    assert stranger.sign_in(student.name, "pässword").secret
    with pytest.raises(Unauthenticated):
        stranger.sign_in(student.name, student.password)


def test_a_teacher_resets_only_their_own_students(account, admin, stranger, teacher, student, works):
    own, promoted = account(by=teacher), account(by=teacher)
    admin.update_user(promoted.name, role=ROLE_TEACHER)
    assert not works(promoted.token)
    with pytest.raises(Unauthenticated):
        stranger.sign_in(promoted.name, promoted.password)
    for other in (student, promoted, teacher):
        with pytest.raises(NotFound):
            teacher.reset_password(other.name)
    password = teacher.reset_password(own.name).password
    assert (works(own.token), works(stranger.sign_in(own.name, password).secret)) == (False, True)
    assert [user.name for user in teacher.list_users()] == [own.name]
    for refused in (
        lambda: teacher.update_user(own.name, role=ROLE_ADMIN),
        lambda: teacher.create_user("x", ROLE_TEACHER),
    ):
        with pytest.raises(Forbidden):
            refused()


def test_tokens_are_listed_without_secrets_and_revoked(admin, student, teacher, works):
    made = student.create_token("laptop")
    assert [(each.label, each.secret, each.current) for each in student.list_tokens()] == [
        ("laptop", "", False),
        ("First token", "", True),
    ]
    with pytest.raises(NotFound):
        teacher.revoke_token(made.id)
    assert works(made.secret)
    student.revoke_token(made.id)
    assert not works(made.secret)
    with pytest.raises(NotReady, match="the server's settings"):
        admin.revoke_token(next(each.id for each in admin.list_tokens() if each.current))


def test_an_account_may_have_100_tokens_and_no_more(student):
    for _ in range(99):
        student.create_token()
    with pytest.raises(NotReady, match="Revoke one first"):
        student.create_token()


def test_a_disabled_account_is_refused_and_keeps_its_work(admin, stranger, student, problem, works):
    submission = student.submit(problem, RIGHT)
    session = stranger.sign_in(student.name, student.password).secret
    code = admin.create_sign_in_code(student.name).secret
    admin.update_user(student.name, disabled=True)
    with pytest.raises(Unauthenticated, match="disabled"):
        stranger.sign_in(student.name, student.password)
    assert (works(student.token), admin.get_submission(submission.id).user) == (False, student.name)
    admin.update_user(student.name, disabled=False)
    assert (works(student.token), works(session)) == (False, False)
    with pytest.raises(Unauthenticated, match="This link"):
        stranger.sign_in(code=code)
    assert works(stranger.sign_in(student.name, student.password).secret)


def test_no_token_made_during_the_disabling_outlives_it(admin, account, works):
    def try_to_create(client):
        with contextlib.suppress(Unauthenticated):
            return client.create_token().secret

    for student in [account() for _ in range(5)]:
        with ThreadPoolExecutor(8) as threads:
            made = [threads.submit(try_to_create, student) for _ in range(16)]
            admin.update_user(student.name, disabled=True)
        admin.update_user(student.name, disabled=False)
        assert [each.result() for each in made if each.result() and works(each.result())] == []


def test_nobody_can_lock_the_admins_out(account):
    other = account(ROLE_ADMIN)
    for name in ("me", "admin"):
        for change in ({"disabled": True}, {"role": ROLE_STUDENT}):
            with pytest.raises(Invalid, match="locked out"):
                other.update_user(name, **change)


@pytest.mark.parametrize("name", ["", "me", "two words", "-a", "=a", "a/b", "a:b", "a" * 65])
def test_an_accounts_name_is_plain(admin, name):
    with pytest.raises(Invalid, match="cannot be an account's name"):
        admin.create_user(name, ROLE_STUDENT)


def test_names_ignore_case_and_accounts_can_be_searched(admin, slug):
    admin.create_user(f"Ž.{slug}@", ROLE_TEACHER, display_name="Řehoř")
    with pytest.raises(AlreadyExists):
        admin.create_user(f"z\u030c.{slug}@".upper(), ROLE_STUDENT)
    assert [user.name for user in admin.list_users("řEHOŘ")] == [f"ž.{slug}@"]
    assert admin.list_users("řehoř", role=ROLE_STUDENT) == []


def test_a_roster_creates_all_its_students_or_none(stranger, teacher, student, slug):
    rows = f"username;name;password\r\n{slug}-a;One;\r\n{student.name};Known;\r\n{slug}-b;Two;their own\r\n"
    with pytest.raises(Invalid, match=r"No account was created\.\nLine 5"):
        teacher.import_roster(f"{rows}not plain;;".encode())
    assert teacher.list_users() == []
    response = teacher.import_roster(rows.encode())
    made_up, chosen = response.created
    assert (response.existing, chosen.password, made_up.user.display_name) == ([student.name], "", "One")
    for name, password in (
        (made_up.user.name, made_up.password),
        (chosen.user.name, "their own"),
        (student.name, student.password),
    ):
        assert stranger.sign_in(name, password).secret
    assert (teacher.reset_password(chosen.user.name).user, teacher.import_roster(rows.encode()).created) == (
        chosen.user,
        [],
    )


def test_a_whole_school_behind_one_address_signs_in_at_once_with_a_typo_each(http, teacher, slug):
    created = teacher.import_roster(("username\n" + "".join(f"{slug}-{n}\n" for n in range(300))).encode()).created

    def sign_in(each):
        bodies = [{"name": each.user.name, "password": password} for password in ("typo", each.password)]
        # One thread's tidying of httpx's idle connections can close one that another has just taken, so none is kept.
        headers = {"X-Forwarded-For": "192.0.2.1", "Connection": "close"}
        return tuple(http.post("/v1/tokens:signIn", json=body, headers=headers).status_code for body in bodies)

    with ThreadPoolExecutor(50) as threads:
        assert set(threads.map(sign_in, created)) == {(401, 200)}


def accepted(client, problem, tries):
    count = 0
    with contextlib.suppress(TooMuch):
        for _ in range(tries):
            client.submit(problem, b"(", language="python")
            count += 1
    return count


def test_the_rate_of_submissions_follows_the_student_or_external_user_and_spares_teachers(
    stack, account, teacher, problem
):
    students, service = [account(), account()], account(ROLE_SERVICE)
    with second_catalog(stack, DICAST_SUBMISSION_BURST="5") as client_of:
        platform = client_of(service.token)
        senders = [
            *(client_of(each.token) for each in students),
            platform.on_behalf_of("a"),
            platform.on_behalf_of("b"),
        ]
        assert {accepted(sender, problem, 30) for sender in senders} <= {5, 6}
        assert accepted(client_of(teacher.token), problem, 60) == 60


def test_a_service_acts_for_its_users_with_a_students_rights(account, admin, sql, slug):
    service = account(ROLE_SERVICE)
    published(service, slug, SUM_TESTS, feedback=FEEDBACK_VERDICTS)
    one, other = service.on_behalf_of("u/1"), service.on_behalf_of("u/2")
    submission = one.wait(one.submit(slug, python("print(input())")).id)
    assert (submission.user, submission.external_user, service.password) == (service.name, "u/1", "")
    assert [each.get_test_result(submission.id, 1).withheld for each in (one, service, admin)] == [True, True, False]
    assert [len(each.list_submissions(slug)) for each in (one, other, service)] == [1, 0, 1]
    assert len(admin.list_submissions(slug, external_user="u/1")) == 1
    with other, pytest.raises(NotFound):  # closing it leaves the service's own client open
        other.get_submission(submission.id)
    with pytest.raises(Invalid):
        service.on_behalf_of("").preview_test(slug, 1)
    with pytest.raises(Forbidden, match="Only a service"):
        admin.on_behalf_of("u/1").get_problem(slug)


def test_one_external_users_backlog_goes_behind_anothers_first_submission(account, admin, sql, slug):
    published(admin, slug, [("", "")], public=True, time_limit_ms=GATED_TIME_LIMIT_MS)
    service = account(ROLE_SERVICE)
    busy, other = service.on_behalf_of("busy"), service.on_behalf_of("other")
    gate = Gate()
    backlog = [busy.submit(slug, python(gate.code)).id for _ in range(16)]
    single = other.submit(slug, python(gate.code)).id
    gate.open_until_judged(other, single)
    for each in backlog:
        gate.open_until_judged(busy, each)
    order = [
        row[0]
        for row in sql("SELECT submission_id FROM judgings WHERE submission_id >= $1 ORDER BY finished_at", backlog[0])
    ]
    assert order.index(single) <= 9


def test_a_sign_in_code_is_no_token_and_ends_with_time_or_a_reset(admin, stranger, student, sql, works):
    for end in (lambda: sql("UPDATE users SET code_expires_at = now()"), lambda: admin.reset_password(student.name)):
        code = admin.create_sign_in_code(student.name).secret
        assert not works(code)
        end()
        with pytest.raises(Unauthenticated, match="This link"):
            stranger.sign_in(code=code)
