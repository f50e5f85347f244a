"""Outcome models. Each runs on the cohort's own features, or on whatever an earlier step made of them."""

from typing import Any

from kgcore import Spec, hookimpl


def _model(name: str, summary: str, module: str = "", needs: str = "outcome", **keys: Any) -> Spec:
    return Spec(name, summary, f"{__name__}.{module or name}", needs=(needs,), gives=("predictions",), **keys)


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    return [
        _model("ensemble", "The best general predictor: two regressions and a forest, averaged", draws=0),
        _model(
            "cox",
            "Cox regression with an elastic-net penalty",
            needs="survival",
            citation="Simon, Friedman, Hastie and Tibshirani, J Stat Softw 39(5) (2011)",
        ),
        _model(
            "logistic",
            "Logistic regression with an L1 or elastic-net penalty",
            needs="label",
            citation="Friedman, Hastie and Tibshirani, J Stat Softw 33(1) (2010)",
        ),
        _model(
            "forest",
            "A random forest for survival or a label",
            citation="Breiman, Mach Learn 45, 5 (2001); Ishwaran et al., Ann Appl Stat 2, 841 (2008)",
        ),
        _model("svm", "A support vector machine", citation="Cortes and Vapnik, Mach Learn 20, 273 (1995)", draws=0),
        _model(
            "xgboost",
            "Gradient-boosted trees",
            "boosting",
            citation="Chen and Guestrin, KDD (2016)",
            params=f"{__name__}.boosting_params:Params",
            requires=("xgboost",),
            extra="xgboost",
            draws=0,
        ),
        _model(
            "mlp",
            "A multilayer perceptron on the event or label: the baseline of the PRESSnet paper",
            citation="Pedregosa et al., J Mach Learn Res 12, 2825 (2011)",
            draws=0,
        ),
    ]
