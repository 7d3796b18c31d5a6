"""A tree ensemble on ONNX's own operator for trees."""

import numpy as np
from onnx import TensorProto, numpy_helper

from wilt_exp.base.arrays import Json
from wilt_exp.deploy.export.onnx.graph import ML_DOMAIN, Graph
from wilt_exp.models.tree_ensemble import TreeEnsemble


def add_tree_ensemble(trees: TreeEnsemble, graph: Graph, x: str, slack: float) -> str:
    """Given float64, the operator adds in float64 and rounds only the totals to float32."""
    rounded = graph.as_double(graph("Cast", x, to=TensorProto.FLOAT))
    votes = graph("TreeEnsembleRegressor", rounded, domain=ML_DOMAIN, **_attributes(trees))
    totals = graph("Add", graph.as_double(votes), trees.baseline)
    if trees.link == "softmax":
        return graph("Softmax", totals)
    return graph("Div", totals, graph("ReduceSum", totals, [1]))


def _attributes(trees: TreeEnsemble) -> Json:
    """The operator numbers each tree's nodes from 0."""
    nodes = np.arange(len(trees.column))
    tree = np.searchsorted(trees.roots, nodes, side="right") - 1
    root, column = trees.roots[tree], np.where(trees.is_leaf, 0, trees.column)
    test = np.where(trees.categorical[column], b"BRANCH_EQ", b"BRANCH_LEQ")
    lists = {
        "nodes_treeids": tree,
        "nodes_nodeids": nodes - root,
        "nodes_featureids": column,
        "nodes_modes": np.where(trees.is_leaf, b"LEAF", test),
        "nodes_missing_value_tracks_true": trees.missing_passes.astype(int),
        "nodes_truenodeids": np.where(trees.is_leaf, 0, trees.child - root),
        "nodes_falsenodeids": np.where(trees.is_leaf, 0, trees.child - root + 1),
        "target_treeids": tree.repeat(trees.vote_counts),
        "target_nodeids": (nodes - root).repeat(trees.vote_counts),
        "target_ids": trees.vote_classes,
    }
    return {name: values.tolist() for name, values in lists.items()} | {
        "nodes_values_as_tensor": numpy_helper.from_array(trees.value.astype(np.float64)),
        "target_weights_as_tensor": numpy_helper.from_array(trees.vote_values),
        "n_targets": len(trees.baseline),
    }
