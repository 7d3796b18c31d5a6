"""Hydra's composition, once for each distinct choice of config groups."""

import os
import pickle
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, flag_override
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import flattened
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.config.hydra_state import own_hydra_state
from wilt_exp.config.limits import CheckedFiles
from wilt_exp.config.overrides import Change

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""Inside the package in a wheel, beside it in a clone."""

# Our own files do not change while a notebook runs one experiment after another. Callers change
# what they are given, and a pickle is the quickest way to a copy.
_BUILT_IN: dict[tuple[object, ...], bytes] = {}
_BUILT_IN_MEMBERS: dict[tuple[str, ...], Json] = {}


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


@dataclass(frozen=True, eq=False)
class Composition:
    """The config under one choice of groups."""

    whole: DictConfig
    """With Hydra's own part. It stays inside this package."""
    config: Json
    """The rest, as plain data with its interpolations."""
    hydra_section: Json
    """Hydra's part in the same way, under the key `hydra`, before anything is filled in."""

    @property
    def choices(self) -> dict[str, str | None]:
        """By group."""
        return dict(self.whole.hydra.runtime.choices)

    @property
    def is_multirun(self) -> bool:
        return self.whole.hydra.mode is RunMode.MULTIRUN

    @property
    def has_optuna(self) -> bool:
        return self.whole.hydra.sweeper._target_.endswith(".OptunaSweeper")

    @property
    def has_launcher(self) -> bool:
        return not self.whole.hydra.launcher._target_.endswith(".BasicLauncher")

    @property
    def sweeps(self) -> list[str]:
        """`hydra.sweeper.params`, as overrides."""
        params = self.hydra_section["hydra"]["sweeper"].get("params")
        values = flattened(params) if isinstance(params, dict) else {}
        return [f"{key}={value}" for key, value in values.items()]


class Composer:
    def __init__(self, sources: Sources) -> None:
        search_path = create_config_search_path(str(CONF))
        if folder := sources.config_dir:
            if not folder.is_dir():
                raise UserError(f"The config folder {folder} does not exist. Check its spelling.")
            Plugins.instance().register(CheckedFiles)
            # Before ours, so that a file named like a built-in one is not silently ignored.
            address = f"{CheckedFiles.scheme()}://{folder.absolute()}"
            search_path.prepend("user", address, SearchPathQuery("main"))
        self.sources = sources
        self.loader = ConfigLoaderImpl(search_path)
        self.hydra_overrides: list[str] = []
        self._composed: dict[tuple[str, ...], Composition] = {}
        self._members = {} if folder else _BUILT_IN_MEMBERS
        self._filled_in: Keys = {}

    def compose(self, groups: Sequence[Change]) -> Composition:
        key = tuple(map(str, groups))
        if key not in self._composed:
            for group in groups:
                self.check_option(group)
            whole = self.load([*key, *self.hydra_overrides])
            own = OmegaConf.masked_copy(whole, [str(name) for name in whole if name != "hydra"])
            hydra_section = {"hydra": as_plain(whole.hydra, resolve=False)}
            self._composed[key] = Composition(whole, as_plain(own, resolve=False), hydra_section)
            _fill_in(whole, self._filled_in)
        return self._composed[key]

    def compose_member(self, groups: Sequence[Change]) -> Json:
        """A member of a portfolio. It has no Hydra section, which would take most of the time."""
        key = tuple(map(str, groups))
        if key not in self._members:
            for group in groups:
                self.check_option(group)
            overrides = OverridesParser.create().parse_overrides(list(key))
            files = self.loader.repository
            with own_hydra_state(), explained():
                listed = create_defaults_list(files, "member", overrides, False, True)
                config = self.loader._compose_config_from_defaults_list(listed.defaults, files)
            self._members[key] = as_plain(config, resolve=False)
        return self._members[key]

    def fill_in(self, values: Keys) -> None:
        """Set keys of Hydra's section that are known only at run time, in every composition."""
        self._filled_in |= values
        for composition in self._composed.values():
            _fill_in(composition.whole, values)

    def load(self, overrides: Sequence[str]) -> DictConfig:
        return self._load(self.sources.config_name, overrides)

    def load_hydra_alone(self) -> DictConfig:
        return self._load(None, [])

    def _load(self, name: str | None, overrides: Sequence[str]) -> DictConfig:
        if self.sources.config_dir or self.hydra_overrides:
            return self._load_from_files(name, overrides)
        key = (name, os.environ.get("WANDB_MODE"), *overrides)
        if key not in _BUILT_IN:
            _BUILT_IN[key] = pickle.dumps(self._load_from_files(name, overrides))
        config: DictConfig = pickle.loads(_BUILT_IN[key])
        _fill_in(config, {"runtime.cwd": str(Path.cwd())})
        return config

    def _load_from_files(self, name: str | None, overrides: Sequence[str]) -> DictConfig:
        try:
            with own_hydra_state(), explained():
                return self.loader.load_configuration(name, list(overrides), RunMode.RUN)
        except KeyError as error:
            raise UserError(
                f"hydra.job.env_copy names {error}, which is not in the environment. Set it."
            ) from None

    def options(self, group: str) -> list[str]:
        """The loader's own method copies all of its sources at each call."""
        sources = (source for source in self.loader.get_sources() if source.is_group(group))
        return sorted({name for own in sources for name in own.list(group, ObjectType.CONFIG)})

    def check_option(self, group: Change) -> None:
        name = group.key.partition("@")[0]
        options = self.options(name)
        if group.value is None and group.prefix != "~":
            raise UserError(
                f"{name} must be one of {', '.join(options)}; to go without, use ~{name}."
            )
        if isinstance(group.value, str | int | float) and group.value not in options:
            hint = suggestion(str(group.value), options)
            raise UserError(f"{name} must be one of {', '.join(options)}; got {group.value}.{hint}")


def _fill_in(whole: DictConfig, values: Keys) -> None:
    with flag_override(whole.hydra, "readonly", False):
        for key, value in values.items():
            OmegaConf.update(whole.hydra, key, value)


def as_plain(config: DictConfig, *, resolve: bool) -> Json:
    with explained():
        return OmegaConf.to_container(config, resolve=resolve)  # type: ignore[return-value]


@contextmanager
def explained() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's long messages into their first paragraph."""
    try:
        yield
    except RecursionError:
        raise UserError("The config's keys refer to each other too deeply. Flatten them.") from None
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        paragraph = re.split(r"\n\n|\n +full_key", str(error).strip() or str(error.__cause__))[0]
        raise UserError(f"The config cannot be built: {' '.join(paragraph.split())}") from error
