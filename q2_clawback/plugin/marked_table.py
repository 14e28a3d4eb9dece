"""Saves class weights with their shotgun mark, which q2-types would drop from a `biom.Table`."""

import biom
from q2_types.feature_table import BIOMV210Format

from ..weights.class_weights import ClassWeights
from .registration import plugin
from .views import weights_table


class MarkedTable(biom.Table):
    """A table whose id is saved with it."""

    @classmethod
    def of(cls, weights: ClassWeights) -> "MarkedTable":
        table = weights_table(weights)
        return cls(
            table.matrix_data, table.ids("observation"), table.ids(), table_id=table.table_id
        )


@plugin.register_transformer
def _to_file(table: MarkedTable) -> BIOMV210Format:
    result = BIOMV210Format()
    with result.open() as hdf5:
        table.to_hdf5(hdf5, generated_by="q2-clawback")
    return result
