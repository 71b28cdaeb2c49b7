"""A typed, extensible framework for Dempster-Shafer evidence theory.

The named methods are in `evidframe.methods`, and the tools for fast formulas in
`evidframe.primitives`.
"""

from evidframe.errors import EvidframeError, TotalConflictError
from evidframe.lookup.discovery import hookimpl
from evidframe.lookup.registry import registry
from evidframe.pipeline import FusionPipeline, FusionResult
from evidframe.roles.conflict import conflict, weight_of_conflict
from evidframe.roles.decision import DecisionRule, ScoringDecision
from evidframe.roles.features import TrainingData
from evidframe.roles.generator import BPAGenerator, FittedGenerator, SourceModel
from evidframe.roles.kinds import Kind, Shared
from evidframe.roles.learning import LabelledSources
from evidframe.roles.limits import Limits
from evidframe.roles.measure import Measure, PairwiseMeasure, ProbabilityTransform, SingleMeasure
from evidframe.roles.method import Method, Property
from evidframe.roles.rule import CombinationRule, Shortcut
from evidframe.roles.selection import PerSource, Selection, per_source
from evidframe.roles.simple import (
    SimpleDecision,
    SimpleMeasure,
    SimplePairwiseMeasure,
    SimpleRule,
    SimpleStep,
    SimpleTransform,
    SimpleWeighting,
    focal_products,
)
from evidframe.roles.simple_generators import SimpleGenerator, SimpleMapping, SimpleSupport
from evidframe.roles.sources import Sources
from evidframe.roles.step import Step
from evidframe.roles.supports import SupportMapping, SupportModel
from evidframe.roles.weighting import Weighting
from evidframe.streams import Tracker, TrackerState
from evidframe.values.decision import Decision, Outcome
from evidframe.values.dsm import DSmFrame, Proposition
from evidframe.values.frames import FocalSet, Frame, Hypothesis, Label, ShaferFrame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import ComplexMass, OpenComplexMass, OpenMass, RealMass
from evidframe.values.products import Cell, ProductFrame
from evidframe.values.refinements import Refinement
from evidframe.values.validation import Masses

__version__ = "0.2.0"

__all__ = [
    "BPAGenerator",
    "Cell",
    "CombinationRule",
    "ComplexMass",
    "DSmFrame",
    "Decision",
    "DecisionRule",
    "EvidframeError",
    "FittedGenerator",
    "FocalSet",
    "Frame",
    "FusionPipeline",
    "FusionResult",
    "Hypothesis",
    "Kind",
    "Label",
    "LabelledSources",
    "Limits",
    "MassFunction",
    "Masses",
    "Measure",
    "Method",
    "OpenComplexMass",
    "OpenMass",
    "Outcome",
    "PairwiseMeasure",
    "PerSource",
    "ProbabilityTransform",
    "ProductFrame",
    "Property",
    "Proposition",
    "RealMass",
    "Refinement",
    "ScoringDecision",
    "Selection",
    "ShaferFrame",
    "Shared",
    "Shortcut",
    "SimpleDecision",
    "SimpleGenerator",
    "SimpleMapping",
    "SimpleMeasure",
    "SimplePairwiseMeasure",
    "SimpleRule",
    "SimpleStep",
    "SimpleSupport",
    "SimpleTransform",
    "SimpleWeighting",
    "SingleMeasure",
    "SourceModel",
    "Sources",
    "Step",
    "SupportMapping",
    "SupportModel",
    "TotalConflictError",
    "Tracker",
    "TrackerState",
    "TrainingData",
    "Weighting",
    "conflict",
    "focal_products",
    "hookimpl",
    "per_source",
    "registry",
    "weight_of_conflict",
]
