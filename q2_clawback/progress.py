"""How lower layers report progress without printing."""

from typing import Callable

# Called with the name of a step, how much of it is done, and its total.
Progress = Callable[[str, int, int], None]


def silent(step: str, done: int, total: int) -> None:
    """Ignore progress, so that no code has to ask whether anyone is watching."""
