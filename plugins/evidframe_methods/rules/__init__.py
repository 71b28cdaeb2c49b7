"""Combination rules."""

from evidframe_methods.rules.averaging import Averaging
from evidframe_methods.rules.cautious import Bold, Cautious
from evidframe_methods.rules.dempster import CECR, Dempster
from evidframe_methods.rules.dsm import DSmClassic, DSmHybrid
from evidframe_methods.rules.dubois_prade import DuboisPrade
from evidframe_methods.rules.evidential_reasoning import EvidentialReasoning
from evidframe_methods.rules.florea import Florea
from evidframe_methods.rules.lns import LNS
from evidframe_methods.rules.mean import Mean
from evidframe_methods.rules.open_world import GCECR, GCR, MGCR, combine_amplitudes
from evidframe_methods.rules.pcr import PCR5, PCR6
from evidframe_methods.rules.pcr_plus import PCR5Plus, PCR6Plus
from evidframe_methods.rules.redistribution import CWAC, Inagaki, Unified, Yager
from evidframe_methods.rules.sampled import SampledDempster
from evidframe_methods.rules.sequential import Sequential
from evidframe_methods.rules.smets import Conjunctive, Disjunctive
from evidframe_methods.rules.weighted_product import Mahler, WeightedProduct, Zhang

__all__ = [
    "CECR",
    "CWAC",
    "GCECR",
    "GCR",
    "LNS",
    "MGCR",
    "PCR5",
    "PCR6",
    "Averaging",
    "Bold",
    "Cautious",
    "Conjunctive",
    "DSmClassic",
    "DSmHybrid",
    "Dempster",
    "Disjunctive",
    "DuboisPrade",
    "EvidentialReasoning",
    "Florea",
    "Inagaki",
    "Mahler",
    "Mean",
    "PCR5Plus",
    "PCR6Plus",
    "SampledDempster",
    "Sequential",
    "Unified",
    "WeightedProduct",
    "Yager",
    "Zhang",
    "combine_amplitudes",
]
