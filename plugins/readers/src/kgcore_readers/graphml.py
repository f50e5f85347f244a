"""A graph in GraphML, as Cytoscape, igraph and Neo4j export it."""

from __future__ import annotations

from kgcore import Graph, Settings
from kgcore.reading import Prior, Source

from .files import ending, read_text, reading
from .genes import symbols, untyped_node


def accepts(source: Source[Prior]) -> bool:
    return ending(source.settings.path) == ".graphml"


def run(source: Source[Prior], params: Settings) -> Graph:
    """Numbered nodes go by their `name`, if each has its own."""
    import networkx as nx

    with reading(source.path, "GraphML", SyntaxError, ValueError, KeyError, nx.NetworkXError):
        graph = nx.parse_graphml(read_text(source, source.path))
    numbered = all(node.removeprefix("n").isdecimal() for node in graph)
    names = {node: str(name) for node, name in graph.nodes(data="name") if name is not None}
    names = names if numbered and len(set(names.values())) == len(graph) else {node: node for node in graph}
    for _, data in graph.nodes(data=True):
        data["type"] = str(data.get("type") or data.get("kind") or untyped_node(source)).lower()
    genes = [node for node, kind in graph.nodes(data="type") if kind == "gene" == untyped_node(source)]
    names |= {
        node: symbol for node, symbol in zip(genes, symbols([names[n] for n in genes], source), strict=True) if symbol
    }
    return Graph.from_networkx(nx.relabel_nodes(graph, names))
