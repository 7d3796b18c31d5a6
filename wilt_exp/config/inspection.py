"""Hydra's flags that print something instead of running, answered by Hydra itself."""

import io
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from hydra.core.utils import env_override

from wilt_exp.base.arrays import Json
from wilt_exp.base.console import printable
from wilt_exp.base.documents import ABSENT, lookup
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Composer, Sources, explained
from wilt_exp.config.default_model import first_groups
from wilt_exp.config.hydra_state import own_hydra_state, own_logging
from wilt_exp.config.limits import check_interpolations
from wilt_exp.config.overrides import unknown_key
from wilt_exp.config.request import read_overrides, read_request
from wilt_exp.record.files import TOOL


def show_config(
    overrides: Sequence[str], sources: Sources, part: str, package: str | None, *, resolve: bool
) -> None:
    composer, texts, config = _one_config(overrides, sources)
    if package not in (None, "_global_") and lookup(config, str(package)) is ABSENT:
        raise unknown_key(str(package), config)
    with _hydra(composer) as hydra:
        hydra.show_cfg(sources.config_name, texts, part, package, resolve)


def show_info(overrides: Sequence[str], sources: Sources, topic: str) -> None:
    composer, texts, _ = _one_config(overrides, sources)
    with _hydra(composer) as hydra:
        hydra.show_info(topic, sources.config_name, texts)


def show_hydra_help(overrides: Sequence[str], sources: Sources) -> None:
    composer, _ = read_overrides(overrides, sources)
    with _hydra(composer) as hydra:
        hydra.hydra_help(None, get_args_parser(), Namespace(overrides=composer.hydra_overrides))


def show_completion(action: str, sources: Sources, words: Sequence[str] = ()) -> None:
    """`action` is such as install=bash. A query completes the last of the overrides in `words`."""
    line = " ".join([TOOL, "--multirun", *words])
    with env_override({"COMP_LINE": line}), _hydra(Composer(sources)) as hydra:
        hydra.shell_completion(sources.config_name, [action])


def _one_config(overrides: Sequence[str], sources: Sources) -> tuple[Composer, list[str], Json]:
    """With the overrides in Hydra's spelling, and their config. Errors come in our words."""
    composer, typed = read_overrides(overrides, sources)
    for axis in typed:
        if axis.sweeps:
            raise UserError(f"{axis.text} is a sweep, which only --cfg job shows. Give one value.")
    if composer.compose(first_groups(typed, composer)).has_optuna:
        request = read_request(overrides, sources, multirun=True)
        typed = [*(a for a in request.axes if not a.sweeps), *(a for a in typed if a.is_hydra)]
    groups = first_groups(typed, composer)
    first = composer.compose(groups)
    config = first.config
    for axis in typed:
        if not (axis.is_group or axis.is_hydra):
            changed = axis.changes()[0].applied(config)
            if changed is None:
                raise unknown_key(axis.key, config)
            config = changed
    config = config | first.hydra_section
    check_interpolations(config)
    typed_keys = {axis.key for axis in typed}
    implied = [str(group) for group in groups if group.key not in typed_keys]
    return composer, [*implied, *(axis.text for axis in typed)], config


@contextmanager
def _hydra(composer: Composer) -> Iterator[Hydra]:
    """Hydra takes the program's name from sys.argv, where `python -m` leaves a file's path."""
    printed = io.StringIO()
    arguments, sys.argv = sys.argv, [TOOL]
    try:
        with own_hydra_state(), own_logging(), explained(), redirect_stdout(printed):
            yield Hydra(TOOL, composer.loader)
    finally:
        sys.argv = arguments
    sys.stdout.write(printable(printed.getvalue()))
