"""Hydra's composition, once for each distinct choice of config groups."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.config.overrides import Change

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""Inside the package in a wheel, beside it in a clone."""


@dataclass(frozen=True)
class Sources:
    """Hydra's flags of the same names."""

    config_dir: Path | None = None
    config_name: str = "config"

    @property
    def flags(self) -> list[str]:
        return [
            f"--{name.replace('_', '-')}={value}"
            for name, value in vars(self).items()
            if value != getattr(Sources, name)
        ]


class Composer:
    def __init__(self, sources: Sources) -> None:
        setbase("1.3")
        setup_globals()
        JobRuntime().set("name", "wilt-exp")
        search_path = create_config_search_path(str(CONF))
        if folder := sources.config_dir:
            if not folder.is_dir():
                raise UserError(f"The config folder {folder} does not exist. Check its spelling.")
            # Before ours, so that a file named like a built-in one is not silently ignored.
            search_path.prepend("user", f"file://{folder.absolute()}", SearchPathQuery("main"))
        self.sources = sources
        self.loader = ConfigLoaderImpl(search_path)
        self.hydra_overrides: list[str] = []
        self._composed: dict[tuple[str, ...], tuple[DictConfig, Json]] = {}

    def compose(self, groups: Sequence[Change]) -> tuple[DictConfig, Json]:
        """The whole config, and its part outside `hydra` as plain data with interpolations."""
        key = tuple(map(str, groups))
        if key not in self._composed:
            for group in groups:
                self._check_option(group)
            overrides = [*key, *self.hydra_overrides]
            with explained():
                whole = self.loader.load_configuration(
                    self.sources.config_name, overrides, RunMode.RUN
                )
            HydraConfig.instance().set_config(whole)  # lets ${hydra:...} resolve
            own = OmegaConf.masked_copy(whole, [str(name) for name in whole if name != "hydra"])
            self._composed[key] = whole, as_plain(own, resolve=False)
        return self._composed[key]

    def for_launcher(self, whole: DictConfig, defaults: Sequence[str]) -> DictConfig:
        """A config with the same launcher as `whole`, wherever that was chosen."""
        overrides = [*defaults, *self.hydra_overrides]
        config = self.loader.load_configuration(self.sources.config_name, overrides, RunMode.RUN)
        config.hydra.launcher = whole.hydra.launcher
        return config

    def options(self, group: str) -> list[str]:
        return self.loader.get_group_options(group, ObjectType.CONFIG)

    def _check_option(self, group: Change) -> None:
        name = group.key.partition("@")[0]
        options = self.options(name)
        if group.value is None and group.prefix != "~":
            raise UserError(
                f"{name} must be one of {', '.join(options)}; to go without, use ~{name}."
            )
        if isinstance(group.value, str | int | float) and group.value not in options:
            hint = suggestion(str(group.value), options)
            raise UserError(f"{name} must be one of {', '.join(options)}; got {group.value}.{hint}")


def as_plain(config: DictConfig, *, resolve: bool) -> Json:
    with explained():
        return OmegaConf.to_container(config, resolve=resolve)  # type: ignore[return-value]


@contextmanager
def explained() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's long messages into their first paragraph."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        paragraph = re.split(r"\n\n|\n +full_key", str(error).strip() or str(error.__cause__))[0]
        raise UserError(f"The config cannot be built: {' '.join(paragraph.split())}") from error
