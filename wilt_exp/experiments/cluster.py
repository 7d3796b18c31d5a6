"""Running shards of a plan through a Hydra launcher: joblib, or submitit on Slurm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from wilt_exp.base.cores import available_cores
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import hydra_text
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.experiments.runner import Runner
from wilt_exp.record.batches import FAILED

_LEAST_SHARDS = 8


@dataclass(frozen=True)
class _Shards:
    """Hydra's task function. A job writes its batches straight into the record."""

    folder: Path
    shards: Sequence[Sequence[Selection]] = field(repr=False)
    pruner: MedianPruner | None

    def __call__(self, config: DictConfig) -> None:
        _ShardRunner(self.folder, Preparer()).run(self.shards[config.shard], self.pruner)


class _ShardRunner(Runner):
    def report_failure(self, selection: Selection, trace: str) -> None:
        """The coordinator does, since nobody watches a job's output."""

    def stop_if_shared(self) -> None:
        """One shard cannot tell that a fault is shared by the whole plan."""


class ClusterRunner(Runner):
    def __init__(
        self,
        folder: Path,
        preparer: Preparer,
        composer: Composer,
        whole: DictConfig,
        shards: int | None,
    ) -> None:
        super().__init__(folder, preparer)
        self._composer, self._whole = composer, whole
        self._shards = shards or max(_LEAST_SHARDS, available_cores())

    def fit(self, pending: Sequence[Selection], pruner: MedianPruner | None) -> None:
        count = min(self._shards, len(pending))
        bounds = [n * len(pending) // count for n in range(count + 1)]
        shards = [pending[bounds[n] : bounds[n + 1]] for n in range(count)]
        self._launch(_Shards(self.folder.absolute(), shards, pruner))
        outcomes = self.batches.refresh().outcomes
        self.advance(len(pending))
        for selection in pending:
            if outcomes[selection.number].status == FAILED:
                self.report_failure(selection, str(outcomes[selection.number].error))

    def _launch(self, task: _Shards) -> None:
        logs = task.folder / "launcher"
        quiet = [f"hydra.sweep.dir={hydra_text(str(logs))}", "hydra.output_subdir=null"]
        quiet += ["hydra/job_logging=none", "hydra/hydra_logging=none"]
        config = self._composer.for_launcher(self._whole, quiet)
        context = HydraContext(self._composer.loader, Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, task, config)
        try:
            jobs = launcher.launch([[f"++shard={n}"] for n in range(len(task.shards))], 0)
            for job in jobs:
                job.return_value  # noqa: B018 - raises the job's own error
        except Exception as error:
            cause = str(error).strip().splitlines()[0] if str(error).strip() else repr(error)
            raise UserError(f"The launcher failed: {cause} Its logs are in {logs}.") from error
