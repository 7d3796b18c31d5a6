"""The method's sentences on the data, its split and its preparation."""

from pathlib import Path

from wilt_exp.base.scenes import Scene
from wilt_exp.base.sections import as_list
from wilt_exp.data.tables.spelling import counted
from wilt_exp.views.method.facts import Facts, listed

_KNOWN_DATA = {
    "wilt_derived": "a rebalanced subset of the UCI Wilt data set",
    "wilt_official": "the UCI Wilt data set",
    "covertype": "the UCI Covertype data set",
    "covertype_sample": "a sample of the UCI Covertype data set",
    "DataFrame": "a table",
    "nc_landsat": "a Landsat 7 scene of Raleigh, North Carolina",
}
_PROJECTIONS = {"PC": "principal component", "CC": "canonical component"}


def data_sentences(facts: Facts) -> list[str]:
    return [_data(facts), *_split(facts), *_cleaning(facts), *_transform(facts)]


def _data(facts: Facts) -> str:
    data, frame = facts.assessed.model.data, facts.frame
    amount = f"{data.rows:,} {facts.rows}"
    elements = (own for part in facts.record.outcome.parts for own in part.elements)
    if scene := next((own for own in elements if isinstance(own, Scene)), None):
        amount += f" in {counted(sum(own.sites for own in scene.classes), 'labelled site')}"
    inputs = counted(len(frame.transform.inputs), "band" if facts.is_imagery else "input")
    names = f" ({', '.join(frame.classes)})" if len(frame.classes) <= 10 else ""
    classes = f"{len(frame.classes)} classes{names}"
    return f"The data were {_source(facts)}: {amount}, with {inputs} and {classes}."


def _source(facts: Facts) -> str:
    section, name = facts.config["data"], facts.assessed.model.data.name
    if section.get("source") == "raster":
        images = listed((Path(own).name for own in as_list(section["images"])), most=4)
        return f"the imagery in {images}, labelled by {Path(section['labels']).name}"
    return _KNOWN_DATA.get(name, name)


def _split(facts: Facts) -> list[str]:
    data, split, rows = facts.assessed.model.data, facts.config["split"], facts.rows
    if not (data.val or data.test):
        return [f"No {rows} were held out."]
    sizes = {"training": data.train, "validation": data.val, "test": data.test}
    sides = f"{listed(f'{count:,} {side}' for side, count in sizes.items() if count)} {rows}"
    if data.split == "official":
        sentences = [f"The supplied test set was kept apart, which gave {sides}."]
    elif split["folds"]:
        divided = f"The {rows} were divided {_manner(facts)} into {split['folds']} folds."
        sentences = [divided, _folds(facts, sides)]
    else:
        sentences = [f"The {rows} were split {_manner(facts)} into {sides}."]
    if split["keep_twins"] and data.split != "official":
        sentences.append(f"Identical {rows} stayed on one side.")
    return [*sentences, *_repeats(facts)]


def _manner(facts: Facts) -> str:
    method = facts.assessed.model.data.split
    keeps_groups = method in ("group", "blocks") or facts.record.outcome.testing.groups
    whole = f" by whole {facts.groups}" if keeps_groups else ""
    return f"at random{whole}" + ("" if method == "random" else ", stratified by class,")


def _folds(facts: Facts, sides: str) -> str:
    if facts.pools_folds:
        return _pooled(facts)
    if facts.record.outcome.repeats and "fold" in facts.assessed.entry.place:
        return f"Each fold was the test set once; the first gave {sides}."
    return f"Only fold {(facts.config['split']['fold'] or 0) + 1} was tested, which gave {sides}."


def _pooled(facts: Facts) -> str:
    data, tested, rows = facts.assessed.model.data, facts.record.outcome.testing.rows, facts.rows
    aside = ""
    if data.val:
        aside = f", with about {data.val / data.rows:.0%} of the {rows} set aside for validation"
    untested = ""
    if tested < data.train + data.val + data.test:
        untested = " (a class that lay all in one place was never held out)"
    return (
        f"Each fold was the test set once{aside}, and the predictions for {tested:,} {rows} were "
        f"pooled{untested}; the final model was then fitted to "
        f"{facts.record.kept.model.data.train:,} {rows}."
    )


def _repeats(facts: Facts) -> list[str]:
    repeats = facts.record.outcome.repeats or 1
    if repeats == 1:
        return []
    is_official = facts.assessed.model.data.split == "official"
    drawn = "seeds and the same test set" if is_official else "splits and seeds"
    return [
        f"This was done {repeats:,} times, with new {drawn}; counts, and the charts of a single "
        "model, are those of the first."
    ]


def _cleaning(facts: Facts) -> list[str]:
    cleaning, rows = facts.config["cleaning"], facts.rows
    if not cleaning["fences_from"]:
        return []
    source = (
        f"all {rows}, test {rows} included"
        if cleaning["fences_from"] == "all"
        else f"the training {rows}"
    )
    fences = (
        f"with a value more than {cleaning.get('factor', 3):g} interquartile ranges beyond the "
        f"quartiles of {source}"
    )
    where = " in the first fold" if facts.pools_folds else ""
    removed = f"were removed ({facts.assessed.model.data.removed:,}{where})"
    if cleaning.get("remove_from") == "all":
        return [f"Before the split, {rows} {fences}, {removed}."]
    return [f"Training {rows} {fences}{',' * (cleaning['fences_from'] == 'all')} {removed}."]


def _transform(facts: Facts) -> list[str]:
    transform = facts.frame.transform
    if not transform.numeric:
        return []
    steps = {
        "transformed by a signed log(1 + |x|)": transform.log,
        "clipped where extreme": bool(transform.clipped),
        "standardised": transform.centre is not None,
    }
    done = [step for step, is_done in steps.items() if is_done]
    if transform.projection is not None:
        kind = _PROJECTIONS[transform.component_prefix]
        done.append(f"projected on {counted(transform.projection.shape[1], kind)}")
    is_learned = done != list(steps)[:1]
    learned = f", using the training {facts.rows} alone" if is_learned else ""
    return [f"Numeric inputs were {listed(done)}{learned}."] if done else []
