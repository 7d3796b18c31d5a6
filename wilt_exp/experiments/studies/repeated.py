"""`study=repeated_validation`: many splits, the same for every arm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wilt_exp.base.arrays import Keys
from wilt_exp.base.charts import spread_chart
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour, label
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count
from wilt_exp.config.settings import Settings
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.metrics import TITLES, defined_mean
from wilt_exp.experiments.plan import Place, Plan, folds_of, nth_seed
from wilt_exp.experiments.ranking import grouped, leagues, ranking_metric, spread
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.sizes import larger_sizes_advice, winning_sizes, wins_elements
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.record.results import Result
from wilt_exp.record.summary import figures_document
from wilt_exp.views.paired import HEADLINE_METRICS, coverage, estimate_text, paired_comparison

_MOST_RECALL_COLUMNS = 12
_MOST_NAMED_ARMS = 4


@dataclass(frozen=True, kw_only=True)
class Repeated(Study):
    repeats: Count

    @property
    def free_keys(self) -> tuple[str, ...]:
        return (*super().free_keys, "repeats")

    def plan(self, plan: Plan) -> None:
        ranking_metric(self.metric, (arm.settings for arm in plan.arms))
        for repeat in range(self.repeats):
            for arm in plan.arms:
                for place, changes in splits_of(arm.settings, repeat):
                    plan.add(arm, changes, place=place)

    def conclude(self, results: Results) -> Conclusion | None:
        by_arm = {
            results.arm(own[0]).name or "this model": own
            for own in grouped(results.finished, lambda result: result.entry.arm)
        }
        metric = ranking_metric(self.metric, (arm.settings for arm in results.plan.arms))
        rivals = first_split_rivals(by_arm, metric)
        evidence = {name: results.evidence(own) for name, own in by_arm.items()}
        lead = "accuracy" if self.metric in ("auto", "loss") else self.metric
        configs = {name: results.arm(own[0]).labels for name, own in by_arm.items()}
        paired = paired_comparison(evidence, lead, configs)
        wins = {name: winning_sizes(own, results.settings(own[0])) for name, own in by_arm.items()}
        arms = [
            {"keys": configs[name], "wins": wins[name]} | figures_document(results.means(own))
            for name, own in by_arm.items()
        ]
        return Conclusion(
            kept=by_arm[rivals[0]][0],
            repeats=by_arm[rivals[0]],
            listed=results.finished,
            answer=[
                _answer(by_arm, evidence, lead),
                *paired.sentences,
                *_largest_size(
                    wins, {name: results.settings(own[0]) for name, own in by_arm.items()}
                ),
                *_kept(by_arm, rivals, metric),
            ],
            elements=[
                *_arm_elements(evidence, lead),
                *paired.elements,
                *wins_elements({name: own for name, own in wins.items() if own}),
            ],
            found={"arms": arms, "paired": paired.rows},
        )


def splits_of(settings: Settings, repeat: int) -> Iterator[tuple[Place, Keys]]:
    """The place and changes of each split of one repeat."""
    if not (settings.split.test or settings.split.folds):
        raise UserError("A repeated study needs test rows. Set split.test above 0.")
    seeds: Keys = {
        "split.seed": nth_seed(settings.split.seed, repeat),
        "seed": settings.seed + repeat,
    }
    for place, fold in folds_of(settings):
        yield {"repeat": repeat} | place, seeds | fold


def first_split_rivals(by_name: Mapping[str, Sequence[Result]], metric: str) -> list[str]:
    """Those that share the first split's validation rows, best first.

    The kept model is the first split's. Later ones validate on its test rows, and have no say.
    """
    firsts = sorted(by_name, key=lambda name: list(by_name[name][0].entry.place.values()))
    return leagues(firsts, lambda name: by_name[name][:1], metric)[0]


def _answer(
    by_arm: Mapping[str, Sequence[Result]], evidence: Mapping[str, Evidence], lead: str
) -> str:
    splits = max(map(len, by_arm.values()))
    data = " and ".join(dict.fromkeys(own[0].model.data.name for own in by_arm.values()))
    estimates = {name: own.estimate(lead) for name, own in evidence.items()}
    if len(estimates) == 1:
        result = f"is {estimate_text(*estimates.values())}"
    elif len(estimates) <= _MOST_NAMED_ARMS:
        result = "is " + ", ".join(f"{own.mean:.3f} for {name}" for name, own in estimates.items())
    else:
        means = {name: own.mean for name, own in estimates.items()}
        low, high = (extreme(means, key=means.__getitem__) for extreme in (min, max))
        result = (
            f"lies between {means[low]:.3f} for {low} and {means[high]:.3f} for {high}, among "
            f"{len(means)} arms"
        )
    return (
        f"Over {splits:,} split{'s' * (splits > 1)} of {data}, mean test {TITLES[lead]} {result}."
    )


def _largest_size(
    wins: Mapping[str, Mapping[int, int]], settings: Mapping[str, Settings]
) -> list[str]:
    """Of the first arm in which it wins more splits than any other size."""
    for name, own in wins.items():
        *smaller, largest = [own[size] for size in sorted(own)] or [0]
        if smaller and largest > max(smaller):
            whose = f" for {name}" * (len(wins) > 1)
            lead = (
                f"The largest size that was tried, {max(own)} neurons, wins most often{whose} "
                f"({largest} of {sum(own.values())} splits)"
            )
            return [larger_sizes_advice(lead, settings[name])]
    return []


def _kept(by_arm: Mapping[str, Sequence[Result]], rivals: Sequence[str], metric: str) -> list[str]:
    if len(by_arm) == 1:
        return []
    was_ranked = len(rivals) > 1 and "val" in by_arm[rivals[0]][0].model.metrics
    reason = f", which has the best validation {TITLES[metric]} there" if was_ranked else ""
    return [f"The kept model is the first split's, from {rivals[0]}{reason}."]


def _arm_elements(evidence: Mapping[str, Evidence], lead: str) -> list[Element]:
    metrics = dict.fromkeys([lead, *HEADLINE_METRICS])
    rows: list[list[Cell]] = [
        [name, TITLES[metric], *_figures(own, metric)]
        for name, own in evidence.items()
        for metric in metrics
    ]
    header = ["arm", "test metric", "mean", "95% from", "to", "sd between splits"]
    if len(evidence) == 1:
        header, rows = header[1:], [row[1:] for row in rows]
    by_split = {name: own.values[lead] for name, own in evidence.items()}
    note = " ".join(dict.fromkeys(map(coverage, evidence.values())))
    return [
        Table("Means over the splits", header, rows, note),
        spread_chart("Each split's result", by_split, f"test {TITLES[lead]}"),
        *_recall_elements(evidence),
    ]


def _figures(evidence: Evidence, metric: str) -> tuple[float, ...]:
    estimate = evidence.estimate(metric)
    return estimate.mean, estimate.low, estimate.high, spread(evidence.values[metric])


def _recall_elements(evidence: Mapping[str, Evidence]) -> list[Element]:
    """Side by side with accuracy, which can look fine while a class is never found."""
    recalls = list(
        dict.fromkeys(n for own in evidence.values() for n in own.values if n.startswith("recall."))
    )
    if len(evidence) == 1 or len(recalls) > _MOST_RECALL_COLUMNS:
        return []
    names = ["accuracy", "macro F1", *(f"recall {name.partition('.')[2]}" for name in recalls)]
    means = {
        arm: [
            float(defined_mean(own.values[m], axis=0)) if m in own.values else None
            for m in ("accuracy", "macro_f1", *recalls)
        ]
        for arm, own in evidence.items()
    }
    bars = [
        {
            "type": "bar",
            "name": label(arm),
            "x": list(map(label, names)),
            "y": values,
            "marker": {"color": colour(n)},
        }
        for n, (arm, values) in enumerate(means.items())
    ]
    title = "Accuracy beside each class's recall"
    rows = [[name, *(values[n] for values in means.values())] for n, name in enumerate(names)]
    return [
        Chart(title, bars, axes("", "mean on test rows", yaxis={"range": [0, 1]})),
        Table(title, ["", *means], rows),
    ]


STUDY = Repeated
