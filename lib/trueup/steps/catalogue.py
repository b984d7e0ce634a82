"""Opens the item catalogue's durations and genres."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.config import Items
from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE, as_lookup, quoted
from trueup.lake.sources import read_source
from trueup.limits import MAX_GENRES
from trueup.steps.context import Job
from trueup.steps.opening import plain_numbers
from trueup.steps.publish import enforce
from trueup.transforms.catalogue import item_durations, unreadable_durations
from trueup.transforms.expressions import text_types
from trueup.transforms.interests import item_genres


def open_durations(job: Job, items: Items) -> DataFrame:
    source = read_source(job.run.spark, items)
    job.record.input_versions["items"] = source.version
    duration = [str(items.columns.duration_seconds)]
    rows = plain_numbers(source, source.rows, duration, [], items.decimal_mark, "items")
    types = text_types(rows, duration)
    if unreadable := unreadable_durations(rows, items, types).head(1):
        raise UsageError(
            f"In {items.location}, `{items.columns.duration_seconds}` is not a number for this item: "
            f"{str(unreadable[0].asDict())[:400]}\n"
            "Write numbers as 1234.5 and unknown durations as blanks, or map an expression that cleans them."
        )
    durations = job.run.cache(item_durations(rows, items, types))
    listed, agreed = durations.agg(F.count("*"), F.count("duration_seconds")).collect()[0]
    # Spark refuses a query that reads nothing but the malformed lines.
    malformed = rows.agg(F.count(MALFORMED_LINE), F.count(quoted(rows.columns[0]))).collect()[0][0]
    if listed > agreed:
        job.record.notes.append(f"The catalogue gives {listed - agreed:,} items two durations, so theirs is unknown.")
    if malformed:
        job.record.notes.append(f"{malformed:,} malformed lines of the catalogue were not used.")
    return as_lookup(durations, listed)


def open_genres(job: Job) -> DataFrame:
    items = job.run.config.items
    assert items, "genres are mapped"
    source = read_source(job.run.spark, items)
    job.record.input_versions["items"] = source.version
    genres = job.run.cache(item_genres(source.rows, items))
    tags = genres.select(F.posexplode("genres").alias("place", "genre"))
    listed, names = tags.agg(F.count_if(F.col("place") == 0), F.count_distinct("genre")).head(1)[0]
    advice = "Map `items.columns.genres` to an array of broad kinds."
    enforce(job, "user_interests", [Check("genres", names, 1, MAX_GENRES, advice)])
    return as_lookup(genres, listed)
