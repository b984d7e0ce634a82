"""Picks the records that one report describes."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self

Record = dict[str, Any]


@dataclass(frozen=True)
class History:
    """`records` are newest first, and `built` is that of the training set."""

    records: list[Record]
    built: Record

    @classmethod
    def of(cls, records: list[Record], first_day: date | None) -> Self | None:
        ordered = sorted(records, key=lambda record: (record["last_day"] or date.min, record["started_at"]))[::-1]
        built = next((each for each in ordered if (each["job"], each["status"]) == ("training-set", "succeeded")), None)
        return cls(ordered, built) if built and built["last_day"] >= (first_day or date.min) else None

    def of_fit(self, job: str) -> Record | None:
        """The job's record for the fit that labelled the training set."""
        return next((each for each in self.succeeded(job) if each["fit_id"] == self.built["fit_id"]), None)

    def latest(self, job: str) -> Record | None:
        """Under any settings, since naming a judge for `evaluate` may change them."""
        return next((each for each in self.records if (each["job"], each["status"]) == (job, "succeeded")), None)

    def succeeded(self, job: str) -> list[Record]:
        """Only those made with the training set's settings."""
        wanted = job, "succeeded", self.built["config_fingerprint"]
        return [each for each in self.records if (each["job"], each["status"], each["config_fingerprint"]) == wanted]

    def why_absent(self, job: str) -> str:
        last = next((each for each in self.records if each["job"] == job and each["status"] == "skipped"), None)
        return f"Not corrected, since {last['message']}." if last else f"`trueup {job}` has not run for this fit."

    @property
    def ingest(self) -> Record | None:
        return next((each for each in self.succeeded("ingest") if each["last_day"] <= self.built["last_day"]), None)

    @property
    def jobs(self) -> list[Record]:
        fits = map(self.of_fit, ["propensity", "duration", "frequency", "interests", "calibrate"])
        return [record for record in (self.ingest, *fits, self.built) if record]

    @property
    def later_failures(self) -> list[Record]:
        failed = (each for each in self.records if each["status"] in ("refused", "failed"))
        later = [each for each in failed if each["started_at"] > self.built["started_at"]]
        return [each for each in later if not self._was_made_good(each)]

    def _was_made_good(self, failure: Record) -> bool:
        return any(each["started_at"] > failure["started_at"] for each in self.succeeded(failure["job"]))
