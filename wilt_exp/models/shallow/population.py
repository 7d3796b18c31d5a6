"""Many shallow networks, laid out for the fused kernel."""

from collections.abc import Sequence

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.models.family import Fit, Job
from wilt_exp.models.shallow import layout
from wilt_exp.models.shallow.kernel import LOCK_STRIDE, advance
from wilt_exp.models.shallow.lbfgs import work_size
from wilt_exp.models.shallow.objective import scratch_size
from wilt_exp.models.shallow.simd import WIDTH
from wilt_exp.models.shallow.start import Shape, starting_weights

_SHARES = 64
_CACHE_LINE = 64


class Population:
    def __init__(self, jobs: Sequence[Job], shapes: Sequence[Shape], epochs: Sequence[int]) -> None:
        self._shapes = shapes
        self._tiles: list[Floats] = []
        self._tile_floats = 0
        self._placed: dict[tuple[object, ...], tuple[int, ...]] = {}
        self.members = members = np.zeros(len(jobs), layout.MEMBER)
        members[list(layout.SETTINGS)] = list(map(self._settings, jobs, shapes, epochs))
        members["epoch"] = -1
        members["state_at"], self._state = _arena(members["size"] * layout.STATE_VECTORS)
        members["curves_at"], self._curves = _arena(2 * (members["max_epochs"] + 1))
        self._data = _aligned_zeros(self._tile_floats)
        np.concatenate(self._tiles, out=self._data)
        self._tiles.clear()
        self._locks = np.zeros(min(len(jobs), _SHARES) * LOCK_STRIDE, np.int64)
        for job, shape, at in zip(jobs, shapes, members["state_at"].tolist(), strict=True):
            start = starting_weights(shape, job.seed)
            self._state[at : at + len(start)] = start

    def workspace(self) -> Floats:
        """One thread's."""
        size, hidden, outputs = (self.members[name].max() for name in ("size", "hidden", "outputs"))
        return _aligned_zeros(work_size(size) + scratch_size(hidden, outputs))

    def advance(self, workspace: Floats, rounds: Ints) -> int:
        arrays = (self.members, self._state, self._data, self._curves, self._locks)
        return advance(*arrays, workspace, rounds)

    @property
    def work_per_round(self) -> int:
        """Roughly, in multiply-adds."""
        return int(self.members["size"] @ self.members["train_tiles"]) * WIDTH

    @property
    def finished(self) -> bool:
        return bool(self.members["stop"].all())

    @property
    def progress(self) -> float:
        members = self.members
        return np.where(members["stop"], 1, members["epoch"] / members["max_epochs"]).mean()

    def fits(self) -> list[Fit]:
        names = ["state_at", "size", "curves_at", "epoch", "best_epoch", "stop", "val_tiles"]
        rows = self.members[names].tolist()
        return [self._fit(shape, *row) for shape, row in zip(self._shapes, rows, strict=True)]

    def _fit(
        self,
        shape: Shape,
        state_at: int,
        size: int,
        curves_at: int,
        epoch: int,
        best_epoch: int,
        stop: int,
        val_tiles: int,
    ) -> Fit:
        # A copy, so that a network does not keep the whole population's memory alive.
        weights = self._state[state_at : state_at + (layout.BEST + 1) * size].copy()
        end = curves_at + 2 * (epoch + 1)
        curves = {"train/loss": self._curves[curves_at:end:2]}
        if val_tiles:
            curves["val/loss"] = self._curves[curves_at + 1 : end : 2]
        return Fit(
            classifier=shape.network(weights[layout.BEST * size :]),
            last=shape.network(weights),
            curves=curves,
            best_epoch=best_epoch,
            stop=layout.STOPS[stop],
        )

    def _settings(self, job: Job, shape: Shape, epochs: int) -> tuple[float, ...]:
        """In the order of `layout.SETTINGS`."""
        assert job.optimizer is not None
        rows = self._rows(job)
        return (
            *shape,
            -(-shape.parameters // WIDTH) * WIDTH,
            *rows,
            layout.LOSSES.index(job.loss.kind),
            epochs,
            job.trainer.patience or 0,
            job.loss.gamma,
            job.optimizer.l2,
            job.optimizer.tolerance,
        )

    def _rows(self, job: Job) -> tuple[int, ...]:
        """Where the job's training and validation tiles lie. Jobs share equal ones."""
        problem = job.problem
        key = (problem, job.loss.kind, job.class_weights.tobytes())
        if key not in self._placed:
            weights = job.row_weights
            self._placed[key] = (
                *self._place(problem.x_train, problem.y_train, weights),
                *self._place(problem.x_val, problem.y_val, weights),
            )
        return self._placed[key]

    def _place(self, x: Floats, y: Ints, weights: Floats) -> tuple[int, int]:
        at, (rows, inputs) = self._tile_floats, x.shape
        tiles = -(-rows // WIDTH)
        table = np.zeros((tiles * WIDTH, inputs + layout.TILE_EXTRAS), np.float32)
        table[:rows, :inputs], table[:rows, inputs] = x, y
        table[:rows, inputs + 1] = weights[y] / max(rows, 1)
        self._tiles.append(table.reshape(tiles, WIDTH, table.shape[1]).swapaxes(1, 2).ravel())
        self._tile_floats += table.size
        return at, tiles


def _arena(sizes: Ints) -> tuple[Ints, Floats]:
    """One array with room for all, and where each one's part starts."""
    return np.cumsum(sizes) - sizes, _aligned_zeros(int(sizes.sum()))


def _aligned_zeros(count: int) -> Floats:
    """A vector that straddles two cache lines takes twice as long to load."""
    room = np.zeros(count + _CACHE_LINE // 4, np.float32)
    skipped = -room.ctypes.data % _CACHE_LINE // 4
    return room[skipped : skipped + count]
