"""Steps, a weighting, a rule and a decision, composed."""

from evidframe.pipeline.pipeline import FusionPipeline, UseWeights
from evidframe.pipeline.result import FusionResult

__all__ = ["FusionPipeline", "FusionResult", "UseWeights"]
