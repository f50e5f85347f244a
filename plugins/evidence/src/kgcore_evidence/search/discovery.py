"""Test every single marker, the proposed pairs and the config's own signatures, with one 5% between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kgcore import Evidence, Floats, Ints, Signature, Study, Task
from kgcore.stats import benjamini_hochberg, holm

from . import rows
from .baseline import Baseline
from .family import carriers, one_side
from .null import Null, permute
from .prespecified import named_signatures
from .proposals import Proposals, held_out
from .settings import ALPHA, Params
from .space import Space, beats_part

MOST_RIVALS = 50
MOST_FROZEN, LEADS = 1000, 10
POWER = 0.8


@dataclass(frozen=True, eq=False)
class Listed:
    """Rows of `biomarkers.csv`, with their samples × rows groups."""

    table: pd.DataFrame
    groups: Floats


@dataclass(frozen=True, eq=False)
class Search:
    study: Study
    space: Space
    proposals: Proposals
    nulls: dict[str, Null]
    covariates: Floats | None

    def describe(self, names: pd.DataFrame, groups: Floats, family: str) -> pd.DataFrame:
        table = names.join(rows.describe(self.study.task, groups, self.covariates))
        return table.assign(z=self.space.baseline.score(groups), family=family, p_adjusted=np.nan, q=np.nan)


def run(study: Study, params: Params) -> Evidence:
    task = study.task
    named, notes = named_signatures(study)
    if task.outcome is None or task.markers is None or not (len(task.markers) or named):
        return Evidence(signatures=tuple(named), notes=tuple(notes))
    proposals = Proposals.of(study, task.markers)
    space = Space.of(task, params, bool(proposals.pairs))
    # Pairs keep their share even if none is proposed: a plugin may have looked at them before proposing none.
    shares = study.subgroups * (2 if len(space.singles) > 1 else 1) * (2 if named else 1)
    covariates, curved = rows.adjustment(task)
    search = Search(study, space, proposals, permute(study, space, shares), covariates)

    parts = [_singles(search)]
    if proposals.pairs:
        parts.append(_pairs(search, parts[0]))
    if proposals.others:
        parts.append(_others(search))
    if named:
        parts.append(_named(search, named))
    table = pd.concat([part.table for part in parts if len(part.table)], ignore_index=True)
    groups = np.hstack([part.groups for part in parts])
    bars = table["family"].map({name: null.threshold(ALPHA) for name, null in search.nulls.items()})
    table = table.join(rows.stability(study, params, space.baseline, groups, bars.to_numpy(float)))
    table.loc[table["p_nominal"].isna(), ["stability", "stability_adjusted"]] = np.nan
    rows.check_hazards(task, table, groups, covariates)
    table = _each_once(table, search, named)

    known = {each.name: each for found in (*proposals.others.values(), named) for each in found}
    frozen = [
        known.get(row.signature) or space.markers.signature(*filter(pd.notna, (row.part_1, row.part_2)))
        for row in _to_freeze(table).itertuples()
    ]
    null = [pd.DataFrame({"family": name, "statistic": each.maxima}) for name, each in search.nulls.items()]
    return Evidence(
        metrics={"search": _metrics(search, len(named))},
        biomarkers=table,
        tables={"null": pd.concat(null, ignore_index=True)},
        signatures=tuple(frozen),
        notes=(*notes, *curved, *_notes(search, table)),
    )


def _singles(search: Search) -> Listed:
    """Of two complements, the mutated one, or else the one that does worse or gains more from the treatment."""
    task, markers, null = search.study.task, search.space.markers, search.nulls["single"]
    shown = one_side(markers)
    groups = carriers(markers.take(shown), task)
    table = search.describe(pd.DataFrame(index=range(len(shown))), groups, "single")
    more_events = (search.space.baseline.outcome.kind == "survival") == (task.treatment is None)
    binary = np.isin(markers.features[shown], [column.name for column in task.columns if column.kind == "binary"])
    turn = (table["effect"] < 1 if more_events else table["effect"] > 1) & ~binary & (markers.complement[shown] >= 0)
    shown, groups = np.where(turn, markers.complement[shown], shown), np.where(turn, 1 - groups, groups)
    table = table.mask(turn, _other_side(table), axis=0)

    proposed = search.proposals.singles
    found_by = [proposed.get(j, set()) | proposed.get(markers.complement[j], set()) for j in shown]
    names, features = markers.names[shown].astype(object), markers.features[shown].astype(object)
    table = table.assign(signature=names, features=features, part_1=names, part_2=None, found_by=_joined(found_by))
    tested = (rows.smaller_side(table) >= search.space.fewest).to_numpy()
    z = table["z"].to_numpy()
    table["p_adjusted"] = np.where(tested, np.maximum(null.p(z), table["p_nominal"].fillna(1)), np.nan)
    table["q"] = np.where(tested, null.q(z), np.nan)
    rows.flag(table, ~tested, "too few patients")
    rows.flag(table, np.isin(features, search.study.cut_on_outcome()), "cut-off chosen on the outcome")
    return Listed(table, groups)


def _other_side(table: pd.DataFrame) -> pd.DataFrame:
    swaps = {"n": "n_other", "events": "events_other", "effect_low": "effect_high"}
    swaps |= {f"effect_inside{limit}": f"effect_outside{limit}" for limit in ("", "_low", "_high")}
    turned = table.rename(columns=swaps | {other: one for one, other in swaps.items()})[table.columns]
    return turned.assign(z=-table["z"], **{name: 1 / turned[name] for name in rows.RATIO})


def _pairs(search: Search, singles: Listed) -> Listed:
    task, space = search.study.task, search.space
    proposed = sorted(search.proposals.pairs, key=lambda parts: space.markers.names[list(parts)].tolist())
    parts = np.array(proposed, int).reshape(-1, 2)
    first, second = (carriers(space.markers.take(side), task) for side in parts.T)
    groups = first * second
    table = search.describe(rows.identify([Signature(space.markers.take(each)) for each in parts]), groups, "pair")
    table["found_by"] = _joined([search.proposals.pairs[each] for each in proposed])
    partners = space.partners()[parts]
    tested = (rows.smaller_side(table) >= space.fewest).to_numpy() & partners.all(axis=1)
    small = np.isin(space.markers.features[parts], space.markers.features[space.singles.marker[:, 0]], invert=True)
    unscreened = (len(space.singles) > space.most_paired) & ~small.any(axis=1) & ~partners.all(axis=1)
    rows.flag(table, unscreened, "outside the screened set")
    rows.flag(table, ~tested & ~unscreened, "too few patients")
    if not tested.any():
        return Listed(table, groups)

    null, z = search.nulls["pair"], table["z"].to_numpy()
    trio = (groups, first + 0 * second, second + 0 * first)  # a part counts only where both are measured
    alone, beats = _beyond_parts(search, space.baseline, trio, partners)
    p = np.maximum(np.maximum(alone, beats), table["p_nominal"].fillna(1))
    rows.flag(table, tested & (alone <= ALPHA) & (beats > ALPHA), "no better than a part")
    rivals = singles.table[singles.table["p_adjusted"] <= ALPHA]
    for row in rivals["z"].abs().nlargest(MOST_RIVALS).index:
        outside = (space.markers.features[parts] != rivals.at[row, "features"]).all(axis=1)
        if (open_ := tested & (p <= ALPHA) & outside & (np.abs(z) < abs(rivals.at[row, "z"]))).any():
            baseline = space.baseline.within(singles.groups[:, row])
            again = _beyond_parts(search, baseline, tuple(each[:, open_] for each in trio), partners[open_])
            p[open_] = np.maximum(p[open_], np.maximum(*again))
            rows.flag(table, open_ & (p > ALPHA), f"explained by {rivals.at[row, 'signature']}")
    table["p_adjusted"] = np.where(tested, p, np.nan)
    table["q"] = np.where(tested, np.maximum(null.q(z), beats), np.nan)
    table["p_beats_parts"] = np.where(tested, beats, np.nan)
    return Listed(table, groups)


def _beyond_parts(
    search: Search, baseline: Baseline, trio: tuple[Floats, ...], partners: Ints
) -> tuple[Floats, Floats]:
    """The pairs' search-wide p-values, and those for beating both their parts."""
    pair, *parts = (baseline.score(each) for each in trio)
    tries = partners.T * search.study.subgroups
    return search.nulls["pair"].p(pair), beats_part(pair**2, np.square(parts), tries).max(axis=0)


