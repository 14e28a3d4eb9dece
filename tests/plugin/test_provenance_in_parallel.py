import gc

import pytest
import qiime2

from q2_clawback.plugin.releases import protect_provenance


@pytest.mark.skipif(not qiime2.__version__.startswith("2024.5"), reason="a fault of 2024.5")
@pytest.mark.parametrize("protected", [False, True])
def test_a_workers_copy_of_the_context_leaves_the_provenance_alone(protected):
    import dill
    from qiime2.core.path import ProvenancePath

    ctx, provenance = qiime2.sdk.Context(parallel=True), ProvenancePath()
    with ctx as scope:
        scope.add_reference(provenance)
        if protected:
            protect_provenance(ctx)
        dill.loads(dill.dumps(ctx))
        gc.collect()
        assert provenance.exists() == protected
