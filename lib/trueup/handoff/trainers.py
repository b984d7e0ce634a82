"""Which rows each trainer reads correctly, and the parameters that go with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trueup.errors import UsageError
from trueup.limits import MAX_POSITION

TARGETS = ["watch-time", "clicks", "duration"]
# The form of the rows for each target, in that order.
FORMS = {
    "lightgbm": ["soft", "poisson", "squared"],
    "xgboost": ["soft", "poisson", "squared"],
    "sklearn": ["two_rows", "two_rows", "squared"],
    "spark-ml": ["two_rows", "two_rows", "squared"],
    "torch": ["soft", "soft", "squared"],
    "two-tower": ["positives"] * 3,
    "lightgbm-rank": ["graded_lists"] * 3,
    "xgboost-rank": ["lists"] * 3,
}
_POINTWISE = {"soft", "poisson", "squared", "two_rows"}

_SPARK_COLUMNS = {"labelCol": "label", "weightCol": "weight"}
_PARAMETERS: dict[tuple[str, str], tuple[str, dict[str, Any]]] = {
    ("lightgbm", "soft"): ("lightgbm.train", {"objective": "cross_entropy"}),
    ("lightgbm", "poisson"): ("lightgbm.train", {"objective": "poisson"}),
    ("lightgbm", "squared"): ("lightgbm.train", {"objective": "regression"}),
    ("xgboost", "soft"): ("xgboost.train", {"objective": "binary:logistic", "eval_metric": "logloss"}),
    ("xgboost", "poisson"): ("xgboost.train", {"objective": "count:poisson"}),
    ("xgboost", "squared"): ("xgboost.train", {"objective": "reg:squarederror"}),
    # Odds far above 1 flatten the loss, and the default tolerances stop short.
    ("sklearn", "two_rows"): ("sklearn.linear_model.LogisticRegression", {"max_iter": 1000, "tol": 1e-7}),
    ("sklearn", "squared"): ("sklearn.linear_model.Ridge", {}),
    ("spark-ml", "two_rows"): ("pyspark.ml.classification.LogisticRegression", {**_SPARK_COLUMNS, "tol": 1e-9}),
    ("spark-ml", "squared"): ("pyspark.ml.regression.LinearRegression", _SPARK_COLUMNS),
    ("torch", "soft"): ("torch.nn.BCEWithLogitsLoss", {"reduction": "none"}),
    ("torch", "squared"): ("torch.nn.MSELoss", {"reduction": "none"}),
    ("two-tower", "positives"): ("torch.nn.CrossEntropyLoss", {"reduction": "none"}),
    # Any rescaling of a list's gradients would undo its weights.
    ("lightgbm-rank", "graded_lists"): (
        "lightgbm.train",
        {"objective": "lambdarank", "lambdarank_norm": False, "lambdarank_truncation_level": MAX_POSITION},
    ),
    ("xgboost-rank", "lists"): (
        "xgboost.train",
        {
            "objective": "rank:ndcg",
            "ndcg_exp_gain": False,
            "lambdarank_pair_method": "topk",
            "lambdarank_num_pair_per_sample": MAX_POSITION,
            "lambdarank_normalization": False,
            "lambdarank_score_normalization": False,
        },
    ),
}


@dataclass(frozen=True)
class Recipe:
    trainer: str
    target: str
    position: str = "ipw"
    negative_rate: float = 1.0

    def __post_init__(self) -> None:
        if self.negative_rate < 1 and self.form not in _POINTWISE:
            raise UsageError(f"No weight can correct sampled negatives for {self.trainer}. Leave out --negative-rate.")
        if self.position == "feature" and self.form == "positives":
            raise UsageError(
                "In-batch negatives have no position, so two-tower takes --position ipw. "
                "For a position tower, export for torch."
            )

    @property
    def form(self) -> str:
        return FORMS[self.trainer][TARGETS.index(self.target)]

    @property
    def has_log_scores(self) -> bool:
        """Whether the exponential of a model's raw score is the target's expected value."""
        return self.form in ("soft", "poisson", "two_rows")

    def features(self, kept: Sequence[str]) -> list[str]:
        added = ["duration_bucket"] * (self.target == "duration") + ["position_feature"] * (self.position == "feature")
        return [*kept, *added]

    def model(self, features: Sequence[str], label_gain: Sequence[float]) -> dict[str, Any]:
        name, parameters = _PARAMETERS[self.trainer, self.form]
        if self.form == "graded_lists":
            parameters = {**parameters, "label_gain": list(label_gain)}
        if self.position == "feature" and name.endswith(".train") and len(features) > 1:
            # Trees that mix the position with other features learn the logged bias again at its serving value.
            last = len(features) - 1
            towers = [list(range(last)), [last]]
            parameters = {**parameters, "interaction_constraints": str(towers) if "xgboost" in name else towers}
        return {"model": name, "parameters": parameters}
