"""The method's sentences on what was chosen, and on which rows."""

from collections.abc import Iterable
from typing import cast

from wilt_exp.base.hydra_text import ARM, hydra_text, title
from wilt_exp.data.tables.spelling import counted
from wilt_exp.evaluation.metrics import TITLES
from wilt_exp.record.results import Entry, Trial
from wilt_exp.record.sweep import unseeded
from wilt_exp.views.method.facts import Facts, listed

_SAMPLERS = {"tpe": "Optuna's TPE sampler", "random": "random sampling"}
_SIZE = "model.hidden"


def selection_sentences(facts: Facts) -> list[str]:
    return [
        *_epoch(facts),
        *_pruning(facts),
        *_rivals(facts),
        *_decision(facts),
        *_study(facts),
        *_failures(facts),
    ]


def _epoch(facts: Facts) -> list[str]:
    result, model = facts.assessed, facts.config["model"]
    if not result.trials[0].best:
        return []
    epoch = "round" if model.get("family") == "boosting" else "epoch"
    longest = max(own.epochs or 0 for result in facts.record.results for own in result.trials)
    ran = f"No fit ran for more than {counted(longest, epoch)}"
    if len(facts.record.results) == len(result.trials) == 1:
        ran = f"The fit ran for {counted(longest, epoch)}"
    if not result.model.data.val:
        return [f"{ran}, and the last was kept."]
    by_f1 = model.get("best_by") == "macro_f1" and "val/macro_f1" in result.trials[0].best
    criterion = "highest validation macro F1" if by_f1 else "lowest validation loss"
    return [f"{ran}, and the {epoch} with the {criterion} was kept."]


def _pruning(facts: Facts) -> list[str]:
    if facts.config["model"].get("pruning") != "reduced_error":
        return []
    return [f"The tree was pruned on the validation {facts.rows}."]


