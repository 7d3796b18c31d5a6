"""How each member of a portfolio did, and whether a readable one would do as well as the whole."""

from dataclasses import dataclass

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.base.elements import Cell, Element, Table, Text
from wilt_exp.evaluation.evidence import LEVEL
from wilt_exp.models.leaderboard import Leaderboard, Standing
from wilt_exp.record.findings import Part

_METRICS = {"accuracy": "accuracy", "macro_f1": "macro F1", "log_loss": "log loss"}


@dataclass(frozen=True, kw_only=True)
class Members(Analysis):
    def parts(self, subject: Subject) -> list[Part]:
        if (board := subject.leaderboard) is None:
            return []
        commands = {own.name: subject.command_with(own.overrides) for own in board.members}
        readable = [own for own in board.members if own.p is not None]
        shown = max(readable, key=lambda own: own.metrics["accuracy"], default=board.members[0])
        elements: list[Element] = [_standings(board), *(_verdict(o, board) for o in readable)]
        advice = f"To fit {shown.name} alone (the report has each member's command):"
        elements += [Text(advice), Text(commands[shown.name], is_command=True)]
        details = [Table("Each member alone", ["member", "command"], list(commands.items()))]
        if board.left_out:
            details.append(Table("Left out", ["member", "why"], list(board.left_out.items())))
        return [
            Part("The portfolio", elements, 35, in_terminal=True),
            Part("The members", [*details], 65),
        ]


def _standings(board: Leaderboard) -> Table:
    metrics = _METRICS if board.rows else {}
    rows: list[list[Cell]] = [
        [own.name, own.weight, *(own.metrics[name] for name in metrics), own.seconds]
        for own in (board.whole, *board.members)
    ]
    return Table(
        "Leaderboard", ["member", "weight", *metrics.values(), "seconds"], rows, _note(board)
    )


def _note(board: Leaderboard) -> str:
    if not board.rows:
        return "Too few rows or groups could be held out, so all members weigh alike."
    source = f"{board.folds} inner folds" if board.folds > 1 else "one validation split"
    return (
        f"On the {board.rows:,} rows held out in {source}. Networks and boosting also stop early "
        "on these rows, which flatters them; test rows give the estimate."
    )


def _verdict(member: Standing, board: Leaderboard) -> Text:
    own, whole = member.metrics["accuracy"], board.whole.metrics["accuracy"]
    assert member.p is not None
    verdict = "cannot be told apart from"
    if member.p < LEVEL:
        verdict = f"is clearly {'worse' if own < whole else 'better'} than"
    p = f"p = {member.p:.3f}" if member.p >= 0.001 else "p < 0.001"
    return Text(
        f"{member.name} alone {verdict} the whole: accuracy {own:.3f} against {whole:.3f}, {p}."
    )


ANALYSIS = Members
