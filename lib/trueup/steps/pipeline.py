"""Runs jobs in one Spark application, in the graph's order, and records how each ended."""

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from trueup.config import Config
from trueup.errors import Refusal, TrueupError, UsageError
from trueup.graph import stages
from trueup.lake.sources import naming_unreadable_files
from trueup.steps import duration, frequency, propensity, training_set
from trueup.steps.context import Job, JobRecord, Run
from trueup.steps.ingest import ingest
from trueup.steps.ingest_plan import plan_ingest
from trueup.steps.runs import record_run
from trueup.steps.window import Published, Window

_BODIES: dict[str, Callable[[Job, Window], None]] = {
    "propensity": propensity.run,
    "duration": duration.run,
    "frequency": frequency.run,
    "training-set": training_set.run,
}
_SKIP_REASONS: dict[str, Callable[[Config], str | None]] = {
    "propensity": propensity.skip_reason,
    "duration": duration.skip_reason,
}


def run_jobs(run: Run, names: Collection[str]) -> None:
    """Raises the first job's error, after the jobs beside it have ended and all are recorded."""
    try:
        window = _ingested_window(run, redo_range="ingest" in names)
        for stage in stages(set(names) - {"ingest"}):
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda job: _run_job(job, window), [_start(run, name) for name in stage]))
    except Exception as error:
        # A mistyped setting is not a run. And whatever broke a job may also break its record, which must not hide it.
        if not (isinstance(error, UsageError) and len(run.records) == 1 and run.records[0].job == "ingest"):
            with suppress(Exception):
                record_run(run)
        raise
    else:
        record_run(run)
    finally:
        run.release()


def _start(run: Run, name: str) -> Job:
    run.records.append(JobRecord(name))
    return Job(run, run.records[-1])


def _ingested_window(run: Run, redo_range: bool) -> Window:
    job = _start(run, "ingest")
    with _recorded(job), naming_unreadable_files():
        published = Published.read(run)
        if plan := plan_ingest(job, published, redo_range):
            ingest(job, plan, published)
            run.release()
            published = Published.read(run)
        assert run.day_range, "planning sets both ends"
        window = Window.of(run, run.day_range, published)
    if plan is None:
        run.records.remove(job.record)
    run.fit_id = window.fit_id
    return window


def _run_job(job: Job, window: Window) -> None:
    name = job.record.job
    if name in _SKIP_REASONS and (reason := _SKIP_REASONS[name](job.run.config)):
        job.record.status, job.record.message = "skipped", reason
        return
    job.record.input_versions["impressions"] = window.impressions.version
    job.report("started")
    with _recorded(job):
        _BODIES[name](job, window)
    job.report("done")


@contextmanager
def _recorded(job: Job) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except Exception as error:
        job.record.status = "refused" if isinstance(error, Refusal) else "failed"
        job.record.message = str(error) if isinstance(error, TrueupError) else f"{type(error).__name__}: {error}"[:2000]
        raise
    finally:
        job.record.seconds = round(time.monotonic() - started, 2)