def _rivals(facts: Facts) -> list[str]:
    """The fits that compete on one split."""
    result, trials = facts.assessed, facts.assessed.trials
    if len(trials) == 1:
        return []
    sizes = _sizes(trials)
    fitted = f"{len(trials):,} variants of it were fitted"
    if len(sizes) > 1:
        starts = counted(len(trials) // len(sizes), "random start")
        span = f"{len(sizes)} sizes from {sizes[0]} to {sizes[-1]} hidden neurons"
        fitted = f"{span} were fitted from {starts} each"
    elif sizes:
        fitted = (
            f"{len(trials):,} random starts of {counted(sizes[0], 'hidden neuron')} were fitted"
        )
    several = facts.pools_folds or facts.record.outcome.repeats
    where = "In each split" if several else "On this split"
    if len(result.model.trials) > 1:
        return [f"{where}, {fitted}, and their scores were averaged."]
    best = facts.record.kept.best_trial
    size = (
        f" ({counted(_sizes([best])[0], 'neuron')})"
        if best and len(sizes) > 1 and not several
        else ""
    )
    return [f"{where}, {fitted}, and the one with the lowest validation loss was kept{size}."]


def _sizes(fits: Iterable[Trial | Entry]) -> list[int]:
    return sorted({cast(int, own.changes[_SIZE]) for own in fits if _SIZE in own.changes})


def _decision(facts: Facts) -> list[str]:
    policy, model = facts.config["decision"], facts.record.kept.model
    held_out = "the held-out predictions" if model.leaderboard else f"the validation {facts.rows}"
    sentences = []
    if policy["calibrate"]:
        sentences.append(f"Scores were calibrated by Platt scaling on {held_out}.")
    elif model.decision.calibrated and model.leaderboard:
        sentences.append(f"Scores were calibrated on {held_out}.")
    elif model.decision.calibrated and facts.config["model"].get("family") == "svm":
        sentences.append(f"Scores were calibrated on inner folds of the training {facts.rows}.")
    if policy["prevalence"]:
        share = f"{policy['prevalence'] * 100:g}%"
        sentences.append(f"Scores were shifted to a prevalence of {share} for {model.classes[1]}.")
    costs = policy["miss_cost"], policy["false_alarm_cost"]
    aim = ""
    if policy["recall"]:
        aim = f"to reach a recall of {policy['recall']:g}"
    elif any(costs):
        miss, alarm = (own or 1 for own in costs)
        aim = f"for the least cost, with {miss:g} for a miss and {alarm:g} for a false alarm"
    elif policy["threshold"] == "f1":
        aim = "for the best F1"
    if aim:
        sentences.append(f"The threshold for {model.classes[1]} was chosen on {held_out} {aim}.")
    elif policy["threshold"] != 0.5:
        sentences.append(
            f"The threshold for {model.classes[1]} was fixed at {policy['threshold']:g}."
        )
    return sentences


def _study(facts: Facts) -> list[str]:
    outcome = facts.record.outcome
    if outcome.study == "search":
        return _search(facts)
    sentences = _arms(facts)
    if outcome.study == "overfitting":
        sizes = _sizes(facts.record.findings.plan)
        each = (
            f" for each size from {sizes[0]} to {sizes[-1]} hidden neurons"
            if len(sizes) > 1
            else ""
        )
        sentences.append(
            f"The best and the last epoch were both tested{each}, to measure overfitting."
        )
    elif outcome.study not in ("grid", "growing_neurons", "repeated"):
        sentences.append(f"The study {outcome.study} planned the fits and chose the kept model.")
    elif "ranking" in facts.found:
        sentences.append(_ranking(facts))
    return sentences


def _arms(facts: Facts) -> list[str]:
    arms = [own.labels for own in facts.record.findings.sweep.arms]
    if len(arms) == 1:
        return []
    values: dict[str, dict[str, None]] = {}
    for labels in arms:
        for key, value in labels.items():
            values.setdefault(key, {})[str(value) if key == ARM else hydra_text(value)] = None
    varied = listed(
        f"{'the treatment' if key == ARM else key} ({listed(own, most=6)})"
        for key, own in values.items()
        if len(own) > 1
    )
    kept = title(arms[facts.record.kept.entry.arm])
    return [
        f"There were {len(arms):,} variants, which differed in {varied or 'nothing'}; the above "
        f"describes {kept}."
    ]


def _ranking(facts: Facts) -> str:
    ranking, record = facts.found["ranking"], facts.record
    if not facts.assessed.model.data.val:
        return f"Without validation {facts.rows} they were not ranked, and the first was kept."
    metric, arms = TITLES[ranking["metric"]], record.findings.sweep.arms
    configurations = {title(unseeded(own.labels)) for own in arms}
    over_seeds = ", first by its mean over seeds" if 1 < len(configurations) < len(arms) else ""
    rivals = {
        own.model.row_keys["val"]
        for own in record.results
        if own.selected and own.entry.place == facts.assessed.entry.place
    }
    among = ", among those on the first variant's split" if len(rivals) > 1 else ""
    if facts.pools_folds:
        return (
            f"Each fold chose its variant by validation {metric}{over_seeds}{among}, and the final "
            "model is the best over all folds."
        )
    return f"That variant was chosen by validation {metric}{over_seeds}{among}."


def _search(facts: Facts) -> list[str]:
    found, sweep = facts.found["search"], facts.record.findings.sweep
    groups = (key for arm in sweep.arms for key in arm.labels)
    ranges = (text.lstrip("+") for own in sweep.configs for text in own["study"]["space"])
    space = listed(dict.fromkeys([*groups, *ranges]), most=12)
    sampler = _SAMPLERS[facts.config["study"]["sampler"]]
    pruned = f", of which {found['pruned']:,} were stopped early" if found["pruned"] else ""
    draws = f", averaged over {found['val_seeds']} draws of the validation {facts.rows}"
    tested = " Only the winner was tested." if facts.assessed.model.data.test else ""
    return [
        f"Hyperparameters were searched by {sampler} over {space} (in Hydra's notation), "
        "with "
        f"{counted(found['candidates'], 'candidate')}{pruned}.",
        f"They were ranked by validation {TITLES[found['metric']]}"
        f"{draws if found['val_seeds'] > 1 else ''}.{tested}",
    ]


def _failures(facts: Facts) -> list[str]:
    failed = sum(len(own.trials) for own in facts.record.results if own.status == "failed")
    return [f"The results leave out {counted(failed, 'failed fit')}."] if failed else []
