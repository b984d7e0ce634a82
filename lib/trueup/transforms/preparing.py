"""From a caller's own DataFrame to the impressions that the other transforms take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Config, validated
from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE, SOURCE_FILE
from trueup.transforms.duplicates import repeated_slots, split_rows
from trueup.transforms.expressions import text_types
from trueup.transforms.mapping import RAW, REASONS, map_columns, number_expressions

_NAMES_OF_UTC = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", "Etc/Universal", "Universal"}


@dataclass(frozen=True)
class Prepared:
    """`rejected` has `reasons` and `raw`. Rows that are in neither were duplicates."""

    impressions: DataFrame
    rejected: DataFrame


def prepare(
    rows: DataFrame,
    columns: Mapping[str, str],
    keep: Sequence[str] = (),
    timezone: str = "UTC",
    date_order: str | None = None,
) -> Prepared:
    """Maps, validates and deduplicates as `trueup ingest` does. The arguments are those of the configuration."""
    section = {"path": "unused", "columns": columns, "keep": keep, "date_order": date_order}
    logs = validated(Config, {"warehouse": "unused", "logs": section, "timezone": timezone}).logs
    if (zone := rows.sparkSession.conf.get("spark.sql.session.timeZone")) not in _NAMES_OF_UTC:
        raise UsageError(
            f"The session's time zone is {zone}, which would shift the days. "
            "Set spark.sql.session.timeZone to UTC, and pass your zone as `timezone`."
        )
    rows = rows.withColumns({name: F.lit(None).cast("string") for name in (MALFORMED_LINE, SOURCE_FILE)})
    types = text_types(rows, [*number_expressions(logs), logs.columns.timestamp], timed=(logs, "logs"))
    mapped = map_columns(rows, logs, "logs", timezone, types)
    impressions, _, rejected = split_rows(mapped, repeated_slots(mapped))
    return Prepared(impressions, rejected.select(F.col(REASONS).alias("reasons"), F.col(RAW).alias("raw")))
