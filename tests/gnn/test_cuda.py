import numpy as np
import pytest
import torch

import kgcore
from kgcore import Step
from kgcore.testing import simulate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
BUILDERS = [
    Step(use="patient-feature", supervised=False),
    Step(use="similarity"),
    Step(use="expression-clusters", cut=8),
]


@pytest.mark.filterwarnings("error:.*deterministic")
@pytest.mark.parametrize("outcome", ["survival", "label"])
@pytest.mark.parametrize("model", ["gcn", "gat", "gatv2"])
@pytest.mark.parametrize("builder", BUILDERS, ids=lambda step: step.use)
@pytest.mark.parametrize("backend", ["torch", "pyg"])
def test_a_gpu_repeats_itself_exactly_and_agrees_with_the_cpu(backend, builder, model, outcome):
    task = simulate(400, 15, 2, outcome=outcome, effect=lambda x: 1.5 * (x[:, 0] - x[:, 1]), events=0.5)
    steps = (Step(use=model, backend=backend, device=each) for each in ("auto", "cuda", "cpu"))
    first, again, cpu = (kgcore.fit([builder, step], task) for step in steps)
    assert first.result.metrics["device"] == "cuda"
    assert first.result.predictions.equals(again.result.predictions)
    assert first.result.scores.equals(again.result.scores)
    placed = [fit.model.apply(task).predictions for fit in (first, cpu)]
    assert np.corrcoef(placed)[0, 1] > 0.99
