"""The order of the training rows, and loaders of (x, y) batches for Lightning's own loop."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Sampler, TensorDataset

from wilt_exp.models.family import Job
from wilt_exp.models.general.fitting import Fitting
from wilt_exp.models.general.sizing import is_full_batch

Loader = DataLoader[tuple[Tensor, ...]]


def row_orders(job: Job, epoch: int, count: int) -> list[Tensor]:
    """Seeds torch too: with order and dropout from seed and epoch, a resumed fit draws the same."""
    draws = np.random.default_rng([job.seed, epoch])
    torch.manual_seed(int(draws.integers(2**63)))
    return [torch.from_numpy(draws.permutation(len(job.problem.y_train))) for _ in range(count)]


class _ShuffledBatches(Sampler[Tensor]):
    """The rows left over join the batches, so none is too small to normalise."""

    def __init__(self, job: Job, batch_size: int) -> None:
        self._job, self._steps, self._epoch = job, len(job.problem.y_train) // batch_size, 0

    def set_epoch(self, epoch: int) -> None:
        """Lightning calls it."""
        self._epoch = epoch

    def __len__(self) -> int:
        return self._steps

    def __iter__(self) -> Iterator[Tensor]:
        # As a generator it draws with the first batch, which is after `set_epoch`.
        yield from row_orders(self._job, self._epoch, 1)[0].tensor_split(self._steps)


def training_loader(fitting: Fitting) -> Loader:
    job, x, y = fitting.job, fitting.x_train, fitting.y_train
    if is_full_batch(job):
        return _loader(x, y, [torch.arange(len(y))])
    return _loader(x, y, _ShuffledBatches(job, fitting.course.batch_size))


def validation_loader(fitting: Fitting, batch_size: int) -> Loader | list[Loader]:
    """An empty list without validation rows; None would call the module's own `val_dataloader`."""
    x, y = fitting.x_val, fitting.y_val
    return _loader(x, y, torch.arange(len(y)).split(batch_size)) if len(y) else []


def _loader(x: Tensor, y: Tensor, batches: Iterable[Tensor]) -> Loader:
    """It takes a batch's rows at once, and leaves torch's shared generator alone."""
    return DataLoader(
        TensorDataset(x, y), batch_size=None, sampler=batches, generator=torch.Generator()
    )
