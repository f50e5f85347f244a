"""A graph in GraphML, as Cytoscape, igraph and Neo4j export it."""

from __future__ import annotations

from kgcore import Graph, Settings
from kgcore.reading import Prior, Source

from .files import ending, read_text, reading
from .genes import symbols


def accepts(source: Source[Prior]) -> bool:
    return ending(source.settings.path) == ".graphml"


def run(source: Source[Prior], params: Settings) -> Graph:
    """A node goes by its `name` where every node has its own. Nodes with no `type` are genes."""
    import networkx as nx

    with reading(source.path, "GraphML", SyntaxError, ValueError, KeyError, nx.NetworkXError):
        graph = nx.parse_graphml(read_text(source, source.path))
    names = {node: str(name) for node, name in graph.nodes(data="name") if name is not None}
    names = names if len(set(names.values())) == len(graph) else {node: node for node in graph}
    for _, data in graph.nodes(data=True):
        data["type"] = str(data.get("type") or data.get("kind") or "gene").lower()
    genes = [node for node, kind in graph.nodes(data="type") if kind == "gene" and source.settings.name != "graph"]
    names |= {
        node: symbol for node, symbol in zip(genes, symbols([names[n] for n in genes], source), strict=True) if symbol
    }
    return Graph.from_networkx(nx.relabel_nodes(graph, names))
