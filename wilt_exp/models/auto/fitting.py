"""Fitting the pieces of a portfolio: together where their family can, or else side by side."""

import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event, Lock

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.errors import UserError
from wilt_exp.base.threads import map_in_order
from wilt_exp.models.adapted import Adapted
from wilt_exp.models.auto.member import blaming_member
from wilt_exp.models.auto.pieces import UNTEMPERED, FittedPiece, Piece
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.library_calls import one_blas_thread

_QUICK_SECONDS = 2.0
"""Pieces are written to files only after this time, so a quick run writes none."""


class PieceFitter:
    def __init__(self, whole: Job, pieces: Sequence[Piece], monitor: Monitor) -> None:
        self._whole, self._pieces, self._monitor = whole, pieces, monitor
        self._checkpoint = monitor.checkpoint(whole)
        self._shares = dict.fromkeys(pieces, 0.0)
        self._lock, self._abandoned = Lock(), Event()

    def fit(self, *, keep_all: bool = False) -> dict[Piece, FittedPiece]:
        """Those that an earlier run or a cluster job has kept are read instead."""
        fitted = {piece: kept for piece in self._pieces if (kept := self._kept(piece))}
        self.report(list(fitted), 1)
        keep_from = time.monotonic() + (0 if keep_all else _QUICK_SECONDS)
        # Libraries change both settings for a while, and threads would restore them out of turn.
        with one_blas_thread(), warnings.catch_warnings():
            for piece, own in self._fit_all([own for own in self._pieces if own not in fitted]):
                fitted[piece] = own
                if (path := self.file(piece, "fitted")) and time.monotonic() >= keep_from:
                    own.write(path)
        return fitted

    def file(self, piece: Piece, stage: str) -> Path | None:
        path = self._checkpoint
        return path and path.with_suffix(f".{piece.name}.{stage}{path.suffix}")

    def report(self, pieces: Sequence[Piece], share: float) -> None:
        """Also the moment at which a thread gives up, once its result is no longer wanted."""
        if self._abandoned.is_set():
            raise InterruptedError
        with self._lock:
            self._shares |= dict.fromkeys(pieces, share)
            self._monitor.progress(sum(self._shares.values()) / len(self._shares))

    def _kept(self, piece: Piece) -> FittedPiece | None:
        path = self.file(piece, "fitted")
        return FittedPiece.read(path) if path else None

    def _fit_all(self, pieces: Sequence[Piece]) -> Iterator[tuple[Piece, FittedPiece]]:
        by_member: dict[str, list[Piece]] = {}
        for piece in pieces:
            by_member.setdefault(piece.member.name, []).append(piece)
        for own in by_member.values():
            yield from zip(own, self._fit_member(own), strict=True)

    def _fit_member(self, pieces: Sequence[Piece]) -> Iterator[FittedPiece]:
        first = pieces[0].member.job(self._whole, self._whole.problem, 0)
        threads = min(first.trainer.cores, len(pieces))
        if first.model.fits_together(first):
            yield from self._fit_in_one_call(pieces, self._whole)
        elif first.model.capabilities.concurrent and threads > 1:
            yield from map_in_order(self._fit_on_one_thread, pieces, threads, self._abandoned)
            self._abandoned.clear()
        else:
            for piece in pieces:
                yield from self._fit_in_one_call([piece], self._whole)

    def _fit_on_one_thread(self, piece: Piece) -> FittedPiece:
        whole = replace(self._whole, trainer=replace(self._whole.trainer, threads=1))
        return self._fit_in_one_call([piece], whole)[0]

    def _fit_in_one_call(self, pieces: Sequence[Piece], whole: Job) -> list[FittedPiece]:
        start, member = time.perf_counter(), pieces[0].member
        transforms, jobs = [], []
        for piece in pieces:
            transform, problem = piece.fold.prepared_for(member)
            transforms.append(None if transform.is_identity else transform)
            jobs.append(member.job(whole, problem, piece.seed))
        monitor = _PieceMonitor(self, pieces)
        with blaming_member(member.name):
            fits = jobs[0].model.fit_together(jobs, monitor)
            scores = list(map(_held_out_scores, jobs, fits))
        monitor.progress(1)
        seconds = (time.perf_counter() - start) / len(pieces)
        return [
            FittedPiece(Adapted(fit.classifier, transform, UNTEMPERED), own, seconds)
            for fit, transform, own in zip(fits, transforms, scores, strict=True)
        ]


def _held_out_scores(job: Job, fit: Fit) -> Floats:
    x = job.problem.x_val
    scores = fit.classifier.scores(x) if len(x) else np.empty((0, len(job.problem.classes)))
    if not np.isfinite(scores).all():
        raise UserError("Its scores are not numbers (NaN). Mend it, or set the member to null.")
    return scores.astype(np.float32)


@dataclass
class _PieceMonitor(Monitor):
    fitter: PieceFitter
    pieces: Sequence[Piece]

    def progress(self, share: float) -> None:
        self.fitter.report(self.pieces, share)

    def checkpoint(self, job: Job) -> Path | None:
        return self.fitter.file(self.pieces[0], "epochs") if len(self.pieces) == 1 else None
