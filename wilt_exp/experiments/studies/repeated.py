"""`study=repeated_validation`: many splits, the same for every arm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import spread_chart
from wilt_exp.base.elements import Chart, Element, Table, axes, colour, label
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count
from wilt_exp.config.settings import Settings
from wilt_exp.config.sweep import Arm
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.metrics import TITLES, defined_mean
from wilt_exp.experiments.plan import Plan, folds_of, settled_val
from wilt_exp.experiments.ranking import grouped, leagues, ranking_metric, spread
from wilt_exp.experiments.results import Results, columns, nested
from wilt_exp.experiments.sizes import winning_sizes, wins_elements
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.record.batches import Outcome
from wilt_exp.views.paired import HEADLINE_METRICS, coverage, estimate_text, paired_comparison

_MOST_RECALL_COLUMNS = 12
_MOST_NAMED_ARMS = 4


@dataclass(frozen=True, kw_only=True)
class Repeated(Study):
    repeats: Count

    def plan(self, arms: Sequence[Arm]) -> Plan:
        ranking_metric(self.metric, (arm.settings for arm in arms))
        plan = Plan()
        for repeat in range(self.repeats):
            for number, arm in enumerate(arms):
                val = settled_val(arm.settings, ranked=len(arms) > 1)
                for place, changes in self.splits(arm.settings, repeat):
                    plan.add(number, arm.labels, arm.settings, val | changes, place)
        return plan

    def splits(self, settings: Settings, repeat: int) -> Iterator[tuple[Json, Json]]:
        """The place and changes of each split of one repeat."""
        if not (settings.split.test or settings.split.folds):
            raise UserError("A repeated study needs test rows. Set split.test above 0.")
        seeds = {"split.seed": settings.split.seed + repeat, "seed": settings.seed + repeat}
        for place, fold in folds_of(settings):
            yield {"repeat": repeat} | place, seeds | fold

    def conclude(self, results: Results) -> Conclusion | None:
        by_arm = {
            results.arms[own[0].arm].name or "this model": own
            for own in grouped(results.finished, lambda outcome: outcome.arm)
        }
        if not by_arm:
            return None
        metric = ranking_metric(self.metric, (arm.settings for arm in results.arms))
        rivals = first_split_rivals(by_arm, metric)
        best = rivals[0]
        evidence = {name: results.evidence(outcomes) for name, outcomes in by_arm.items()}
        lead = "accuracy" if self.metric in ("auto", "loss") else self.metric
        paired = paired_comparison(evidence, lead)
        wins = {name: own for name in by_arm if (own := winning_sizes(by_arm[name], results))}
        arms = [
            {"keys": results.arms[by_arm[name][0].arm].labels, "wins": wins.get(name, {})}
            | arm_summary(by_arm[name], evidence[name])
            for name in by_arm
        ]
        first = by_arm[best][0]
        return Conclusion(
            kept=first,
            assessed=[first],
            listed=results.finished,
            answer=[
                *_answer(by_arm, evidence, lead),
                *paired.sentences,
                *_kept(by_arm, rivals, metric),
            ],
            elements=[*_arm_elements(evidence, lead), *paired.elements, *wins_elements(wins)],
            summary=arm_summary(by_arm[best], evidence[best])
            | {"repeats": self.repeats, "arms": arms, "paired": paired.rows},
            evidence=evidence[best],
        )


def first_split_rivals(by_name: Mapping[str, Sequence[Outcome]], metric: str) -> list[str]:
    """Those that share the first split's validation rows, best first.

    The kept model is the first split's. Later ones validate on its test rows, and have no say.
    """
    firsts = sorted(by_name, key=lambda name: by_name[name][0].selection)
    return leagues(firsts, lambda name: by_name[name][:1], metric)[0]


def arm_summary(outcomes: Sequence[Outcome], evidence: Evidence) -> Json:
    estimates = {name: evidence.estimate(name) for name in evidence.values}
    means = {
        side: nested(
            {
                name: defined_mean(values, axis=0)
                for name, values in columns([o.metrics[side] for o in outcomes]).items()
            }
        )
        for side in ("train", "val")
        if side in outcomes[0].metrics
    }
    sizes = columns([outcome.size for outcome in outcomes])
    return means | {
        "test": nested({name: own.mean for name, own in estimates.items()}),
        "interval": nested({name: [own.low, own.high] for name, own in estimates.items()}),
        "spread": nested({name: spread(values) for name, values in evidence.values.items()}),
        "mean_model": {name: values.mean() for name, values in sizes.items()},
    }


def _answer(
    by_arm: Mapping[str, Sequence[Outcome]], evidence: Mapping[str, Evidence], lead: str
) -> list[str]:
    splits = max(map(len, by_arm.values()))
    data = " and ".join(dict.fromkeys(outcomes[0].data["name"] for outcomes in by_arm.values()))
    estimates = {name: own.estimate(lead) for name, own in evidence.items()}
    if len(estimates) == 1:
        result = f"is {estimate_text(*estimates.values())}"
    elif len(estimates) <= _MOST_NAMED_ARMS:
        result = "is " + ", ".join(f"{own.mean:.3f} for {name}" for name, own in estimates.items())
    else:
        means = [own.mean for own in estimates.values()]
        result = f"lies between {min(means):.3f} and {max(means):.3f} for the {len(means)} arms"
    return [
        f"Over {splits:,} split{'s' * (splits > 1)} of {data}, mean test {TITLES[lead]} {result}."
    ]


def _kept(by_arm: Mapping[str, Sequence[Outcome]], rivals: Sequence[str], metric: str) -> list[str]:
    if len(by_arm) == 1:
        return []
    was_ranked = len(rivals) > 1 and "val" in by_arm[rivals[0]][0].metrics
    reason = f", which has the best validation {TITLES[metric]} there" if was_ranked else ""
    return [f"The kept model is the first split's, from {rivals[0]}{reason}."]


def _arm_elements(evidence: Mapping[str, Evidence], lead: str) -> list[Element]:
    metrics = dict.fromkeys([lead, *HEADLINE_METRICS])
    rows = [
        [
            name,
            TITLES[metric],
            *list(vars(own.estimate(metric)).values())[:3],
            spread(own.values[metric]),
        ]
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
