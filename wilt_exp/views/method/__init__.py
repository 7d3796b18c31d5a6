"""A paragraph of method, from the record alone: data, split, model, selection, tests, versions."""

from collections.abc import Sequence
from itertools import takewhile

from wilt_exp.base.elements import Element, Text
from wilt_exp.record.findings import Part
from wilt_exp.record.record import Record
from wilt_exp.views.method.data import data_sentences
from wilt_exp.views.method.facts import Facts, listed
from wilt_exp.views.method.model import model_sentences, version_sentence
from wilt_exp.views.method.selection import selection_sentences
from wilt_exp.views.method.uncertainty import comparison_sentences, uncertainty_sentences

HEADING = "Method"
_POSITION = 95


def method_part(record: Record) -> Part:
    return Part(HEADING, [Text(" ".join(_sentences(Facts(record))))], _POSITION)


def compared_method_part(records: Sequence[Record]) -> Part:
    """Each record's paragraph, after the beginning that all share, and how they were compared."""
    is_ambiguous = len({own.name for own in records}) < len(records)
    sentences = {
        str(own.path) if is_ambiguous else own.name: _sentences(Facts(own)) for own in records
    }
    first, *others = sentences.values()
    # A sentence may lean on those before it, so only a common beginning can stand alone.
    shared = list(takewhile(lambda own: all(own in other for other in others), first))
    by_text: dict[str, list[str]] = {}
    for name, own in sentences.items():
        by_text.setdefault(" ".join(s for s in own if s not in shared), []).append(name)
    texts = [
        " ".join(shared),
        *(f"For {listed(names, len(names))}: {text}" for text, names in by_text.items() if text),
        " ".join(comparison_sentences(records)),
    ]
    elements: list[Element] = [Text(text) for text in texts if text]
    return Part(HEADING, elements, _POSITION)


def _sentences(facts: Facts) -> list[str]:
    return [
        *data_sentences(facts),
        *model_sentences(facts),
        *selection_sentences(facts),
        *uncertainty_sentences(facts),
        version_sentence(facts),
    ]
