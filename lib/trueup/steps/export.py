"""The `export` job: files for one trainer, and the serving bundle."""

import json
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.checks.exports import export_checks, measure_parts, unlabelled_check
from trueup.config import Config
from trueup.errors import UsageError
from trueup.frames import quoted
from trueup.handoff.bundle import describe_durations
from trueup.handoff.split import PARTS
from trueup.handoff.trainers import Recipe
from trueup.lake import outputs
from trueup.serving.bundle import BUNDLE_VERSION
from trueup.steps import duration
from trueup.steps.context import Job
from trueup.steps.holdout import Holdout, hold_out
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.duration import buckets_of
from trueup.transforms.propensity import with_top_slot_as_serving_value
from trueup.transforms.ranked_lists import LIST_LENGTH, in_list_order, label_gains, list_rows
from trueup.transforms.splitting import PART
from trueup.transforms.trainer_rows import VALUE, pointwise_rows, sample_negatives, target_value

_MARKER = "_trueup_export"
_IDS = ["request_id", "user_id", "item_id", "context", "segment"]
_TRAINABLE = (T.NumericType, T.BooleanType, T.StringType)
_RETRIEVAL_COLUMNS = ["item_probability", "log_q", "candidate_sampling_probability"]


def check_request(config: Config, recipe: Recipe, out: str) -> None:
    """What can be refused before Spark starts."""
    needs = {"watch-time": "watch_seconds", "clicks": "clicked"}.get(recipe.target)
    lacking = (needs not in config.mapped and f"`{needs}` is not mapped") if needs else duration.skip_reason(config)
    if lacking:
        raise UsageError(f"--target {recipe.target} cannot be exported, since {lacking}.")
    if recipe.position == "feature" and "position" not in config.mapped:
        raise UsageError("--position feature needs `logs.columns.position`.")
    if recipe.form.endswith("lists") and not config.mapped & {"request_id", "user_id"}:
        raise UsageError(f"{recipe.trainer} learns from lists, so it needs `request_id` or `user_id`.")
    for name in config.logs.carried:
        if name.lower() in ("label", "weight", "qid", *_RETRIEVAL_COLUMNS) and name in config.logs.keep:
            raise UsageError(f"The export has a column `{name}` of its own. Take that name out of `logs.keep`.")
    if (found := outputs.entries(out)) and _MARKER not in found:
        raise UsageError(f"{out} holds files that no export wrote. Name a new or empty folder.")


def export(
    job: Job, window: Window, recipe: Recipe, out: str, validation_days: int | None, test_days: int | None
) -> None:
    config = job.run.config
    held = hold_out(job, window, validation_days, test_days, with_ipw=recipe.position == "ipw")
    rows, is_ranked = _trainer_rows(job, held, recipe), recipe.form.endswith("lists")
    job.report("checking")
    figures = measure_parts(rows, F.col(PART), F.col(LIST_LENGTH) if is_ranked else F.lit(1))
    enforce(job, "export", export_checks(figures, PARTS, is_soft=recipe.form == "soft"))

    ids = ["timestamp", *(name for name in _IDS if name in config.mapped)]
    features = recipe.features(config.logs.keep)
    extras = ["qid"] * is_ranked + _RETRIEVAL_COLUMNS * (recipe.form == "positives")
    extras += ["duration_seconds"] * (recipe.target == "duration")
    files = rows.select(PART, *ids, *(_trainable(rows, name) for name in features), *extras, "label", "weight")
    counts = {part: figures[number]["rows"] for number, part in enumerate(PARTS)}
    job.record.rows_written = sum(counts.values())
    job.record.details |= {"out": out, **vars(recipe), "rows": counts}
    description = {
        **vars(recipe),
        **recipe.model(
            features,
            label_gains(int(max(each["largest label"] for each in figures.values())) * (recipe.form == "graded_lists")),
        ),
        "features": features,
        "categorical": [name for name in features if _is_categorical(files, name)],
        "ids": ids,
        "days": job.record.details["days"],
        "rows": counts,
        "fit_id": job.record.fit_id,
    }
    if not config.logs.keep:
        job.record.notes.append("`logs.keep` names no features, so a model has only the ids to learn from.")
    if odd := [name for name in features if not isinstance(files.schema[name].dataType, _TRAINABLE)]:
        job.record.notes.append(f"These are not numbers, flags or text, so encode them to train: {', '.join(odd)}.")
    job.report(f"writing {job.record.rows_written:,} rows")
    _write(job, out, files, held, recipe, description)


