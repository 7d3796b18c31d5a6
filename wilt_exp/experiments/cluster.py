"""Fitting shards of a plan as the jobs of a Hydra launcher."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType

from wilt_exp.base.cores import available_cores
from wilt_exp.base.errors import Interrupted, UserError
from wilt_exp.base.user_code import notice_edits
from wilt_exp.config.launcher import Launcher
from wilt_exp.experiments.fitter import Fitter
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.record.batches import Batches
from wilt_exp.record.files import BATCHES
from wilt_exp.record.results import Result

_LEAST_SHARDS = 8


@dataclass(kw_only=True)
class Cluster:
    folder: Path
    batches: Batches
    preparer: Preparer
    launcher: Launcher
    shards: int | None
    advance: Callable[[float], None]
    _tried: set[str] = field(default_factory=set)

    def fit(self, selections: Sequence[Selection], pruner: MedianPruner | None) -> Iterator[Result]:
        pending = [own for own in selections if own.entry.key not in self._tried]
        if not pending:
            return
        most = self.shards or max(_LEAST_SHARDS, available_cores())
        if len(pending) < most and (pieces := max(map(self._pieces, pending))):
            # Too few selections to occupy the jobs, so these first share out the pieces of each.
            count = min(most, pieces)
            self._launch(_PieceShards(self.folder.absolute(), pending, count), count)
        count = min(most, len(pending))
        shards = [
            pending[n * len(pending) // count : (n + 1) * len(pending) // count]
            for n in range(count)
        ]
        self._launch(_Shards(self.folder.absolute(), shards, pruner), count)
        self._tried.update(own.entry.key for own in pending)
        self.advance(sum(len(own.trials) for own in pending))
        results = self.batches.refresh().results
        yield from (r for own in pending if (r := results[own.entry.key]).status == "failed")

    def _pieces(self, selection: Selection) -> int:
        if not selection.settings.model.capabilities.inner_folds:
            return 0
        job = self.preparer.prepare(selection.settings).jobs(selection.settings, selection.trials)[
            0
        ]
        return job.model.pieces(job)

    def _launch(self, work: Callable[[int], None], count: int) -> None:
        logs = self.folder.absolute() / "launcher"
        try:
            self.launcher.launch(work, count, logs)
        except Exception as error:
            cause = (str(error).strip() or repr(error)).splitlines()[0].rstrip(".:")
            raise UserError(
                f"A job of the launcher did not finish: {cause}. Its logs are in {logs}. Finished "
                f"work is kept: run the command again with out={self.folder}, and with a higher "
                "hydra.launcher.timeout_min if the job ran out of time."
            ) from error


@dataclass(frozen=True)
class _Shards:
    """The work of the jobs. Each writes its batches straight into the record."""

    folder: Path
    shards: Sequence[Sequence[Selection]] = field(repr=False)
    pruner: MedianPruner | None

    def __call__(self, shard: int) -> None:
        batches = Batches(self.folder / BATCHES).refresh()
        # A job that is requeued has done a part already.
        done = {key for key, result in batches.results.items() if result.selected}
        pending = [own for own in self.shards[shard] if own.entry.key not in done]
        _check_code(pending)
        fitter = Fitter(folder=self.folder, batches=batches, preparer=Preparer(), shard=shard)
        with _ending_on_time_out():
            list(fitter.fit(pending, self.pruner))


@dataclass(frozen=True)
class _PieceShards:
    """Each job takes its turn of every selection's pieces, and leaves them as checkpoints."""

    folder: Path
    selections: Sequence[Selection] = field(repr=False)
    count: int

    def __call__(self, shard: int) -> None:
        _check_code(self.selections)
        batches = Batches(self.folder / BATCHES)
        fitter = Fitter(folder=self.folder, batches=batches, preparer=Preparer(), shard=shard)
        with _ending_on_time_out():
            for selection in self.selections:
                # The selection's own job meets the same fault later, and records it as a failure.
                with suppress(Exception):
                    fitter.fit_pieces(selection, slice(shard, None, self.count))


def _check_code(selections: Sequence[Selection]) -> None:
    """A job may start hours after its command."""
    notice_edits()
    for selection in selections:
        for module, file in selection.settings.code.items():
            if file.path and file.digest != selection.code.get(module):
                raise UserError(f"{file.relative_name} has changed since the command was started")


@contextmanager
def _ending_on_time_out() -> Iterator[None]:
    """On SIGUSR2, submitit raises an ordinary error inside whatever runs, as if that had failed.

    It becomes an interruption, which keeps what is finished, and then an exit: Hydra would catch an
    error, and the job would report success.
    """
    submitits = signal.getsignal(signal.SIGUSR2)
    if not callable(submitits) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(number: int, frame: FrameType | None) -> None:
        try:
            submitits(number, frame)
        except Exception as error:
            raise Interrupted(number) from error

    signal.signal(signal.SIGUSR2, interrupt)
    try:
        yield
    except Interrupted as interruption:
        raise SystemExit(f"Stopped: {interruption.__cause__}") from None
    finally:
        signal.signal(signal.SIGUSR2, submitits)
