"""Steps before fusion."""

from evidframe_methods.steps.contextual_discount import ContextualDiscount
from evidframe_methods.steps.discount import Discount
from evidframe_methods.steps.learned_discount import LearnedDiscount
from evidframe_methods.steps.reframe import Reframe
from evidframe_methods.steps.summarize import Summarize

__all__ = ["ContextualDiscount", "Discount", "LearnedDiscount", "Reframe", "Summarize"]
