"""The cells of the heat map: in every group, the share with each marker that sets some group apart."""

import pandas as pd

from kgcore import Study

from .baseline import largest

MOST_MARKERS = 24


def group_shares(study: Study) -> pd.DataFrame:
    """The groups take turns to name their most enriched marker of a feature not yet shown."""
    found = [each.tables["group_features"] for each in study.evidence.values() if "group_features" in each.tables]
    markers, rows = study.task.markers, []
    if not found or markers is None:
        return pd.DataFrame()
    for plugin, enriched in found[-1].reindex(columns=["plugin", "group", "marker"]).groupby("plugin"):
        if plugin not in study.results or (given := study.results[str(plugin)].groups) is None:
            continue
        groups = given.to_numpy()
        shown = largest(groups)
        enriched = enriched[enriched["group"].isin(shown + 1) & enriched["marker"].isin(markers.index)]
        enriched = enriched.assign(
            turn=enriched.groupby("group").cumcount(), at=markers.index.get_indexer(enriched["marker"])
        )
        enriched = enriched.assign(feature=markers.features[enriched["at"]]).sort_values(["turn", "group"])
        chosen = enriched.drop_duplicates("feature").head(MOST_MARKERS).sort_values(["group", "turn"])
        present, measured = markers.take(chosen["at"].to_numpy()).evaluate(study.task)
        for group in shown:
            counts = (cells[groups == group].sum(axis=0) for cells in (present, measured))
            rows += [(plugin, group + 1, *row) for row in zip(chosen["marker"], *counts, strict=True)]
    return pd.DataFrame(rows, columns=["plugin", "group", "marker", "n", "measured"])
