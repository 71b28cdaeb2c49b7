"""Rules that are made of other rules."""

from evidframe_methods.combinators.grouped import Grouped
from evidframe_methods.combinators.normalized import Normalized
from evidframe_methods.combinators.switch import Switch

__all__ = ["Grouped", "Normalized", "Switch"]
