"""Fusion over time: a running belief, and a watch on the sources that feed it."""

from evidframe.streams.state import TrackerState
from evidframe.streams.tracker import Tracker

__all__ = ["Tracker", "TrackerState"]
