"""Runs jobs in one Spark application, in the graph's order, and records how each ended."""

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import repeat

from trueup.config import Config
from trueup.days import DayRange
from trueup.errors import Refusal, TrueupError, UnreadableFile, UsageError
from trueup.graph import JOBS, stages
from trueup.lake.failures import naming_unreadable_input
from trueup.steps import duration, frequency, interests, propensity, training_set
from trueup.steps.context import Job, JobRecord, Run
from trueup.steps.ingest import ingest
from trueup.steps.ingest_plan import plan_ingest
from trueup.steps.maintain import maintain
from trueup.steps.runs import record_run
from trueup.steps.window import Published, Window

_BODIES: dict[str, Callable[[Job, Window], None]] = {
    "propensity": propensity.run,
    "duration": duration.run,
    "frequency": frequency.run,
    "training-set": training_set.run,
    "interests": interests.run,
}
_SKIP_REASONS: dict[str, Callable[[Config], str | None]] = {
    "propensity": propensity.skip_reason,
    "duration": duration.skip_reason,
    "interests": interests.skip_reason,
}


def run_jobs(run: Run, names: Collection[str]) -> None:
    """Raises the first job's error, after the jobs beside it have ended and all are recorded."""
    with _recording(run), _preloading(run, names):
        for window in _ingested_windows(run, redo_range="ingest" in names):
            for stage in stages(set(names) - {"ingest"}):
                jobs = [_start(run, JobRecord(name, window.day_range, window.fit_id)) for name in stage]
                with ThreadPoolExecutor() as pool:
                    list(pool.map(_run_job, jobs, repeat(window)))
            run.release()


def run_alone(run: Run, name: str, body: Callable[[Job, Window], None]) -> None:
    """A job outside the graph, which works on the range's impressions."""
    with _recording(run):
        (window,) = _ingested_windows(run, redo_range=False)
        job = _start(run, JobRecord(name, window.day_range, window.fit_id))
        job.record.input_versions["impressions"] = window.impressions.version
        with _recorded(job), naming_unreadable_input():
            body(job, window)


def run_maintenance(run: Run) -> None:
    with _recording(run), _recorded(job := _start(run, JobRecord("maintain"))):
        maintain(job)


@contextmanager
def _preloading(run: Run, names: Collection[str]) -> Iterator[None]:
    """A run's first steps leave cores idle, in which its jobs' tables can be opened."""
    jobs = [job for job in JOBS.values() if job.name in names and not _skip_reason(job.name, run.config)]
    tables = [table for job in jobs for table in (*job.side_tables, job.table)]
    pool = ThreadPoolExecutor(max_workers=1)
    # The results are dropped: a table may not exist yet, and its job reports any other fault.
    pool.map(run.warehouse.preload, tables)
    try:
        yield
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _recording(run: Run) -> Iterator[None]:
    earlier = len(run.records)
    try:
        yield
    except Exception as error:
        # A mistyped setting is not a run. And whatever broke a job may also break its record, which must not hide it.
        is_setup = isinstance(error, UsageError) and not isinstance(error, UnreadableFile)
        if not (is_setup and [record.job for record in run.records] in (["ingest"], ["maintain"])):
            with suppress(Exception):
                record_run(run, run.records[earlier:])
        raise
    else:
        record_run(run, run.records[earlier:])
    finally:
        run.release()


def _start(run: Run, record: JobRecord) -> Job:
    run.records.append(record)
    return Job(run, record)


def _ingested_windows(run: Run, redo_range: bool) -> list[Window]:
    job = _start(run, JobRecord("ingest"))
    with _recorded(job), naming_unreadable_input():
        published = Published.read(run)
        if plan := plan_ingest(job, published, redo_range):
            ingest(job, plan, published)
            run.release()
            published = Published.read(run)
        assert run.day_range, "planning sets both ends"
        days = [DayRange(day, day) for day in published.stamps if run.rolling and day in run.day_range]
        windows = [Window.of(run, day_range, published) for day_range in days or [run.day_range]]
    job.record.fit_id = windows[-1].fit_id
    if plan is None:
        run.records.remove(job.record)
    return windows


def _skip_reason(name: str, config: Config) -> str | None:
    return _SKIP_REASONS[name](config) if name in _SKIP_REASONS else None


def _run_job(job: Job, window: Window) -> None:
    name = job.record.job
    if reason := _skip_reason(name, job.run.config):
        job.record.status, job.record.message = "skipped", reason
        return
    job.record.input_versions["impressions"] = window.impressions.version
    job.report("started")
    with _recorded(job), naming_unreadable_input():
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