def _trainer_rows(job: Job, held: Holdout, recipe: Recipe) -> DataFrame:
    rows = held.rows.withColumn(VALUE, target_value(recipe.target))
    has_label = F.col(VALUE).isNotNull() & F.col("ipw").isNotNull()
    lacking = rows.groupBy(F.col(PART) > 0).agg(F.count_if(~has_label), F.count("*")).collect()
    enforce(job, "export", [unlabelled_check(max(unlabelled / count for _, unlabelled, count in lacking))])
    if left_out := sum(unlabelled for _, unlabelled, _ in lacking):
        job.record.notes.append(f"{left_out:,} rows are left out, since the fit cannot label them.")
    rows = rows.where(has_label)
    if recipe.position == "feature":
        rows = with_top_slot_as_serving_value(rows, rows.where(F.col(PART) == 0).agg(F.min("position")).head(1)[0][0])
    if recipe.form.endswith("lists"):
        return list_rows(rows.drop("weight", "qid"), recipe.form == "graded_lists", job.run.cache)
    rows = pointwise_rows(rows, recipe.form)
    if recipe.form == "positives":
        # Keras-RS and TensorFlow Recommenders clip probabilities at 1e-6, and a common factor cancels.
        highest = held.fit.frequencies.agg(F.max("item_probability")).head(1)[0][0]
        rows = rows.withColumn("candidate_sampling_probability", F.col("item_probability") / highest)
    return sample_negatives(rows, recipe.negative_rate, F.col(PART) == 0) if recipe.negative_rate < 1 else rows


def _trainable(rows: DataFrame, name: str) -> Column:
    """pandas reads decimals as objects, which trainers refuse."""
    column = F.col(quoted(name))
    return column.cast("double").alias(name) if isinstance(rows.schema[name].dataType, T.DecimalType) else column


def _is_categorical(rows: DataFrame, name: str) -> bool:
    return name in ("duration_bucket", "position_feature") or isinstance(rows.schema[name].dataType, T.StringType)


def _write(job: Job, out: str, files: DataFrame, held: Holdout, recipe: Recipe, description: dict[str, Any]) -> None:
    """The two JSON files go first and come back last, so that no reader takes a broken export for a whole one."""
    outputs.write_text(f"{out}/{_MARKER}", "")
    for name in ("trainer.json", "bundle/fit.json"):
        outputs.delete_file(f"{out}/{name}")
    for number, part in enumerate(PARTS):
        rows = files.where(F.col(PART) == number).drop(PART)
        (in_list_order(rows) if "qid" in rows.columns else rows).write.parquet(f"{out}/{part}", mode="overwrite")
    config, frequencies, buckets = job.run.config, held.fit.frequencies, held.fit.buckets
    frequencies.select("item_id", "log_q").write.json(f"{out}/bundle/items", mode="overwrite", compression="none")
    bundle = {
        "format_version": BUNDLE_VERSION,
        **{name: description[name] for name in ("trainer", "target", "fit_id")},
        "has_log_scores": recipe.has_log_scores,
        "duration": None
        if buckets is None
        else describe_durations(buckets_of(buckets), config.duration, "clicked" in config.mapped),
        "items": frequencies.count(),
        "unseen_log_q": held.unseen_log_q,
    }
    outputs.write_text(f"{out}/bundle/fit.json", json.dumps(bundle))
    outputs.write_text(f"{out}/trainer.json", json.dumps(description, indent=2) + "\n")
