"""What the tests of contests share."""

from datetime import UTC, datetime, timedelta

from dicast.v1.contest_pb2 import Contest
from dicast.v1.program_pb2 import Group
from dicast.v1.test_pb2 import TestChanges
from tests.running import RIGHT, SUM_TESTS, at, published, python

WRONG, BROKEN = python("print(3)"), python("print(")


def from_now(**span):
    return datetime.now(UTC) + timedelta(**span)


def pass_time(stack, slug, minutes):
    """Moves a contest, with all that has happened in it, into the past."""
    [(contest_id, content)] = stack.sql("SELECT id, content FROM contests WHERE slug = $1", slug)
    contest = Contest.FromString(content)
    contest.start_time.seconds -= 60 * minutes
    stack.sql(
        """WITH contest AS (UPDATE contests SET content = $2, end_at = end_at - $3::interval WHERE id = $1),
               sent AS (UPDATE submissions SET created_at = created_at - $3::interval WHERE contest_id = $1)
           INSERT INTO events (type, contest_id, team_id)
           SELECT 'contest', $1, NULL UNION ALL SELECT 'team', $1, id FROM teams WHERE contest_id = $1""",
        *(contest_id, contest.SerializeToString(), timedelta(minutes=minutes)),
    )


def solve(client, contest, label, source=RIGHT):
    return client.wait(client.submit(f"{contest}.{label}", source).id)


def give_groups(c, *points):
    """Moves problem A to a new version, whose three hidden tests are each a group. Their answers are 3, 30 and 0."""
    groups = [Group(name=name, points=worth) for name, worth in zip("xyz", points, strict=True)]
    c.jury.update_draft(c.a, groups=groups, samples=[], **at(c.jury, c.a))
    for test, group in enumerate("xyz", 1):
        c.jury.update_tests(c.a, [test], TestChanges(group=group), **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    c.jury.put_contest_problem(c.slug, "A", version="published")


def mend(c, problem):
    """Publishes a version with another answer to one test, which the contest does not have yet."""
    c.jury.update_test(problem, 2, output=b"31", **at(c.jury, problem))
    c.jury.publish(problem, **at(c.jury, problem))


def ranking(client, contest, **view):
    rows = client.read_scoreboard(contest, **view).rows
    return [(row.rank, row.team_id, row.score.num_solved, row.score.total_time) for row in rows]


MADE_UP_RESULTS = """
    WITH sent AS (
        INSERT INTO submissions
            (contest_id, team_id, user_id, problem_id, created_at, external_user, language, file_names,
            file_contents, size, judging_id)
        SELECT m.contest_id, team_id, user_id, problems[1 + floor(power(random(), 1.6) * cardinality(problems))],
            now() - random() * interval '269 minutes', '', 'python', '{a.py}', ARRAY[$3::bytea], length($3),
            nextval('judgings_id_seq')
        FROM participants m JOIN contests c ON c.id = contest_id, generate_series(1, $2),
            LATERAL (SELECT array_agg(problem_id ORDER BY label) problems FROM contest_problems
                WHERE contest_id = c.id) listed
        WHERE c.slug = $1 RETURNING id, judging_id, problem_id, random() < 0.45 AS solves
    )
    INSERT INTO judgings
        (id, submission_id, problem_id, version_id, content, verdict, score, max_score, test_count, finished_at)
    SELECT judging_id, sent.id, problem_id, v.id, '', 2 - solves::integer, CASE WHEN solves THEN 3 ELSE sent.id % 3 END,
        3, 3, now()
    FROM sent JOIN versions v USING (problem_id)"""


def enrolled(jury, slug, rule, teams, problems, **settings):
    """A frozen contest with half an hour to go. Gives the teams' credentials."""
    names = [published(jury, f"{slug}-{n}", SUM_TESTS, title=f"Problem {n + 1}").slug for n in range(problems)]
    jury.create_contest(
        slug, rule, 300, problems=names, freeze_minutes=60, start_time=from_now(minutes=-270), **settings
    )
    rows = (f"{slug}-{number},Team {number},School {number % 97}" for number in range(1, teams + 1))
    return jury.import_participants(slug, "\n".join(["username,name,school", *rows]).encode()).created


def make_up_results(stack, slug):
    """Ten for each team, before any catalog has looked at the contest."""
    stack.sql(MADE_UP_RESULTS, slug, 10, RIGHT.content)
    stack.sql("VACUUM ANALYZE")
