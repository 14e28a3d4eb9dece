"""Lets `qiime tools import` read the tables of MetaPhlAn, Kraken and Bracken.

A transformer is not told which semantic type is wanted, so counts have formats of their own.
Format names are shared by all plugins, hence the prefix.
"""

from typing import Any

from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import TextFileFormat, ValidationError

from ..counts import Counts
from .views import biom_file


class _ProfileFormat(TextFileFormat):
    has_counts = False

    def read(self) -> Counts:
        from ..profiles.reading import read_profiles

        return read_profiles(self.path, counts=self.has_counts)[0]

    def _validate_(self, level: str) -> None:
        try:
            self.read()
        except ValueError as error:
            raise ValidationError(str(error)) from error


class ClawbackMetaPhlAnFormat(_ProfileFormat):
    """A MetaPhlAn 2, 3 or 4 profile, single or merged, as FeatureTable[RelativeFrequency]."""


class ClawbackMetaPhlAnCountsFormat(_ProfileFormat):
    """The read counts of MetaPhlAn's -t rel_ab_w_read_stats, as FeatureTable[Frequency]."""

    has_counts = True


class ClawbackBrackenFormat(_ProfileFormat):
    """A Bracken table or Kraken report, single or combined, as FeatureTable[RelativeFrequency]."""


class ClawbackBrackenCountsFormat(_ProfileFormat):
    """The read counts of a Bracken table or a Kraken report, as FeatureTable[Frequency]."""

    has_counts = True


def register_formats(plugin: Any) -> None:
    for profile_format in _ProfileFormat.__subclasses__():

        def to_biom(file: _ProfileFormat) -> BIOMV210Format:
            return biom_file(file.read().to_biom())

        # The framework takes the source format from the annotation.
        to_biom.__annotations__["file"] = profile_format
        plugin.register_formats(profile_format)
        plugin.register_transformer(to_biom)
