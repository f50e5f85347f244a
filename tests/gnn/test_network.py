from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from lifelines import CoxPHFitter
from scipy import sparse
from torch_geometric import nn
from torch_geometric.utils import softmax

from kgcore import Graph, Link, Survival
from kgcore.testing import simulate
from kgcore_gnn.batch import Batch
from kgcore_gnn.losses import Loss
from kgcore_gnn.network import Tensors, convolve, forward, initial_weights
from kgcore_gnn.params import GAT, GCN, GATv2
from kgcore_gnn.products import Matrix

from .. import third_kind


def random_batch(weighted):
    """Directed, with an isolated node and a sample that has no nodes."""
    rng = np.random.default_rng(0)
    source, target = np.nonzero((rng.random((19, 19)) < 0.2) & ~np.eye(19, dtype=bool))
    weight = rng.random(len(source)) if weighted else np.ones(len(source))
    readout = sparse.csr_array((np.arange(20) // 10 == np.arange(3)[:, None]) / 10)
    names = np.arange(20).astype(str)
    return Batch(sparse.csr_array(rng.normal(size=(20, 5))), source, target, weight, readout, names, names[:5])


def random_weights(params):
    rng = np.random.default_rng(1)
    return {name: rng.normal(0, 0.4, each.shape) for name, each in initial_weights(5, params, rng).items()}


@pytest.mark.parametrize("params", [GCN(), GAT(), GATv2()])
def test_layers_are_pygs_own(params):
    batch = random_batch(weighted=params.layer == "gcn")
    graph = Tensors.of(batch, "torch")
    weights, x = graph.place(random_weights(params)), torch.linspace(-40, 40, 320).sin().view(20, 16)
    own = {name[2:]: each for name, each in weights.items() if name.startswith("0.")}
    edges, message = [torch.tensor(np.stack([batch.source, batch.target]))], own["message"].T
    if params.layer == "gcn":
        layer, state = nn.GCNConv(16, 16), {"lin.weight": message}
        edges.append(torch.tensor(batch.weight).float())
    elif params.layer == "gat":
        layer = nn.GATConv(16, 8, heads=2)
        state = {"lin.weight": message, "att_src": own["attention"][None], "att_dst": own["query"][None]}
    else:
        layer = nn.GATv2Conv(16, 8, heads=2)
        state = {"lin_l.weight": message, "lin_r.weight": own["query"].T, "att": own["attention"][None]}
        state.update({"lin_l.bias": torch.zeros(16), "lin_r.bias": torch.zeros(16)})
    layer.load_state_dict({**state, "bias": own["bias"]})
    torch.testing.assert_close(convolve(params.layer, weights, 0, x, graph)[0], layer(x, *edges))


@pytest.mark.parametrize("other", ["pyg", "dgl"])
@pytest.mark.parametrize("params", [GCN(), GAT(layers=3), GAT(heads=1), GATv2(heads=4)])
def test_back_ends_give_the_same_outputs_and_gradients(params, other):
    pytest.importorskip({"pyg": "torch_geometric"}.get(other, other))
    found = []
    for backend in ("torch", other):
        graph = Tensors.of(random_batch(weighted=True), backend, dtype=torch.float64)
        weights = {name: each.requires_grad_() for name, each in graph.place(random_weights(params)).items()}
        outputs, coefficients = forward(params.layer, weights, graph)
        found.append([outputs, coefficients, *torch.autograd.grad(outputs.square().sum(), list(weights.values()))])
    assert found[0][0].std() > 0.01
    torch.testing.assert_close(*found, rtol=1e-10, atol=1e-10)


def test_a_sparse_product_and_its_gradients_are_the_dense_ones():
    rng = np.random.default_rng(0)
    full = rng.normal(size=(7, 5)) * (rng.random((7, 5)) < 0.4) * (np.arange(5) != 4)
    dense = torch.tensor(rng.normal(size=(5, 3)), requires_grad=True)
    matrix = Matrix.of(sparse.csr_array(full), dense.detach())
    torch.testing.assert_close(matrix.times(dense), torch.tensor(full) @ dense)
    entries = matrix.entries.requires_grad_()
    assert torch.autograd.gradcheck(lambda each, x: Matrix(matrix.pattern, each).times(x), (entries, dense))


def test_attention_survives_huge_logits():
    edges = Tensors.of(random_batch(weighted=True), "torch").edges
    logits = 500 * torch.linspace(-40, 40, 2 * len(edges.target)).sin().view(-1, 2, 1)
    torch.testing.assert_close(edges.softmax(logits), softmax(logits, edges.target))


def cox_loss(outcome, strata=None):
    size = len(outcome.time)
    return Loss.on(replace(simulate(size), outcome=outcome, strata=strata), np.arange(size), Link("log")).value


def test_cox_loss_is_lifelines_partial_likelihood_with_entry_and_strata():
    rng = np.random.default_rng(0)
    entry = rng.random(80)
    frame = pd.DataFrame({"entry": entry, "time": entry + rng.exponential(size=80), "event": rng.random(80) < 0.7})
    frame = frame.assign(x=rng.normal(size=80) - frame["time"], site=rng.choice(["a", "b", "c"], 80))
    fitted = CoxPHFitter().fit(frame, "time", "event", entry_col="entry", strata="site")
    loss = cox_loss(Survival(frame["time"].to_numpy(), frame["event"].to_numpy(), entry), frame["site"].to_numpy(str))
    found = loss(torch.tensor(frame["x"].to_numpy() * fitted.params_["x"]))
    assert found == pytest.approx(-fitted.log_likelihood_ / frame["event"].sum())


def test_tied_deaths_share_a_risk_set_and_no_deaths_cost_nothing():
    time = np.array([1.0, 1, 2])
    assert cox_loss(Survival(time, time == 1))(torch.zeros(3)) == pytest.approx(np.log(3))
    assert cox_loss(Survival(time, time == 0))(torch.zeros(3)) == 0


@pytest.mark.parametrize("kind", ["survival", "label", "amount"])
def test_the_gradient_is_that_of_the_loss(kind):
    third_kind.register()
    task = simulate(30, 2, 0, outcome=kind)
    loss = Loss.on(task, np.arange(0, 30, 2), task.outcome.likelihood().link)
    outputs, direction = torch.tensor(task.values.T)
    slope = (loss.value(outputs + 1e-6 * direction) - loss.value(outputs - 1e-6 * direction)) / 2e-6
    assert (loss.gradient(outputs) @ direction).item() == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("library", ["pyg", "dgl"])
def test_graphs_survive_a_round_trip(library):
    pytest.importorskip({"pyg": "torch_geometric"}.get(library, library))
    types, relations = ["patient", "gene", "gene", "pathway", "gene"], ["has", "in", "binds", "has", "binds"]
    graph = Graph.from_edges(list("abcde"), types, [0, 1, 2, 0, 2], [1, 3, 2, 2, 1], [0.5, 1, 2, -3, 4], relations)
    graph = replace(graph, features=np.eye(5)[:, :2])
    back = getattr(Graph, f"from_{library}")(getattr(graph, f"to_{library}")())

    def edges(g):
        ends = np.sort([g.source, g.target], axis=0).tolist()
        return sorted(zip(*ends, g.weight.tolist(), np.array(g.edge_types)[g.edge_type].tolist(), strict=True))

    assert edges(back) == edges(graph)
    for field in ("nodes", "node_types", "features"):
        assert np.array_equal(getattr(back, field), getattr(graph, field))
