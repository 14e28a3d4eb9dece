"""The entry point. Importing a module of actions registers them."""

from .plugin import (  # noqa: F401
    assigning,
    blending,
    classifying,
    cross_validation,
    habitats,
    pipelines,
    profiles,
    qiita,
    reports,
    taxon_counts,
    transferring,
    trimming,
    weighing,
)
from .plugin.registration import plugin

__all__ = ["plugin"]
