"""How a pipeline runs its steps: alone, or side by side under --parallel."""

from collections.abc import Iterable
from typing import Any, Optional

from .releases import finished, protect_provenance, runs_in_parallel

PARALLEL_PARTITIONS = 4


class Steps:
    """Make one before a pipeline's first step."""

    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        protect_provenance(ctx)

    def run(self, action: str, *inputs: Any, plugin: str = "clawback", **named: Any) -> Any:
        """The finished output of an action, or a list if it has several."""
        outputs = [*map(finished, self.ctx.get_action(plugin, action)(*inputs, **named))]
        return outputs if len(outputs) > 1 else outputs[0]

    def each(self, action: str, variations: Iterable[dict], *inputs: Any, **named: Any) -> list:
        step = self.ctx.get_action("clawback", action)
        started = [step(*inputs, **named, **variation) for variation in variations]
        return [finished(output) for (output,) in started]

    def partitions(self, asked: Optional[int]) -> int:
        return asked or (PARALLEL_PARTITIONS if runs_in_parallel(self.ctx) else 1)

    def in_parts(
        self, action: str, partitions: Optional[int], /, *inputs: Any, **named: Any
    ) -> list:
        """Run an action on each partition of the variants."""
        count = self.partitions(partitions)
        parts = ({"partition": part + 1, "num_partitions": count} for part in range(count))
        return self.each(action, parts, *inputs, **named)
