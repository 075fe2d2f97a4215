"""Lists and the queue with a million submissions on record, against ten thousand."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.timing import in_turn, report_ratio, seconds
from dicast.v1.judging_pb2 import VERDICT_OUTPUT_LIMIT_EXCEEDED, VERDICT_WRONG_ANSWER
from dicast.v1.user_pb2 import ROLE_STUDENT
from tests.running import RIGHT, RunningStack, published

PROBLEMS, USERS = 20, 100
"""Users for every 10,000 submissions, so that a page is as full in both."""
HISTORY = f"""
    WITH old AS (
        INSERT INTO submissions
            (problem_id, user_id, external_user, language, file_names, file_contents, size, judging_id)
        SELECT 1 + floor(random() * {PROBLEMS}), 2 + floor(random() * $2::integer), '', 'python', ARRAY['a.py'],
            ARRAY['print(1)'::bytea], 8, nextval('judgings_id_seq')
        FROM generate_series(1, $1) RETURNING id, judging_id, problem_id
    )
    INSERT INTO judgings
        (id, submission_id, problem_id, version_id, content, verdict, score, max_score, test_count, finished_at)
    SELECT judging_id, old.id, problem_id, v.id, '', 1 + old.id % 3, (old.id % 3 = 0)::integer, 1, 1, now()
    FROM old JOIN versions v USING (problem_id)"""


@contextlib.contextmanager
def with_history(folder: Path, count: int) -> Iterator[dict[str, Callable[[], object]]]:
    with RunningStack(folder) as stack, stack.client() as admin:
        for number in range(PROBLEMS):
            published(admin, f"p{number}", [("1 2", "3")], public=True)
        token, users = admin.create_user("student", ROLE_STUDENT).token, USERS * count // 10_000
        stack.sql(
            "INSERT INTO users (name, role) SELECT md5(n::text), $2 FROM generate_series(2, $1) n", users, ROLE_STUDENT
        )
        stack.sql(HISTORY, count, users)
        stack.sql("VACUUM ANALYZE")
        with stack.client(token) as student:
            yield {
                "a student's own submissions": lambda: student.list_submissions(limit=50),
                "their own on one problem": lambda: student.list_submissions("p3", limit=50),
                "a problem's submissions": lambda: admin.list_submissions("p3", limit=50),
                "those of one user": lambda: admin.list_submissions("p3", user="student", limit=50),
                "those with a usual verdict": lambda: admin.list_submissions(
                    "p3", verdict=VERDICT_WRONG_ANSWER, limit=50
                ),
                "those with a verdict that none has": lambda: admin.list_submissions(
                    "p3", verdict=VERDICT_OUTPUT_LIMIT_EXCEEDED
                ),
                "those in a language that none is in": lambda: admin.list_submissions("p3", language="c"),
                "a page of each user's best": lambda: admin.list_results("p3", limit=50),
                "the library": lambda: student.list_problems(),
                "the status": admin.get_status,
                "submit to verdict": lambda: admin.wait(admin.submit("p4", RIGHT).id),
            }


def measure(scratch: Path) -> None:
    with with_history(scratch / "small", 10_000) as small, with_history(scratch / "large", 1_000_000) as large:
        for name in small:
            times = in_turn(lambda name=name: seconds(large[name]), lambda name=name: seconds(small[name]), rounds=41)
            report_ratio(f"{name}, among 1,000,000 / 10,000", times, 2)
