"""Which band of an image holds each input of a model. A doubtful order is never guessed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.origin import RememberedBand
from wilt_exp.data.raster.bands import Band, find_band, numbered, with_nodata
from wilt_exp.data.tables.spelling import listing
from wilt_exp.models.saved import Model


@dataclass(frozen=True)
class Match:
    bands: list[Band]
    """One for each input of the model."""
    notes: list[str]


def match_bands(
    model: Model, bands: Sequence[Band], mapping: str | None = None, nodata: float | None = None
) -> Match:
    """`mapping` is the value of --bands. Without `nodata`, the one given for training holds."""
    names = [column.name for column in model.inputs]
    origin = model.frame.origin
    trained = origin.bands or [RememberedBand(name=name) for name in names]
    used = list(origin.used or range(len(names)))
    if mapping is not None:
        places, how = _as_told(mapping, names, bands), None
    else:
        places, how = _recognise(trained, used, bands, from_table=not origin.bands)
    bands = with_nodata(bands, nodata)
    chosen = [bands[place] for place in places]
    notes = []
    if how:
        pairs = zip(names, (band.name for band in chosen), strict=True)
        listed = [name if name == found else f"{name} = {found}" for name, found in pairs]
        notes.append(f"Bands were {how}: {listing(listed)}.")
    if nodata is None:
        chosen = [_with_nodata_of(trained[p], band) for p, band in zip(used, chosen, strict=True)]
        given = sorted({b.given_nodata for b in chosen if b.given_nodata is not None})
        notes += [f"As in training, {n:g} is nodata. --nodata nan turns that off." for n in given]
    return Match(chosen, notes)


def _with_nodata_of(trained: RememberedBand, band: Band) -> Band:
    """An image that differs in declaring nodata is another product, with other conventions."""
    alike = trained.declares_nodata == (band.nodata is not None)
    return replace(band, given_nodata=trained.given_nodata) if alike else band


def _as_told(mapping: str, names: Sequence[str], bands: Sequence[Band]) -> list[int]:
    items = [item.strip() for item in mapping.split(",")]
    if any("=" in item for item in items):
        pairs = (item.rpartition("=") for item in items)
        given = {name.strip(): band for name, _, band in pairs}
        for unknown in given.keys() - set(names):
            raise UserError(
                f"--bands names the input {unknown!r}, and the model's inputs are "
                f"{', '.join(names)}.{suggestion(unknown, names)}"
            )
        items = [given[name] for name in names if name in given]
    if len(items) != len(names):
        raise UserError(f"--bands needs one band for each of {', '.join(names)}; got {mapping}.")
    return [find_band(bands, item, "--bands") for item in items]


def _recognise(
    trained: Sequence[RememberedBand], used: list[int], bands: Sequence[Band], *, from_table: bool
) -> tuple[list[int], str | None]:
    """The places of the inputs, and how they were found if that is worth saying."""
    offered = [band.remembered() for band in bands]
    before, now = [band.name for band in trained], [band.name for band in bands]
    if before == now:
        return used, None
    if sorted(before) == sorted(now):
        return [now.index(before[place]) for place in used], "matched by name"
    same_count = len(before) == len(now)
    # Names such as may_band2 tell nothing alone, but they do show a file that changed its place.
    partly_known = any(name in now and now.index(name) != n for n, name in enumerate(before))
    for wanted, present in zip(_keys(trained), _keys(offered), strict=True):
        places = {key: place for place, key in enumerate(present) if key}
        if all(wanted[place] in places for place in used):
            return [places[wanted[place]] for place in used], "matched by name"
        partly_known |= same_count and _disagree(wanted, present)
    if from_table:
        cause = "The model learned from a table, and the bands do not have its columns' names"
    elif not same_count:
        cause = f"The model learned from {len(trained)} bands, and {len(offered)} were given"
    elif partly_known:
        cause = "The bands' names show that they are not the model's, or not in its order"
    else:
        return used, "taken in the order given"
    example = ",".join(f"{before[place]}={n}" for n, place in enumerate(used[:2], 1))
    raise UserError(
        f"{cause}.\n  The model's: {numbered(before)}\n"
        f"  Given: {numbered(now)}\n"
        f'Say which band holds each input: --bands "{example}{",..." * (len(used) > 2)}"'
    )


def _keys(bands: Sequence[RememberedBand]) -> Iterator[list[str]]:
    """Ways to know a band, from the strictest. An empty key tells nothing."""
    names = [band.name if band.named else "" for band in bands]
    descriptions = [band.description for band in bands]
    yield _unique([name.casefold() for name in names])
    yield _unique([text.casefold() for text in descriptions])
    yield _own_words(names)


def _unique(keys: list[str]) -> list[str]:
    counts = Counter(keys)
    return [key if counts[key] == 1 else "" for key in keys]


def _own_words(names: Sequence[str]) -> list[str]:
    """What sets each name apart: b4 of LC08_20200102_B04, which holds for any date."""
    unpadded = (re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold()) for name in names)
    words = [set(re.findall(r"[^\W_]+", name)) for name in unpadded]
    counts = Counter(word for own in words for word in own)
    return [" ".join(sorted(word for word in own if counts[word] == 1)) for own in words]


def _disagree(wanted: Sequence[str], present: Sequence[str]) -> bool:
    """Whether the two sides use one vocabulary, and yet name some place differently."""
    shared = (set(wanted) & set(present)) - {""}
    pairs = zip(wanted, present, strict=True)
    return bool(shared) and any(a != b and ((a and b) or {a, b} & shared) for a, b in pairs)
