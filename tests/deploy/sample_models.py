"""Models with random parameters, on a table that has every kind of column and awkward names."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Features
from wilt_exp.data.origin import Origin
from wilt_exp.evaluation.decision import Decision
from wilt_exp.evaluation.tempering import Tempering
from wilt_exp.models.adapted import Adapted
from wilt_exp.models.ensemble import Ensemble
from wilt_exp.models.frame import Frame
from wilt_exp.models.kernel_machine import KernelMachine
from wilt_exp.models.maxlike import Gaussians
from wilt_exp.models.network import Embedding, Network
from wilt_exp.models.saved import Model
from wilt_exp.models.tree.fitted import LEAF, Tree
from wilt_exp.models.tree_ensemble import TreeEnsemble

INPUTS = (
    Input("it's \"red\"\nband '''\\"),
    Input("</script><b>soil", ("clay", "=1+1", "<i>sand</i>", "NA")),
    Input("höhe {{ 7 }}"),
    Input("__proto__"),
)
CLASSES = ("oak", "o'\"\n</script>", "-x")


def sample_rows(count, seed):
    random = np.random.default_rng(seed)
    x = np.round(random.normal([100, 0, 0, -3], [30, 1, 0.5, 2], (count, 4)), 1)
    x[:, 1] = random.integers(0, 4, count)
    x[random.random(x.shape) < 0.08] = np.nan
    return x


def as_frame(x):
    columns = {column.name: x[:, place] for place, column in enumerate(INPUTS)}
    soil = INPUTS[1]
    columns[soil.name] = [
        None if np.isnan(code) else soil.categories[int(code)] for code in x[:, 1]
    ]
    return pd.DataFrame(columns)


def network(x, columns, classes, random, activation="tanh", embedding=None):
    first = x.shape[1] + (0 if embedding is None else len(embedding.columns))
    sizes = [first, 6, 5, 1 if classes == 2 else classes]
    layers = tuple(
        (random.normal(size=(out, into)).astype("f4"), random.normal(size=out).astype("f4"))
        for into, out in pairwise(sizes)
    )
    return Network(layers, activation, embedding)


def embedded(x, columns, classes, random):
    waves = random.normal(size=(2, 4)).astype("f4")
    return network(x, columns, classes, random, "relu", Embedding(np.array([0, 0, 1, 2]), *waves))


def ensemble(*arguments):
    return Ensemble((network(*arguments), gaussians(*arguments), network(*arguments)))


def blend(x, columns, classes, random):
    """Members of every kind, most with a transform of their own, as `model=auto` makes them."""
    y, members = random.integers(0, classes, len(x)), []
    for family, kind, log in ((network, "pca", True), (forest, "pca", False), (tree, "none", True)):
        transform = Features(kind=kind, log=log).fit(columns, x, y, dense=family is network)
        classifier = family(transform(x), transform.outputs, classes, random)
        members.append(Adapted(classifier, transform, Tempering(random.uniform(0.5, 2), 0.001)))
    members.append(Adapted(boosted(x, columns, classes, random), None, Tempering(1.2, 0.001)))
    return Adapted(Ensemble(tuple(members), (4, 1, 3, 2)), None, Tempering(1.3, 1e-7))


def gaussians(x, columns, classes, random):
    return Gaussians(
        means=random.normal(size=(classes, x.shape[1])),
        whitening=random.normal(size=(classes, x.shape[1], 3)) / 3,
        offsets=random.normal(size=classes),
    )


def kernel_machine(x, columns, classes, random):
    biases = random.normal(size=(classes, classes))
    return KernelMachine(
        gamma=0.3,
        vectors=x[: 5 * classes],
        counts=np.array([3, 7, 5][:classes]),
        weights=random.uniform(0, 3, (5 * classes, classes)),
        biases=biases - biases.T,
        offsets=random.normal(size=classes),
    )


def tree(x, columns, classes, random):
    """Its thresholds are values of the data, as those of C4.5 are."""
    tested = np.concatenate([random.integers(0, x.shape[1], 20), np.full(21, LEAF)])
    value = [0 if c == LEAF else random.choice(x[~np.isnan(x[:, c]), c]) for c in tested]
    cases = random.uniform(0.1, 9, (41, classes))
    for node in reversed(range(20)):
        cases[node] = cases[2 * node + 1] + cases[2 * node + 2]
    return Tree(
        column=tested,
        value=np.array(value, float),
        cases=cases,
        categorical=np.array([column.categories is not None for column in columns]),
        class_weights=np.ones(classes),
    )


def forest(x, columns, classes, random):
    """Five such trees and a single leaf. Rounded to float32, a threshold often lies below the
    value that it came from.
    """
    members = [tree(x, columns, classes, random) for _ in range(5)]
    roots = np.arange(6) * 41
    column = np.concatenate([*(own.column for own in members), [LEAF]])
    child = np.concatenate([*(own.child + 41 * n for n, own in enumerate(members)), [0]])
    vote_counts = np.where(column == LEAF, random.integers(1, classes + 1, len(column)), 0)
    return TreeEnsemble(
        link="share",
        roots=roots,
        column=column,
        value=np.concatenate([*(own.value for own in members), [0]]),
        missing_passes=random.random(len(column)) < 0.5,
        child=np.where(column == LEAF, 0, child),
        vote_counts=vote_counts,
        vote_classes=np.concatenate(
            [np.sort(random.permutation(classes)[:n]) for n in vote_counts]
        ),
        vote_values=random.choice([0.13, 0.5771, np.pi], vote_counts.sum()),
        categorical=members[0].categorical,
        baseline=random.random(classes),
    )


def boosted(*arguments):
    trees = forest(*arguments)
    return replace(trees, link="softmax", vote_values=trees.vote_values - 1)


def sample_model(family=network, classes=2, kind="standard", log=False, decision=None, **origin):
    x, random = sample_rows(200, seed=0), np.random.default_rng(1)
    y = random.integers(0, classes, len(x))
    dense = family not in (tree, forest, boosted, blend)
    transform = Features(kind=kind, log=log).fit(INPUTS, x, y, dense=dense)
    frame = Frame(
        target="species",
        classes=CLASSES[:classes],
        transform=transform,
        low=np.nanmin(x, axis=0),
        high=np.nanmax(x, axis=0),
        example=np.array([91.5, 1, np.nan, -2]),
        origin=Origin(**origin),
    )
    classifier = family(transform(x), transform.outputs, classes, random)
    return Model(frame, classifier, decision or Decision())
