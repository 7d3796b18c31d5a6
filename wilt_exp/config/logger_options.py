"""The `logger` section for a record that exists already."""

from collections.abc import Sequence
from pathlib import Path

from omegaconf import OmegaConf

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import is_within
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.config.composer import Composer, Sources, as_plain, explained
from wilt_exp.config.hydra_job import folder_values
from wilt_exp.config.hydra_state import own_hydra_state
from wilt_exp.config.limits import check_interpolations
from wilt_exp.config.overrides import Change, parse, unknown_key


class LoggerOptions:
    def __init__(self, config: Json, folder: Path, config_dir: Path | None) -> None:
        """`config` and `folder` are the record's. With a `config_dir`, files come before it."""
        self._composer = Composer(Sources(config_dir))
        self._composer.fill_in(folder_values(folder))
        self._config, self._prefers_files = config, config_dir is not None
        self.recorded: Json = config.get("logger") or {}

    def chosen(self, name: str) -> Json:
        """The loggers that a name stands for, with their interpolations."""
        options = self._composer.options("logger")
        if name not in options:
            if self.recorded.get(name):
                return {name: self.recorded[name]}
            known = sorted({*options, *self.recorded} - {"none"})
            raise UserError(
                f"--logger must be one of {', '.join(known)}; got {name}.{suggestion(name, known)} "
                "For a file of your own, add --config-dir."
            )
        of_file = self._composer.compose([Change("", "logger", name)]).config["logger"]
        recorded = {} if self._prefers_files else self.recorded
        return {own: recorded.get(own) or values for own, values in of_file.items()}

    def resolved(self, section: Json) -> Json:
        """Its interpolations may refer to the record's config."""
        if "${" not in repr(section):
            return section
        config = self._config | {"logger": section}
        with own_hydra_state(self._composer.compose([]).whole), explained():
            check_interpolations(config)
            return as_plain(OmegaConf.create(config).logger, resolve=True)


def overridden(section: Json, overrides: Sequence[str]) -> tuple[Json, list[str]]:
    """The changed section, and the keys that were typed."""
    config, axes = {"logger": section}, parse(overrides)
    for axis in axes:
        if axis.key == "logger" or not is_within(axis.key, "logger"):
            raise UserError(
                f"publish takes only keys of a logger, as logger.NAME.KEY=VALUE; got {axis.key}. "
                "Choose the logger with --logger NAME."
            )
        if axis.sweeps:
            raise UserError(f"{axis.key} has several values. Give it one, or quote it.")
        if (changed := axis.changes()[0].applied(config)) is None:
            raise unknown_key(axis.key, config)
        config = changed
    return config["logger"], [axis.key for axis in axes]
