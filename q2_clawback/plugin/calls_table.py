"""Saves a table of calls as q2-types would, but faster."""

import pandas as pd
from q2_types.feature_data import TSVTaxonomyFormat

from ..tsv import cells_of, write_tsv
from .registration import plugin


class ClawbackCalls(pd.DataFrame):
    """A plain DataFrame to Python callers."""


@plugin.register_transformer
def _save_calls(table: ClawbackCalls) -> TSVTaxonomyFormat:
    result, ids = TSVTaxonomyFormat(), [*map(str, table.index.tolist())]
    columns = [ids, *(cells_of(column) for _, column in table.items())]
    write_tsv(str(result), [table.index.name, *table], columns)
    return result
