"""What a network reads, whichever graph it came from."""

from dataclasses import dataclass

from scipy import sparse

from kgcore import Floats, Ints, Strings


@dataclass(frozen=True, eq=False)
class Batch:
    """Directed edges without self-loops, and which nodes stand for each sample."""

    inputs: sparse.csr_array
    """Nodes × inputs."""
    source: Ints
    target: Ints
    weight: Floats
    readout: sparse.csr_array
    """Samples × nodes; each row is a mean, or empty."""
    node_names: Strings
    """What each node's attention is credited to."""
    input_names: Strings
    """What each input's mask is credited to: a node of the graph, or a feature."""
