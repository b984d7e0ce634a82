import pytest

from trueup.config import load_config
from trueup.errors import UsageError

MINIMAL = "warehouse: w\nlogs:\n  path: logs\n  columns: {timestamp: ts, item_id: item, clicked: true}\n"


def load(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "trueup.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(folder / "trueup.yaml")


def test_paths_start_from_the_files_folder(tmp_path):
    config = load(tmp_path, MINIMAL)
    assert (config.warehouse, config.logs.path) == (str(tmp_path / "w"), str(tmp_path / "logs"))
    assert load(tmp_path, MINIMAL.replace("path: logs", "path: s3a://b/logs")).logs.path == "s3a://b/logs"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    assert load(tmp_path, MINIMAL.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, MINIMAL)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MINIMAL + "window_day: 3", "Did you mean `window_days`"),
        (MINIMAL.replace("item_id", "itemid"), "logs.columns: unknown key `itemid`. Did you mean `item_id`"),
        (MINIMAL.replace(", clicked: true", ""), "map `clicked`, `watch_seconds` or both"),
        (MINIMAL + "  table: db.logs", "only one of them"),
        (MINIMAL + "  keep: [gain]", "a column that trueup writes"),
        (MINIMAL + "  keep: [a]\n  labels: [A]", "listed twice"),
        (MINIMAL + "timezone: Paris", "not a time zone"),
        (MINIMAL + "position: {method: given}", "go together"),
        (MINIMAL + "position: {method: harvest}", "needs `logs.columns.position`"),
        (MINIMAL + "position: {max_ipw: .nan}", "position.max_ipw"),
        (MINIMAL + "warehouse: again", "not valid YAML"),
        (MINIMAL.replace("warehouse: w", "warehouse: logs/w"), "inside logs.path"),
        ("", "logs: this key is required"),
        (MINIMAL + "catalog: recs", "`warehouse` or `catalog`"),
        (MINIMAL + "maintenance: {keep_days: 7}", "would delete days that fits read"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        load(tmp_path, text)


def test_hashes_follow_only_the_settings_that_affect_rows(tmp_path):
    base = load(tmp_path, MINIMAL)
    moved = load(tmp_path / "elsewhere", MINIMAL + "spark: {spark.driver.memory: 1g}\nduration: {buckets: 30}")
    assert moved.row_hash == base.row_hash
    capped = load(tmp_path, MINIMAL + "position: {max_ipw: 5}")
    assert capped.row_hash != base.row_hash
    assert capped.ingest_hash == base.ingest_hash
    assert load(tmp_path, MINIMAL + "timezone: Asia/Tokyo").ingest_hash != base.ingest_hash
