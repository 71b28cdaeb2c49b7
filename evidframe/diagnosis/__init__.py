"""From named sources to decisions that can be explained: for one case, for many, or over time."""

from evidframe.diagnosis.cases import CaseDiagnoses, diagnose_cases
from evidframe.diagnosis.course import Course, follow
from evidframe.diagnosis.diagnosis import Diagnosis, diagnose
from evidframe.diagnosis.ranking import Ranking

__all__ = [
    "CaseDiagnoses",
    "Course",
    "Diagnosis",
    "Ranking",
    "diagnose",
    "diagnose_cases",
    "follow",
]
