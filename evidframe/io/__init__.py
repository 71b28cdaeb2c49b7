"""Everything that reads or writes files."""

from evidframe.io.dataframes import from_dataframe, to_dataframe
from evidframe.io.datasets import Dataset, NewRows, read_dataset, read_new_rows
from evidframe.io.documents import from_json, load, save, to_json
from evidframe.io.output import check_output, write_atomically
from evidframe.io.source_table import RepairedSource, SourceTable
from evidframe.io.sources import read_sources

__all__ = [
    "Dataset",
    "NewRows",
    "RepairedSource",
    "SourceTable",
    "check_output",
    "from_dataframe",
    "from_json",
    "load",
    "read_dataset",
    "read_new_rows",
    "read_sources",
    "save",
    "to_dataframe",
    "to_json",
    "write_atomically",
]
