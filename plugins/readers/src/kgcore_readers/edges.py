"""An edge list: plain, SIF, STRING's or Hetionet's; or gene sets as a table."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from kgcore import Graph, InputError, Settings
from kgcore.reading import Prior, Source, as_numbers, find_column, fold, matching

from .files import ending
from .genes import named_genes, untyped_node
from .gmt import membership
from .grid import Grid, grid_of

END = r"(gene|protein|node|entrez|symbol|interactor|official|preferred|vertex|ensembl|uniprot|item)[a-z_.]*"
FIRST = re.compile(rf"source(_\w+)?|from|src|head|subject|tf|regulator|[aux]|{END}(1|a)(_\w+)?")
SECOND = re.compile(rf"target(_\w+)?|to|dst|tail|object|[bvy]|{END}(2|b)(_\w+)?")
WEIGHTS = ("weight", "combined_score", "score", "confidence")
RELATIONS = ("metaedge", "relation", "interaction", "type", "edge_type", "predicate")
MEMBERS = ("coding_genes", "genes", "gene_symbol", "gene", "symbol")
SETS = ("gs_name", "pathway", "gene_set", "set", "term", "name")


def accepts(source: Source[Prior]) -> bool:
    return True


def run(source: Source[Prior], params: Settings) -> Graph:
    prior, grid = source.settings, grid_of(source)
    given = {"source": prior.source, "target": prior.target, "weight": prior.weight}
    named = {
        option: find_column(name, grid.columns, f"{grid.name}, {option}") for option, name in given.items() if name
    }
    if not named and (members := grid.find(*MEMBERS)) and (sets := grid.find(*SETS)):
        pairs = pd.DataFrame({"gene": grid.text(members).str.split(r"\s*[|,;]\s*"), "set": grid.text(sets)})
        return membership(pairs[_kept(grid, prior)].explode("gene").dropna(), source)
    first = named.get("source") or next((name for name in grid.columns if FIRST.fullmatch(fold(name))), None)
    second = named.get("target") or next(
        (name for name in grid.columns if SECOND.fullmatch(fold(name)) and name != first), None
    )
    weight, relation = named.get("weight") or grid.find(*WEIGHTS), grid.find(*RELATIONS)
    if first is None or second is None:
        grid, (first, second, weight, relation) = _by_position(grid, source, weight, relation)
    edges = pd.DataFrame(
        {
            "a": grid.text(first),
            "b": grid.text(second),
            "type": grid.text(relation).fillna("edge") if relation else "edge",
        }
    )
    edges["weight"] = as_numbers(grid.frame([weight])[weight]) if weight else 1.0
    edges = edges[_kept(grid, prior)].dropna(subset=["a", "b"])
    for row in edges[~(edges["weight"] >= 0)].head(1).itertuples():
        raise InputError(f"{grid.name}: the {weight} of {row.a} to {row.b} is not a number of 0 or more.")
    if edges.empty:
        raise InputError(f"{grid.name} holds no edges{' that pass `keep`' * bool(prior.keep)}.")
    if weight and fold(weight) == "combined_score" and edges["weight"].max() > 1:
        edges["weight"] /= 1000  # STRING's downloads give confidence in thousandths
    return _graph(edges, source)


def _kept(grid: Grid, prior: Prior) -> np.ndarray:
    kept = np.ones(len(grid), bool)
    for name, wanted in prior.keep.items():
        column = find_column(name, grid.columns, f"{grid.name}, keep")
        kept &= matching(grid.frame([column])[column], wanted)
    return kept


def _by_position(
    grid: Grid, source: Source[Prior], weight: str | None, relation: str | None
) -> tuple[Grid, tuple[str, str, str | None, str | None]]:
    """With no telling header: two ends, then perhaps a weight; in SIF, the relation lies between the ends."""
    cells = {cell for name in list(grid.columns)[:3] for cell in grid.text(name)}
    worded = all(re.fullmatch(r"[A-Z]?[a-z]{3}[A-Za-z_ ]*", name) and name not in cells for name in grid.columns)
    if not (worded or weight or relation or source.settings.keep):
        grid = grid_of(source, headed=False)
    names = [name for name in grid.columns if name not in (weight, relation)]
    if len(names) == 3 and ending(source.settings.path) == ".sif":
        return grid, (names[0], names[2], weight, names[1])
    if len(names) == 3 and not weight and np.isfinite(as_numbers(grid.frame(names[2:])[names[2]])).all():
        return grid, (names[0], names[1], names[2], relation)
    if len(names) != 2:
        raise InputError(
            f'{grid.name}: say which columns hold the two ends of each edge: source = "...", target = "...".'
        )
    if grid.header[0] == "1":
        ends = " and ".join(str(grid.text(name).iloc[0]) for name in names)
        source.notes.append(f"{grid.name}: no header was recognised, so its first line ({ends}) is an edge.")
    return grid, (names[0], names[1], weight, relation)


def _graph(edges: pd.DataFrame, source: Source[Prior]) -> Graph:
    """Each undirected edge once, with its largest weight. An id such as `Compound::DB00945` carries its node's type."""
    codes, labels = pd.factorize(np.concatenate([edges["a"], edges["b"]]))
    parts = pd.Series(labels, dtype=object).str.extract(r"^(?:(.+?)::)?(.*)$", flags=re.S)
    kinds = parts[0].fillna(untyped_node(source)).str.lower().to_numpy()
    names = np.array(labels, object)
    if untyped_node(source) == "gene":
        names[kinds == "gene"] = named_genes(parts[1][kinds == "gene"].tolist(), source, source.name)
    node, nodes = pd.factorize(names, sort=True)
    types = np.empty(len(nodes), object)
    types[node[node >= 0]] = kinds[node >= 0]
    a, b = node[codes].reshape(2, -1)
    rank = np.where(types == "gene", 0, len(nodes)) + np.arange(len(nodes))  # genes come first, as in a gene set
    swap = rank[a] > rank[b]
    relation, relations = pd.factorize(edges["type"])
    shape, mapped = (len(nodes), len(nodes), len(relations)), (a >= 0) & (b >= 0)
    keys = np.ravel_multi_index(
        [each[mapped] for each in (np.where(swap, b, a), np.where(swap, a, b), relation)], shape
    )
    weights = edges["weight"][mapped].groupby(keys).max()
    a, b, relation = np.unravel_index(weights.index, shape)
    graph = Graph.from_edges(nodes, types, a, b, weights)
    return replace(graph, edge_type=relation.astype(np.int16), edge_types=tuple(relations))
