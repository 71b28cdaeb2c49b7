"""The bundled methods, for import by class. Each is also in the registry by name."""

from evidframe_methods.combinators import *
from evidframe_methods.decisions import *
from evidframe_methods.generators import *
from evidframe_methods.mappings import *
from evidframe_methods.measures import *
from evidframe_methods.pipelines import *
from evidframe_methods.rules import *
from evidframe_methods.steps import *
from evidframe_methods.supports import *
from evidframe_methods.transforms import *
from evidframe_methods.weightings import *
