"""The whole model as one graph: transform, classifiers, calibration and threshold."""

import json
from collections.abc import Iterable
from functools import partial, reduce

import numpy as np
from onnx import ModelProto, TensorProto, helper

from wilt_exp.base.arrays import Floats
from wilt_exp.data import fill_values
from wilt_exp.data.tables.numbers import missing_codes
from wilt_exp.deploy.export.document import fill_limits, schema, threshold_slack
from wilt_exp.deploy.export.onnx.families import add_scores
from wilt_exp.deploy.export.onnx.graph import ML_DOMAIN, Graph
from wilt_exp.deploy.export.onnx.transform import add_transform
from wilt_exp.evaluation.decision import SCORE_FLOOR, Decision
from wilt_exp.models.frame import Frame
from wilt_exp.models.saved import Model

# Old enough for runtimes from 2022 on.
_OPSETS = {"": 17, ML_DOMAIN: 3}


def build(model: Model) -> ModelProto:
    graph = Graph()
    missing = _missing(graph, "x", model.frame)
    x = add_transform(graph, graph("Where", missing, np.nan, "x"), model.frame.transform)
    scores = add_scores(model.classifier, graph, x, threshold_slack(model))
    scores = _adjusted(graph, scores, model.decision)
    # A row with no input at all gets no scores, and the empty text after the classes.
    blank = graph("Greater", graph("ReduceMin", graph.as_double(missing), axes=[1]), 0.0)
    graph("Where", blank, np.nan, scores, out="scores")
    none = np.array(len(model.classes))
    best = graph("Where", graph("Squeeze", blank, [1]), none, _best(graph, scores, model))
    graph("Gather", np.array([*model.classes, ""], object), best, out="predicted")
    tensor = helper.make_tensor_value_info
    inputs = [tensor("x", TensorProto.DOUBLE, ["rows", len(model.inputs)])]
    outputs = [
        tensor("predicted", TensorProto.STRING, ["rows"]),
        tensor("scores", TensorProto.DOUBLE, ["rows", len(model.classes)]),
    ]
    domains = sorted({node.domain for node in graph.nodes})
    proto = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "wilt-exp", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
        producer_name="wilt-exp",
        doc_string=model.classifier.disclosure or "",
    )
    described = {"inputs": schema(model), "classes": model.classes}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in described.items()})
    return proto


def _missing(graph: Graph, x: str, frame: Frame) -> str:
    """(rows, inputs): NaN, the codes of `data.missing`, fill values, and places beyond a list."""

    def either(*conditions: str) -> str:
        return reduce(partial(graph, "Or"), conditions)

    def beyond(below: Floats, above: Floats) -> str:
        return either(graph("Less", x, below), graph("Greater", x, above))

    def among(codes: Iterable[float]) -> list[str]:
        return [graph("Equal", x, float(code)) for code in codes]

    inputs = frame.transform.inputs
    numeric = np.array([column.categories is None for column in inputs])
    last_place = np.array([len(column.categories or ()) - 1.0 for column in inputs])
    unseen = beyond(np.where(numeric, -np.inf, 0), np.where(numeric, np.inf, last_place))
    huge = graph("GreaterOrEqual", graph("Abs", x), fill_values.HUGE)
    fill = graph("And", either(huge, *among(fill_values.CODES)), beyond(*fill_limits(frame)))
    coded = graph("And", either(fill, *among(missing_codes(frame.origin.missing))), numeric)
    return either(graph("IsNaN", x), unseen, coded)


def _adjusted(graph: Graph, scores: str, decision: Decision) -> str:
    if not decision.adjusts:
        return scores
    positive = graph("Clip", graph.columns(scores, [1]), SCORE_FLOOR, 1 - SCORE_FLOOR)
    odds = graph("Log", graph("Div", positive, graph("Sub", 1.0, positive)))
    logit = graph("Add", graph("Mul", odds, float(decision.slope)), float(decision.intercept))
    return graph("Softmax", graph("Mul", logit, np.array([0.0, 1.0])))


def _best(graph: Graph, scores: str, model: Model) -> str:
    if len(model.classes) > 2:
        return graph("ArgMax", scores, axis=1, keepdims=0)
    positive = graph.columns(scores, np.array(1))
    reached = graph("GreaterOrEqual", positive, float(model.decision.threshold))
    return graph("Cast", reached, to=TensorProto.INT64)
