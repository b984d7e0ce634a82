"""What a model server needs, on NumPy alone."""

from trueup.serving.bundle import SERVING_POSITION, Bundle
from trueup.serving.calibration import Calibrator
from trueup.serving.reranking import rerank

__all__ = ["SERVING_POSITION", "Bundle", "Calibrator", "rerank"]
