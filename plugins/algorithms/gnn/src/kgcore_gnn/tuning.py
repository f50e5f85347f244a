"""Bayesian tuning with Optuna's tree-structured Parzen estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .params import GAT, GCN


def tune(params: GCN, loss: Callable[[GCN], float], rng: np.random.Generator) -> dict[str, Any]:
    """The values with the lowest loss, for the parameters that the user has not set. The defaults are tried first."""
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    fixed = params.model_fields_set
    heads = [count for count in (1, 2, 4) if "width" not in fixed or params.width % count == 0]
    ranges = {
        "layers": IntDistribution(2, 4),
        "width": IntDistribution(16, 64, step=16),
        "learning_rate": FloatDistribution(0.0005, 0.02, log=True),
        "sparsity": FloatDistribution(0, 0.95),
        **({"heads": CategoricalDistribution(heads)} if isinstance(params, GAT) else {}),
    }
    free = {name: values for name, values in ranges.items() if name not in fixed}
    if not free:
        return {}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(
            seed=int(rng.integers(2**32)), n_startup_trials=min(10, params.trials // 2)
        )
        study = optuna.create_study(sampler=sampler)
        study.enqueue_trial({name: getattr(params, name) for name in free})
        for _ in range(params.trials):
            trial = study.ask(free)
            study.tell(trial, loss(params.model_copy(update=trial.params)))
        return dict(study.best_params)
    finally:
        optuna.logging.set_verbosity(verbosity)
