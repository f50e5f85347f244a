"""Test a run's frozen signatures on a second cohort."""

from __future__ import annotations

import numpy as np
import pandas as pd

from kgcore import Evidence, InputError, Study
from kgcore.stats import benjamini_hochberg, holm

from . import rows
from .baseline import Baseline
from .prespecified import named_signatures
from .settings import ALPHA, Params


def validate(study: Study, params: Params) -> Evidence:
    """A signature replicates if it keeps its direction, at 5% after Holm's correction for all that can be tested."""
    task, discovery = study.task, study.discovery
    assert discovery is not None and discovery.frozen is not None
    named, notes = named_signatures(study)
    signatures = list({each.name: each for each in (*named, *discovery.frozen.signatures)}.values())
    if not signatures or task.outcome is None:
        return Evidence()
    if discovery.info["outcome"] and bool(discovery.info["arms"]) != (task.treatment is not None):
        fix = "Give [outcome] treatment" if task.treatment is None else "Remove [outcome] treatment"
        kind = "treatment interactions" if task.treatment is None else "not treatment interactions"
        raise InputError(f"The run's signatures are {kind}. {fix} in this config too.")

    groups, (covariates, curved) = rows.evaluate(signatures, task), rows.adjustment(task)
    table = rows.identify(signatures).join(rows.describe(task, groups, covariates))
    baseline = Baseline.of(task, groups)
    table["z"] = baseline.score(groups)
    before = discovery.biomarkers.drop_duplicates("signature").set_index("signature").reindex(table["signature"])
    table[[f"discovery_{name}" for name in rows.RATIO]] = before[rows.RATIO].to_numpy(float)
    table["discovery_significant"] = before["significant"].eq(True).to_numpy()
    table["found_by"] = before["found_by"].astype(object).where(before["found_by"].notna(), "config").to_numpy()

    p = rows.unsearched_p(table, params.fewest(task))
    evaluable = ~np.isnan(p)
    reversed_ = np.log(table["effect"]) * np.log(table["discovery_effect"]) < 0
    p[evaluable & reversed_] = 1
    table = table.assign(p_adjusted=np.minimum(study.subgroups * holm(p), 1), q=benjamini_hochberg(p))
    judged = evaluable & table["discovery_effect"].notna()
    table["replicated"] = (table["p_adjusted"] <= ALPHA).astype("boolean").where(judged)
    table["stability"] = rows.stability(study, params, baseline, groups, np.full(len(table), np.nan))["stability"]
    table.loc[~evaluable, ["z", "stability"]] = np.nan
    rows.flag(table, ~evaluable, "not evaluable")
    rows.flag(table, reversed_, "opposite direction")
    rows.check_hazards(task, table, groups, covariates)

    features = pd.unique(np.concatenate([each.parts.features for each in signatures]))
    absent = features[np.isnan(task.matrix(features)).all(axis=0)]
    if not evaluable.all():
        why = f"it lacks {', '.join(absent[:10])}" if len(absent) else "all its patients fall on one side"
        notes.append(f"{(~evaluable).sum()} of {len(table)} signatures are not evaluable in this cohort: {why}.")
    if not table["discovery_significant"].any() and not table["found_by"].str.startswith("config").any():
        notes.append(f"The run had no significant signature, so its {len(table)} best leads were tested.")
    counts = {"tested": evaluable.sum(), "not_evaluable": (~evaluable).sum(), "replicated": table["replicated"].sum()}
    metrics = {"search": {name: int(count) for name, count in counts.items()}}
    return Evidence(metrics=metrics, biomarkers=table, signatures=tuple(named), notes=(*notes, *curved))
