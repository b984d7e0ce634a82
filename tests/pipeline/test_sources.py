"""Every way of storing one log gives the same impressions."""

import pandas as pd
import pytest
from deltalake import write_deltalake

import reference
from project import Project
from sources import comparable, read_rows
from trueup.errors import Refusal, UsageError
from trueup.transforms.mapping import RAW, REASONS, REJECTED

LOG = reference.random_log(seed=5, requests=30).reset_index(drop=True).round({"price": 6})
LOG["user"] = LOG.user.str.replace("u", "00")
IN_MICROSECONDS = LOG.assign(ts=LOG.ts.dt.tz_localize("UTC").dt.as_unit("us"))
COLUMNS = reference.COLUMNS | {"watch_seconds": "watched / 2"}


def read(spark, folder, columns=COLUMNS, published=None, **source):
    return read_rows(spark, folder, columns, published, **{"keep": ["price"], **source})


@pytest.fixture(scope="module")
def clean(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    IN_MICROSECONDS.to_parquet(folder / "log.parquet")
    rows = read(spark, folder, path="log.parquet")
    assert (len(rows), rows[REJECTED].sum()) == (len(LOG), 40)
    return comparable(rows)


WRITERS = {
    "nanoseconds.parquet": LOG.to_parquet,
    "log.orc": LOG.to_orc,
    "zoned.orc": IN_MICROSECONDS.assign(ts=IN_MICROSECONDS.ts.dt.tz_convert("Asia/Tokyo")).to_orc,
    "log.csv": lambda path: LOG.to_csv(path, index=False),
    "log.csv.gz": lambda path: LOG.to_csv(path, index=False, na_rep="NULL"),
    "log.tsv": lambda path: LOG.to_csv(path, index=False, sep="\t"),
    "excel.csv": lambda path: LOG.to_csv(path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "iso.jsonl": lambda path: LOG.to_json(path, orient="records", lines=True, date_format="iso"),
    "epoch.json": lambda path: LOG.assign(ts=LOG.ts.dt.as_unit("ms").astype(int)).to_json(
        path, orient="records", lines=True
    ),
    "array.json": lambda path: LOG.to_json(path, orient="records", date_format="iso", indent=2),
    "german.csv": lambda path: LOG.to_csv(path, sep=";", decimal=",", date_format="%d. %b %Y %H:%M:%S"),
    "american.csv": lambda path: LOG.to_csv(path, date_format="%B %d, %Y %I:%M:%S %p", float_format="%.6f"),
    "report.csv": lambda path: path.write_text(
        "Impressions\nExported,2026-03-05\n\n"
        + LOG.rename(columns=lambda name: f" {name.title()} ")
        .assign(note="two\nlines")
        .to_csv(index=False)
        .replace('"\n', '"\n,,,\n\n', 3)
    ),
    "delta": lambda path: write_deltalake(path, IN_MICROSECONDS),
}


@pytest.mark.parametrize("name", WRITERS)
def test_files(spark, tmp_path, clean, name):
    WRITERS[name](tmp_path / name)
    pd.testing.assert_frame_equal(comparable(read(spark, tmp_path, path=name)), clean)


@pytest.mark.parametrize("kind", ["delta", "parquet", "view"])
def test_tables(spark, tmp_path, clean, kind):
    IN_MICROSECONDS.to_parquet(tmp_path / "log.parquet")
    rows = spark.read.parquet(str(tmp_path / "log.parquet"))
    if kind == "view":
        rows.createOrReplaceTempView("log_view")
    else:
        rows.write.format(kind).saveAsTable(f"log_{kind}")
    pd.testing.assert_frame_equal(comparable(read(spark, tmp_path, path=None, table=f"log_{kind}")), clean)


@pytest.mark.parametrize("path", ["logs", "logs/*/*.parquet"])
def test_plain_subfolders_are_read(spark, tmp_path, clean, path):
    for name, part in LOG.groupby("device"):
        (tmp_path / "logs" / name).mkdir(parents=True)
        part.to_parquet(tmp_path / "logs" / name / "part.parquet", index=False)
    pd.testing.assert_frame_equal(comparable(read(spark, tmp_path, path=path)), clean)


@pytest.mark.parametrize(("name", "line"), [("log.csv", "too,few"), ("iso.jsonl", '{"ts": "2026-03')])
def test_a_malformed_line_is_rejected_whole(spark, tmp_path, name, line):
    WRITERS[name](tmp_path / name)
    with (tmp_path / name).open("a") as file:
        file.write(line + "\n")
    rows = read(spark, tmp_path, path=name)
    assert len(rows) == len(LOG) + 1
    assert "the line is malformed" in rows.loc[rows[RAW] == line, REASONS].item()


def test_each_file_may_order_spell_and_separate_its_columns_in_its_own_way(spark, tmp_path, clean):
    (tmp_path / "logs").mkdir()
    LOG[:60].to_csv(tmp_path / "logs" / "a.csv", index=False)
    LOG[60:90][list(LOG)[::-1]].rename(columns=str.upper).to_csv(tmp_path / "logs" / "b [1].csv", index=False)
    LOG[90:].assign(extra=1).to_csv(tmp_path / "logs" / "c.tsv", sep="\t")
    pd.testing.assert_frame_equal(comparable(read(spark, tmp_path)), clean)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: LOG.assign(query="café").to_csv(path, encoding="cp1252"), "is not UTF-8"),
        (lambda path: LOG.to_csv(path, encoding="utf-16"), "is not UTF-8"),
        (lambda path: LOG.assign(ts="03/04/2026 10:00").to_csv(path), "logs.date_order"),
        (lambda path: LOG.assign(watched="1,234", price=1).to_csv(path, sep=";", float_format="%d"), "decimal_mark"),
        (lambda path: path.write_text(LOG.to_csv() + LOG[list(LOG)[::-1]].to_csv()), "two different headers"),
    ],
)
def test_what_is_ambiguous_names_its_setting(spark, tmp_path, write, cause):
    write(tmp_path / "log.csv")
    with pytest.raises(UsageError, match=cause):
        read(spark, tmp_path, path="log.csv")


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-16"])
def test_a_named_encoding(spark, tmp_path, encoding):
    LOG.assign(query="café").to_csv(tmp_path / "log.csv", encoding=encoding, index=False)
    assert read(spark, tmp_path, path="log.csv", options={"encoding": encoding}).context.tolist() == ["café"] * len(LOG)


