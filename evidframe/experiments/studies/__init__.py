"""Studies of combination rules on mass functions. One call gives a table and a plot."""

from evidframe.experiments.studies.designs import as_sources_arrive, monte_carlo, sweep
from evidframe.experiments.studies.study import Study

__all__ = ["Study", "as_sources_arrive", "monte_carlo", "sweep"]
