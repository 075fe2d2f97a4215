from dicast_catalog.api.housekeeping import EXPIRED
from tests.running import RIGHT, at


def test_only_runs_that_are_a_day_old_and_not_the_drafts_are_removed(admin, sql, problem):
    admin.update_draft(problem, title="Draft", **at(admin, problem))
    sent = [
        admin.submit(problem, RIGHT),
        admin.run(problem, RIGHT, draft=True, all_tests=True),
        *(admin.run(problem, RIGHT, own_input=b"1 1") for _ in range(2)),
    ]
    ids = [admin.wait(each.id).id for each in sent]
    for each, hours in zip(ids, (999, 999, 23, 25), strict=True):
        for table in ("submissions", "runs"):
            sql(f"UPDATE {table} SET created_at = now() - interval '{hours} hours' WHERE id = $1", each)
    for query in EXPIRED:
        sql(query)
    assert [admin.get_submission(each).id for each in ids[:3]] == ids[:3]
    assert not sql("SELECT FROM runs WHERE id = $1", ids[3])
    in_use = "SELECT judging_id FROM runs UNION SELECT judging_id FROM executions"
    assert not sql(f"SELECT FROM judgings WHERE submission_id IS NULL AND id NOT IN ({in_use})")
    assert admin.get_user().name == "admin"
