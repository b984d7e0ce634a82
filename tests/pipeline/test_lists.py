"""A list in each row gives the same impressions as a row for each item."""

import pandas as pd
import pytest

import reference
from sources import comparable, read_rows
from trueup.errors import UsageError
from trueup.transforms.mapping import REASONS

LOG = reference.random_log(seed=6, requests=30).query("item.notna() and watched >= 0")
LOG = LOG.drop_duplicates(["request", "rank"]).sort_values(["request", "rank"])
LOG = LOG[LOG.groupby("request").item.transform("size") == 4]
COLUMNS = {"timestamp": "ts", "request_id": "request", "item_id": "item", "position": "rank", "clicked": "click"}
LISTS = LOG.groupby(["ts", "request"], as_index=False)[["item", "click", "price"]].agg(list)
BY_INDEX = COLUMNS | {"position": "index"}


def joined(values):
    return "|".join(map(str, values))


@pytest.fixture(scope="module")
def flat(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flat")
    LOG.to_parquet(folder / "log.parquet")
    return comparable(read_rows(spark, folder, COLUMNS, path="log.parquet", keep=["price"]))


def test_parallel_arrays(spark, tmp_path, flat):
    LISTS.to_parquet(tmp_path / "log.parquet")
    rows = read_rows(spark, tmp_path, BY_INDEX, path="log.parquet", explode=["item", "click", "price"], keep=["price"])
    pd.testing.assert_frame_equal(comparable(rows), flat)


def test_delimited_text_and_an_empty_list(spark, tmp_path, flat):
    text = LISTS.assign(**{name: LISTS[name].map(joined) for name in ("item", "click", "price")})
    pd.concat([text, text[:1].assign(item="", click="", price="")]).to_csv(tmp_path / "log.csv", index=False)
    explode = {name: f"split({name}, '[|]')" for name in ("item", "click", "price")}
    rows = read_rows(spark, tmp_path, BY_INDEX, path="log.csv", explode=explode, keep=["price"])
    pd.testing.assert_frame_equal(comparable(rows), flat)


def test_an_array_of_nested_objects(spark, tmp_path, flat):
    def objects(row):
        return [
            {"id": item, "seen": {"click": click}, "price": price} for item, click, price in zip(*row[3:], strict=True)
        ]

    nested = LISTS[["ts", "request"]].assign(page=[{"results": objects(row)} for row in LISTS.itertuples()])
    nested.to_parquet(tmp_path / "log.parquet")
    columns = BY_INDEX | {"item_id": "item.id", "clicked": "item.seen.click"}
    rows = read_rows(spark, tmp_path, columns, path="log.parquet", explode="page.results", keep=["item.price"])
    pd.testing.assert_frame_equal(comparable(rows.rename(columns={"item.price": "price"})), flat)


def test_lists_that_do_not_line_up_are_rejected_whole(spark, tmp_path):
    LISTS[:1].assign(click=[[True]]).to_parquet(tmp_path / "log.parquet")
    rows = read_rows(spark, tmp_path, BY_INDEX, path="log.parquet", explode=["item", "click"])
    assert ["the lists of `explode` differ in length" in reasons for reasons in rows[REASONS]] == [True] * 4


def test_text_that_was_not_split_is_named(spark, tmp_path):
    LISTS.to_parquet(tmp_path / "log.parquet")
    with pytest.raises(UsageError, match=r"write split\(request"):
        read_rows(spark, tmp_path, BY_INDEX, path="log.parquet", explode="request")
