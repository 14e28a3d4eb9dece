"""Every public action has a usage example, and every example runs."""

import pytest
from qiime2.sdk import PluginManager
from qiime2.sdk.usage import ExecutionUsage

ACTIONS = PluginManager().plugins["clawback"].actions


@pytest.mark.parametrize("action", [name for name in ACTIONS if not name.startswith("_")])
def test_examples_run(action, example_host, made_up_hmp):
    assert ACTIONS[action].examples
    for example in ACTIONS[action].examples.values():
        use = ExecutionUsage()
        example(use)
        results = [variable.value for variable in use.render().values()]
        made = {str(result.type) for result in results if hasattr(result, "uuid")}
        assert made >= {str(o.qiime_type) for o in ACTIONS[action].signature.outputs.values()}


def test_the_steps_of_pipelines_are_hidden_from_the_help(qiime):
    listed = qiime("clawback", "--help").stdout
    steps = [name[1:].replace("_", "-") for name in ACTIONS if name.startswith("_")]
    assert {"weigh-taxa", "score-fold"} <= set(steps)
    assert "count-taxa" in listed
    assert [step for step in steps if step in listed] == ["count-taxa"]  # Also a public action.