def _others(search: Search) -> Listed:
    """Proposals outside the family are described, and never significant."""
    study, by_name = search.study, dict[str, Signature]()
    found_by: dict[str, set[str]] = {}
    p: dict[str, float] = {}
    for name, proposed in search.proposals.others.items():
        for signature in proposed:
            by_name.setdefault(signature.name, signature)
            found_by.setdefault(signature.name, set()).add(name)
        if study.supervised(name):
            p = held_out(study, name, search.space.baseline, proposed) | p
    groups = rows.evaluate(list(by_name.values()), study.task)
    table = search.describe(rows.identify(list(by_name.values())), groups, "other")
    table = table.assign(found_by=_joined(list(found_by.values())), p_held_out=table["signature"].map(p).astype(float))
    rows.flag(table, np.ones(len(table), bool), "outside the tested family")
    return Listed(table, groups)


def _named(search: Search, named: list[Signature]) -> Listed:
    """They have half of the 5%, or all of it if there is nothing to search."""
    groups = rows.evaluate(named, search.study.task)
    table = search.describe(rows.identify(named), groups, "pre-specified")
    p, shares = rows.unsearched_p(table, search.space.fewest), search.study.subgroups * (1 + bool(search.space.singles))
    rows.flag(table, np.isnan(p), "not evaluable")
    return Listed(
        table.assign(p_adjusted=np.minimum(shares * holm(p), 1), q=benjamini_hochberg(p), found_by="config"), groups
    )


