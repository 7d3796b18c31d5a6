"""Running numbered jobs through a Hydra launcher: joblib, or submitit on Slurm."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.config.composer import Composer, Composition
from wilt_exp.config.hydra_state import own_hydra_state

_QUIET = ("hydra.output_subdir=null", "hydra/job_logging=none", "hydra/hydra_logging=none")


@dataclass(frozen=True)
class Launcher:
    composer: Composer
    chosen_in: Composition

    def launch(self, work: Callable[[int], None], count: int, logs: Path) -> None:
        """Call `work` with each number below `count`. Raises the first error of any job."""
        defaults = [f"hydra.sweep.dir={hydra_text(str(logs))}", *_QUIET]
        with own_hydra_state(_without_loggers(self.chosen_in.whole)):
            config = _without_loggers(self.composer.load(defaults))
            config.hydra.launcher = self.chosen_in.whole.hydra.launcher
            config.hydra.job.name = self.chosen_in.whole.hydra.job.name
            context = HydraContext(self.composer.loader, Callbacks())
            launcher = Plugins.instance().instantiate_launcher(context, _Task(work), config)
            for job in launcher.launch([[f"++shard={n}"] for n in range(count)], 0):
                job.return_value  # noqa: B018 - raises the job's own error


def _without_loggers(config: DictConfig) -> DictConfig:
    """submitit pickles the config into the record, and a logger's may hold credentials."""
    config = deepcopy(config)
    if "logger" in config:
        config.logger = None
    return config


@dataclass(frozen=True)
class _Task:
    work: Callable[[int], None]

    def __call__(self, config: DictConfig) -> None:
        self.work(config.shard)
