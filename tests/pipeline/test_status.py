import shutil

import pandas as pd

import reference

LOG = reference.SHARED_LOG
LAST_DAY = ["--from", "2026-03-03", "--to", "2026-03-03"]


def states(project, *days):
    return [day["state"] for day in project.run("status", *days).summary["days"]]


def test_each_state(copy):
    one_click_more = LOG.assign(click=LOG.click | ((LOG.ts.dt.day == 2) & (LOG.user == "u1")))
    broken = LOG[LOG.ts.dt.day == 1].assign(ts=pd.Timestamp("2026-03-04"), item=None).astype({"item": "string"})
    copy.write_days(one_click_more.sample(frac=1, random_state=0)).write_days(broken)
    assert copy.attempt("run", "--from", "2026-03-04", "--to", "2026-03-04").code == 3
    days = copy.run("status", "--from", "2026-03-01", "--to", "2026-03-05").summary["days"]
    assert [day["state"] for day in days] == ["built", "stale", "built", "failed", "missing"]
    first = LOG[LOG.ts.dt.day == 1]
    assert (days[0]["log_rows"], days[0]["training_rows"]) == (len(first), len(reference.impressions(first)))


def test_a_new_setting_cannot_mix_with_the_old_unless_forced(finished, copy):
    copy.configure(reference.COLUMNS, {"date_partition": "dt"}, position={"method": "none"})
    refused = copy.attempt("run", *LAST_DAY)
    assert refused.code == 3
    assert "Rebuild 2026-03-01 to 2026-03-02" in refused.error
    assert copy.version("training_set") == finished.version("training_set")
    copy.run("training-set", *LAST_DAY, "--force")
    assert states(copy) == ["stale", "stale", "built"]


def test_a_new_keep_column_extends_the_tables_although_old_logs_are_gone(copy):
    shutil.rmtree(copy.folder / "logs" / "dt=2026-03-01")
    outcome = copy.configure(reference.COLUMNS, {"date_partition": "dt", "keep": ["price"]}).run("run", *LAST_DAY)
    assert "2 other days" in outcome.job("training-set")["details"]["notes"][0]
    rows = copy.table("training_set")
    assert (rows.price.notna() == (rows.event_date.dt.day == 3)).all()


def test_a_table_of_a_later_format_is_refused(spark, copy):
    path = str(copy.warehouse / "impressions")
    rows = spark.read.format("delta").load(path)
    assert rows.schema["event_date"].metadata == {"trueup.format_version": 1}
    later = rows.withMetadata("event_date", {"trueup.format_version": 2})
    later.write.format("delta").mode("overwrite").option("overwriteSchema", "true").save(path)
    assert "format version 2. Upgrade trueup" in copy.attempt().error
