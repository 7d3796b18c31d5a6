"""Each kind of classifier as operators, from transformed columns to (rows, classes) scores."""

from functools import singledispatch

import numpy as np

from wilt_exp.deploy.export.document import unsupported
from wilt_exp.deploy.export.onnx.graph import Graph
from wilt_exp.deploy.export.onnx.transform import add_transform
from wilt_exp.deploy.export.onnx.tree_ensemble import add_tree_ensemble
from wilt_exp.models.adapted import Adapted
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.ensemble import Ensemble
from wilt_exp.models.kernel_machine import KernelMachine
from wilt_exp.models.maxlike import Gaussians
from wilt_exp.models.network import Network
from wilt_exp.models.tree.fitted import Tree


@singledispatch
def add_scores(classifier: Classifier, graph: Graph, x: str, slack: float) -> str:
    raise unsupported(classifier.state().kind, "ONNX")


add_scores.register(add_tree_ensemble)


@add_scores.register
def _ensemble(ensemble: Ensemble, graph: Graph, x: str, slack: float) -> str:
    weighted = (
        graph("Mul", add_scores(member, graph, x, slack), share)
        for member, share in zip(ensemble.members, ensemble.shares.tolist(), strict=True)
    )
    return graph("Sum", *weighted)


@add_scores.register
def _adapted(adapted: Adapted, graph: Graph, x: str, slack: float) -> str:
    if adapted.transform is not None:
        x = add_transform(graph, x, adapted.transform)
    scores, tempering = add_scores(adapted.classifier, graph, x, slack), adapted.tempering
    logits = graph("Log", graph("Add", scores, tempering.floor))
    return graph("Softmax", graph("Mul", logits, tempering.power))


@add_scores.register
def _network(network: Network, graph: Graph, x: str, slack: float) -> str:
    if (embedding := network.embedding) is not None:
        angles = graph("Mul", graph.columns(x, embedding.columns), embedding.frequencies)
        x = graph.side_by_side(x, graph("Sin", graph("Add", angles, embedding.phases)))
    for number, (weights, bias) in enumerate(network.layers):
        if number:
            x = graph(network.activation.capitalize(), x)
        x = graph("Gemm", x, weights, bias, transB=1)
    if len(network.layers[-1][1]) == 1:
        x = graph("Mul", x, np.array([0.0, 1.0]))
    return graph("Softmax", x)


@add_scores.register
def _kernel_machine(machine: KernelMachine, graph: Graph, x: str, slack: float) -> str:
    """ONNX's own SVM operator computes in float32, and joins the pairs in another way."""
    x = graph("Sub", x, machine.centre)
    squares, pulls = graph("ReduceSumSquare", x, axes=[1]), []
    for own in machine.class_slices:
        vectors = machine.vectors[own] - machine.centre
        products = graph("Gemm", x, -2 * vectors, (vectors**2).sum(axis=1), transB=1)
        kernel = graph("Exp", graph("Mul", graph("Add", products, squares), -machine.gamma))
        pulls.append(graph("Unsqueeze", graph("MatMul", kernel, machine.weights[own]), [1]))
    pull = graph.side_by_side(*pulls)
    lead = graph("Sub", pull, graph("Transpose", pull, perm=[0, 2, 1]))
    worst = graph("ReduceMin", graph("Add", lead, machine.biases), axes=[2], keepdims=0)
    return graph("Softmax", graph("Add", worst, machine.offsets))


@add_scores.register
def _gaussians(gaussians: Gaussians, graph: Graph, x: str, slack: float) -> str:
    distances = [
        graph("ReduceSumSquare", graph("MatMul", graph("Sub", x, means), whitening), axes=[1])
        for means, whitening in zip(gaussians.means, gaussians.whitening, strict=True)
    ]
    halved = graph("Mul", graph.side_by_side(*distances), 0.5)
    return graph("Softmax", graph("Sub", gaussians.offsets, halved))


@add_scores.register
def _tree(tree: Tree, graph: Graph, x: str, slack: float) -> str:
    """ONNX's own tree operator cannot send a row down both branches, as a missing value needs.

    So each row's weight flows down level by level, as a (rows, nodes of the level) matrix.
    """
    nodes = np.zeros(1, int)
    weight = graph("Where", graph("IsNaN", graph.columns(x, [0])), 1.0, 1.0)
    scores = graph("Mul", weight, np.zeros(tree.cases.shape[1]))
    while True:
        leaf_scores = tree.node_scores[nodes] * tree.is_leaf[nodes, None]
        scores = graph("Add", scores, graph("MatMul", weight, leaf_scores))
        places = np.flatnonzero(~tree.is_leaf[nodes])
        if not len(places):
            return scores
        tests, arriving = nodes[places], graph.columns(weight, places)
        values, limits = graph.columns(x, tree.column[tests]), tree.value[tests]
        low = np.where(tree.categorical[tree.column[tests]], limits, -np.inf)
        high = limits + slack * (1 + np.abs(limits))
        passes = graph(
            "And", graph("GreaterOrEqual", values, low), graph("LessOrEqual", values, high)
        )
        share = graph(
            "Where", graph("IsNaN", values), tree.pass_share[tests], graph.as_double(passes)
        )
        passing = graph("Mul", arriving, share)
        weight = graph.side_by_side(passing, graph("Sub", arriving, passing))
        nodes = np.concatenate([tree.child[tests], tree.child[tests] + 1])
