"""Borrowing Hydra's global state, which a calling program may be using too."""

import logging
import os
import platform
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import cast

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobRuntime
from hydra.version import VersionBase, setbase
from omegaconf import DictConfig, OmegaConf

_LOCK = threading.RLock()
_VERSION_PARTS = {"major": 1, "minor": 2, "micro": 3}


def _python_version(level: str = "minor") -> str:
    return ".".join(platform.python_version_tuple()[: _VERSION_PARTS[level]])


_RESOLVERS: dict[str, Callable[..., object]] = {
    "now": lambda pattern: datetime.now().strftime(pattern),
    "hydra": lambda path: OmegaConf.select(cast(DictConfig, HydraConfig.get()), path),
    "python_version": _python_version,
}
"""Hydra's. Its own `setup_globals` would replace a caller's resolvers of these names for good."""
_WANDB_MODES = {"dryrun": "offline", "run": "online", "shared": "online", "": "disabled"}
"""W&B's other values for WANDB_MODE, which `config.yaml` takes as the name of an option."""


@contextmanager
def own_hydra_state(config: DictConfig | None = None) -> Iterator[None]:
    """`config` is what `${hydra:...}` refers to."""
    with _LOCK, ExitStack() as undo:
        current, runtime, base = HydraConfig.instance(), JobRuntime(), VersionBase.instance()
        undo.callback(setattr, current, "cfg", current.cfg)
        undo.callback(runtime.set, "name", runtime.get("name"))
        undo.callback(setattr, base, "version_base", base.version_base)
        setbase("1.3")
        runtime.set("name", "wilt-exp")
        if config is not None:
            current.set_config(config)
        for name, resolver in _RESOLVERS.items():
            if not OmegaConf.has_resolver(name):
                OmegaConf.register_new_resolver(name, resolver, use_cache=name == "now")
                undo.callback(OmegaConf.clear_resolver, name)
        if (mode := os.environ.get("WANDB_MODE")) in _WANDB_MODES:
            undo.callback(os.environ.update, WANDB_MODE=mode)
            os.environ["WANDB_MODE"] = _WANDB_MODES[mode]
        yield


@contextmanager
def own_logging() -> Iterator[None]:
    """Hydra configures Python's logging for good. This gives the caller's back."""
    root = logging.getLogger()
    known = (own for own in root.manager.loggerDict.values() if isinstance(own, logging.Logger))
    before = {own: (own.level, own.disabled, own.handlers[:]) for own in (root, *known)}
    try:
        yield
    finally:
        for handler in set(root.handlers) - set(before[root][2]):
            handler.close()
        for logger, (level, disabled, handlers) in before.items():
            logger.setLevel(level)
            logger.disabled, logger.handlers = disabled, handlers