def _joined(found_by: list[set[str]]) -> list[str]:
    return ["|".join(sorted(names)) or "search" for names in found_by]


def _each_once(table: pd.DataFrame, search: Search, named: list[Signature]) -> pd.DataFrame:
    """A pre-specified signature that the search also lists keeps one row, with the better p-value."""
    markers = search.space.markers
    for signature in named:
        own = table.index[table["signature"].eq(signature.name)][-1]
        names = [signature.name]
        if signature.name in markers.index and (other := markers.complement[markers.index.get_loc(names[0])]) >= 0:
            names.append(markers.names[other])
        twins = table[table["signature"].isin(names) & table["family"].ne("pre-specified")]
        if (twins["features"] == table.at[own, "features"]).all():
            table.at[own, "p_adjusted"] = table.loc[[own, *twins.index], "p_adjusted"].min()
            table.at[own, "found_by"] = "|".join(["config", *twins["found_by"]]).removesuffix("|search")
            table = table.drop(twins.index)
    return table.drop_duplicates("signature", ignore_index=True)


def _to_freeze(table: pd.DataFrame) -> pd.DataFrame:
    """The findings and the pre-specified signatures; failing both, the leads that a second cohort might confirm."""
    table = table.sort_values(["p_adjusted", "p_nominal", "signature"])
    named = table["family"].eq("pre-specified")
    kept = pd.concat([table[named], table[~named & (table["p_adjusted"] <= ALPHA)].head(MOST_FROZEN)])
    echo = table.reindex(columns=["p_beats_parts"])["p_beats_parts"] > ALPHA
    return kept if len(kept) else table[table["q"].notna() & ~echo].head(LEADS)


def _metrics(search: Search, named: int) -> dict[str, Any]:
    space, task = search.space, search.study.task
    thresholds = {f"{name}_threshold": null.threshold(ALPHA) for name, null in search.nulls.items()}
    return {
        "singles": len(space.singles),
        "pairs": len(space.pairs or ()),
        "paired_features": len(space.pairs.marker) if space.pairs else 0,
        "prespecified": named,
        "permutations": search.study.config.robustness.permutations,
        "min_size": space.fewest,
        **thresholds,
        "detectable_effect": _detectable(task, space.baseline.dispersion, thresholds["single_threshold"]),
    }


def _detectable(task: Task, dispersion: float, threshold: float) -> float:
    """The ratio found with 80% power for a marker that halves the cohort (Schoenfeld 1983)."""
    assert task.outcome is not None
    information = task.outcome.event.sum() * dispersion / 4 * (1 if task.treatment is None else task.treatment.var())
    return float(np.exp(min((threshold + ndtri(POWER)) / np.sqrt(max(information, 1e-9)), 700)))


def _notes(search: Search, table: pd.DataFrame) -> Iterator[str]:
    space, null = search.space, search.nulls["single"]
    if np.isnan(null.threshold(ALPHA)):
        yield (
            f"With {len(null.maxima)} permutations no searched marker or pair can be significant. "
            f"Set [robustness] permutations to {round(null.shares / ALPHA) - 1} or more."
        )
    if space.pairs and len(space.singles) > space.most_paired:
        yield (
            f"All {len(space.singles):,} single markers were tested, and the strongest {space.most_paired:,} were "
            "paired. [plugin.search] paired sets that number."
        )
    if (found := int((table["p_adjusted"] <= ALPHA).sum())) > MOST_FROZEN:
        yield f"Of {found:,} significant signatures, the best {MOST_FROZEN:,} are kept for predict and validate."
    if len(uneven := table[table["flag"].str.contains("not proportional")].sort_values("p_nominal")):
        yield (
            f"The hazard ratio changes with time for {len(uneven)} of the findings, such as "
            f"{uneven['signature'].iloc[0]}. Read it as an average over the follow-up."
        )
