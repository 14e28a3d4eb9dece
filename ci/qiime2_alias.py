"""Stands in for the `qiime2` package of 2026 releases, which aliases `rachis`."""

import importlib
import importlib.abc
import importlib.util
import sys

import rachis


class RachisAlias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name, path=None, target=None):
        if name.startswith("qiime2."):
            return importlib.util.spec_from_loader(name, self)
        return None

    def exec_module(self, module):
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("qiime2", "rachis", 1))


sys.meta_path.insert(0, RachisAlias())
sys.modules[__name__] = rachis
