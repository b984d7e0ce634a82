"""Files in which a careless reader would lose rows without a word."""

import json

import pytest

from sources import read_rows
from trueup.errors import UsageError
from trueup.transforms.mapping import REJECTED

COLUMNS = {"timestamp": "ts", "item_id": "item", "clicked": "click"}
DAY = "2026-03-02"


@pytest.fixture
def read(spark, tmp_path):
    def written_and_read(name, text, columns=None, **source):
        (tmp_path / name).write_text(text)
        return read_rows(spark, tmp_path, COLUMNS | (columns or {}), path=name, **source)

    return written_and_read


def test_stray_quotes_are_refused_and_the_advice_works(read):
    items = ["a", '"red shoes', "b", "c", 'tv 55"', "d"]
    text = "ts\titem\tclick\n" + "".join(f"{DAY}\t{item}\t1\n" for item in items)
    with pytest.raises(UsageError, match="runs over several rows"):
        read("log.tsv", text)
    assert read("log.tsv", text, options={"quote": "", "multiLine": False}).item_id.tolist() == items


def test_quotes_escaped_as_spark_writes_them(spark, tmp_path):
    items = ['tv 55" oled', "x", '"red", shoes', 'tv 65"', "C:\\"]
    rows = spark.createDataFrame([(DAY, item, 1) for item in items], ["ts", "item", "click"])
    rows.coalesce(1).write.csv(str(tmp_path / "logs"), header=True)
    assert read_rows(spark, tmp_path, COLUMNS).item_id.tolist() == items


def test_prose_with_commas_and_a_line_break_is_one_value(read):
    assert len(read("log.csv", f'ts,item,click\n{DAY},"Funny, warm\nand short, too",1\n{DAY},b,0\n')) == 2


def test_a_title_takes_no_rows_with_it(read):
    assert len(read("log.csv", f"{DAY}\nts,item,click\n{DAY},a,1\n{DAY},b,0\n")) == 2


def test_an_array_on_each_line(read):
    line = json.dumps([{"ts": DAY, "item": "a", "click": 1}] * 2)
    assert len(read("log.jsonl", f"{line}\n" * 3)) == 6


def test_decimal_commas_beside_a_longer_name_that_is_compared_with_text(spark, tmp_path):
    (tmp_path / "log.csv").write_text(f"ts;item;has_secs;secs\n{DAY};a;y;1,5\n{DAY};b;y;20,25\n")
    columns = {"timestamp": "ts", "item_id": "item", "watch_seconds": "if(has_secs = 'y', secs, 0)"}
    assert read_rows(spark, tmp_path, columns, path="log.csv").watch_seconds.tolist() == [1.5, 20.25]


def test_where_sees_numbers_and_refuses_dates_as_text(read):
    text = "ts;item;click;score\n13/03/2026;a;1;0,9\n13/03/2026;b;1;1\n25/02/2026;c;1;0,1\n"
    assert read("log.csv", text, where="score > 0.5 and item != 'x'").item_id.tolist() == ["a", "b"]
    with pytest.raises(UsageError, match="as text"):
        read("log.csv", text, where="ts >= '2026-03-01'")


def test_lists_are_trimmed_and_their_ids_stay_text(read):
    columns = {"clicked": "array_contains(split(clicks, ','), item)"}
    rows = read("log.csv", f"ts;items;clicks\n{DAY};101, 102;102\n", columns, explode="split(items, ',')")
    assert dict(zip(rows.item_id, rows.clicked, strict=True)) == {"101": False, "102": True}
    among_numbers = {"clicked": "array_contains(array(1, 2), click)"}
    assert read("log.csv", f"ts,item,click\n{DAY},a,2\n", among_numbers).clicked.all()


def test_a_broken_list_is_rejected(read):
    text = f"ts;items;click\n{DAY};[1, 2];1\n{DAY};[1, 2;1\n{DAY};;1\n"
    assert read("log.csv", text, explode="from_json(items, 'array<string>')")[REJECTED].tolist() == [False, False, True]


def test_a_query_taken_for_a_request_is_refused(project):
    (project.folder / "log.csv").write_text(
        "ts,query,user,item,click\n" + "".join(f"{DAY},q,u{n},a,1\n" for n in range(4))
    )
    outcome = project.configure(COLUMNS | {"request_id": "query", "user_id": "user"}, {"path": "log.csv"}).attempt()
    assert (outcome.code, "map it as `context`" in outcome.error) == (3, True)
