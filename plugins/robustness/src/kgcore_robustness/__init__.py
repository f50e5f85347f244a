"""Resamplers, stability and metaclustering."""

from kgcore import Spec, hookimpl


@hookimpl
def kgcore_resamplers() -> list[Spec]:
    return [
        Spec("patient-bootstrap", "Draw patients with replacement", f"{__name__}.bootstrap", default_for="bootstrap"),
        Spec("outcome-permutation", "Shuffle the outcomes", f"{__name__}.permutation", default_for="permutation"),
        Spec("cross-validation", "Folds of whole patients", f"{__name__}.cross_validation", default_for="folds"),
    ]