def test_names_and_values_stay_text(spark, tmp_path):
    names = {"query": 'it\'s "q"', "item": "item.id", "watched": "再生-時間", "price": "a.b`c"}
    values = ["'; DROP TABLE x --", "${spark.app.name}", '\\ "日本", \n語']
    LOG.assign(query=(values * len(LOG))[: len(LOG)]).rename(columns=names).to_csv(tmp_path / "ü 'x'.csv", index=False)
    columns = COLUMNS | {"context": names["query"], "item_id": "item.id", "watch_seconds": "`再生-時間` / 2"}
    rows = read(spark, tmp_path, columns, path="ü 'x'.csv", keep=["a.b`c"])
    assert set(rows.context) == set(values)
    assert (rows["a.b`c"].sum(), rows[REJECTED].sum()) == (pytest.approx(LOG.price.sum()), 40)


def test_an_id_that_lost_digits_is_rejected(spark, tmp_path):
    LOG.assign(user="1.23457E+18").to_csv(tmp_path / "log.csv", index=False)
    assert all("user_id has lost digits, as a float" in each for each in read(spark, tmp_path, path="log.csv")[REASONS])


def test_a_file_beside_partition_folders_is_not_skipped(spark, tmp_path):
    Project(tmp_path).write_days(LOG)
    LOG.to_parquet(tmp_path / "logs" / "late.parquet")
    with pytest.raises(UsageError, match=r"late\.parquet lies beside"):
        read(spark, tmp_path)


def test_a_column_that_the_newest_file_added_is_found(spark, tmp_path):
    is_new = LOG.ts.dt.day == 3
    Project(tmp_path).write_days(LOG[~is_new].drop(columns="price")).write_days(LOG[is_new])
    assert read(spark, tmp_path).price.count() == is_new.sum()


def test_text_is_compared_with_a_number_as_a_number(spark, tmp_path):
    LOG.assign(ratio=["N/A", *["0.5"] * (len(LOG) - 1)]).to_parquet(tmp_path / "log.parquet")
    assert read(spark, tmp_path, COLUMNS | {"clicked": "ratio > 0"}, path="log.parquet").clicked.sum() == len(LOG) - 1


def test_versions_in_a_csv_stay_text(spark, tmp_path):
    LOG.assign(app=["1.1", *["1.10"] * (len(LOG) - 1)]).to_csv(tmp_path / "log.csv", index=False)
    rows = read(spark, tmp_path, path="log.csv", keep=["app"], where="app = '1.10'")
    assert rows.app.tolist() == ["1.10"] * (len(LOG) - 1)


def test_a_kept_column_keeps_its_published_type_where_nothing_is_lost(spark, tmp_path):
    LOG.assign(age=31.0).to_csv(tmp_path / "log.csv", index=False)
    published = {"age": "bigint", "price": "bigint"}
    assert read(spark, tmp_path, published=published, path="log.csv", keep=["age"]).age.dtype == "int64"
    with pytest.raises(Refusal, match="`price` is double in these logs and bigint"):
        read(spark, tmp_path, published=published, path="log.csv")
