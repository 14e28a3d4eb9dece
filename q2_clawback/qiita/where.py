"""Conditions in redbiom's `where` language.

redbiom's operators make each comparison. The query is walked here and not by its `whereeval`,
which calls `eval`, finds no number in a list, and cannot join the metadata of a sample to that of
its preparations.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import Any, Callable

import pandas as pd
from redbiom import where_expr

from ..messages import few
from .metadata import Metadata, suggest_values

LONGEST_QUERY = 20_000
EQUALITIES = (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)
MEMBERSHIPS = (ast.In, ast.NotIn)
GRAMMAR = (
    "Compare keys with numbers or quoted text by ==, !=, <, <=, >, >=, in or not in, and join "
    "comparisons with 'and' or 'or', as in: host_taxid == 10090 and sex in ('male', 'female'). "
    "A key can have only letters, digits and underscores."
)


class _Key(str):
    """A metadata key in a query, as opposed to quoted text."""


class Where:
    """A query whose grammar has been checked, before anything is asked of the server."""

    def __init__(self, query: str) -> None:
        self.query = query
        if len(query) > LONGEST_QUERY:
            raise ValueError(
                f"`where` has {len(query):,} characters, and the limit is {LONGEST_QUERY:,}. "
                "Give long lists of values as metadata_value."
            )
        # redbiom's own command wants the word in front.
        self._source = re.sub(r"^where\s+", "", query.strip()).replace("\n", " ")
        try:
            self._condition = self._parse(ast.parse(self._source, mode="eval").body)
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
            cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
            raise ValueError(f"Cannot read `where` {few([query])}: {cause}. {GRAMMAR}") from None

    def evaluate(
        self, metadata: Metadata, resolve: Callable[[Iterable[str]], set[str]]
    ) -> set[str]:
        """The preparations that pass, given a function from metadata ids to preparations."""

        def passing(condition: tuple) -> set[str]:
            operator, parts = condition
            if isinstance(operator, ast.And):
                return set.intersection(*map(passing, parts))
            if isinstance(operator, ast.Or):
                return set.union(*map(passing, parts))
            return resolve(_compare(metadata, operator, *parts))

        return passing(self._condition)

    def _parse(self, node: ast.expr) -> tuple:
        """An operator and its parts: conditions for `and` and `or`, otherwise two operands."""
        if isinstance(node, ast.BoolOp):
            return node.op, [self._parse(part) for part in node.values]
        if not isinstance(node, ast.Compare):
            raise self._fault(node, "is not a comparison")
        operands = [self._operand(part) for part in (node.left, *node.comparators)]
        comparisons = []
        for operator, left, right in zip(node.ops, operands, operands[1:]):
            if not isinstance(left, _Key):
                if not isinstance(right, _Key):
                    raise self._fault(node, "has no key, which is a name without quotes")
                if isinstance(operator, EQUALITIES + MEMBERSHIPS):
                    left, right = right, left
            if isinstance(operator, MEMBERSHIPS):
                if isinstance(right, _Key):
                    raise self._fault(node, "needs quoted text or numbers after 'in'")
                right = right if isinstance(right, tuple) else (right,)
            elif isinstance(left, tuple) or isinstance(right, tuple):
                raise self._fault(node, "needs 'in' or 'not in' for its list")
            elif None in (left, right) and not isinstance(operator, (ast.NotEq, ast.IsNot)):
                raise self._fault(node, "is never true, as missing values are not stored")
            comparisons.append((operator, (left, right)))
        return ast.And(), comparisons

    def _operand(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return None if node.id == "none" else _Key(node.id)
        if isinstance(node, (ast.Tuple, ast.List)):
            return tuple(map(self._literal, node.elts))
        if isinstance(node, ast.Constant) and node.value is None:
            return None
        return self._literal(node)

    def _literal(self, node: ast.expr) -> str | float:
        try:
            value = ast.literal_eval(node)
        except (ValueError, TypeError):
            value = None
        if type(value) not in (str, int, float):
            raise self._fault(node, "is not a number or quoted text")
        return value if isinstance(value, str) else float(value)

    def _fault(self, node: ast.expr, problem: str) -> SyntaxError:
        return SyntaxError(f"{few([ast.get_source_segment(self._source, node)])} {problem}")


def _compare(metadata: Metadata, operator: ast.cmpop, left: Any, right: Any) -> Iterable[str]:
    """The ids for which one comparison holds. An id without the key passes none."""
    advice = " If it is meant as a value in `where`, put it in quotes."
    first, second = (
        pd.Series(metadata.column(side, advice), dtype=object) if isinstance(side, _Key) else side
        for side in (left, right)
    )
    if isinstance(operator, MEMBERSHIPS):
        _check_text_occurs(left, first, right)
        numbers = [value for value in right if isinstance(value, float)]
        listed = first.isin(right) | pd.to_numeric(first, errors="coerce").isin(numbers)
        return first.index[listed if isinstance(operator, ast.In) else ~listed]
    if isinstance(operator, EQUALITIES):
        _check_text_occurs(left, first, [right])
    return getattr(where_expr, type(operator).__name__)()(first, second).index


def _check_text_occurs(key: str, column: pd.Series, values: Iterable[object]) -> None:
    """Refuse a slip such as `sex != 'Mael'`, which would quietly exclude nothing."""
    counts = column.value_counts()
    unknown = [value for value in values if type(value) is str and value not in counts.index]
    if unknown:
        raise ValueError(
            f"`where` compares {key} with {few(unknown)}, which no sample has."
            f"{suggest_values(unknown, counts.to_dict())}\n"
            "In `where`, text must be spelled exactly, in the same case."
        )
