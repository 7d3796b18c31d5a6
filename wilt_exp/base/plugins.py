"""Finding a family, classifier, source, study or analysis by the name that a config gives it."""

import importlib
import inspect
import pkgutil
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wilt_exp.base.errors import UserError, suggestion


@dataclass(frozen=True)
class Plugins:
    """A name is one of ours, an installed package's entry point, or the user's `module.Class`.

    Ours are the modules of `package` that name their class after the base class, as `FAMILY`.
    """

    base: type
    package: str
    entry_points: str
    key: str
    """The config key that holds the name."""

    def find(self, name: str) -> Any:
        if built_in := self.built_in(name):
            return built_in
        from wilt_exp.base.user_code import locate

        found = locate(name if "." in name else self._entry_point(name), self.key)
        if not (isinstance(found, type) and issubclass(found, self.base)):
            raise UserError(
                f"{self.key}={name} must be a subclass of wilt_exp.plugin.{self.base.__name__}."
            )
        if inspect.isabstract(found):
            missing = ", ".join(sorted(vars(found)["__abstractmethods__"]))
            raise UserError(f"{self.key}={name} lacks the method {missing}. Add it.")
        return found

    def built_in(self, name: str) -> Any:
        """None unless the name is one of ours. This imports no other code."""
        if name not in self._modules:
            return None
        module = importlib.import_module(f"{self.package}.{name}")
        return getattr(module, self.base.__name__.upper(), None)

    def built_in_names(self) -> list[str]:
        return list(filter(self.built_in, self._modules))

    @cached_property
    def _modules(self) -> list[str]:
        path = importlib.import_module(self.package).__path__
        return [module.name for module in pkgutil.iter_modules(path)]

    @cached_property
    def _installed(self) -> dict[str, str]:
        """Filled as names are asked for, since a search of the packages takes milliseconds."""
        return {}

    def _entry_point(self, name: str) -> str:
        from importlib.metadata import entry_points

        if name not in self._installed:
            points = entry_points(group=self.entry_points)
            self._installed.update({point.name: point.value for point in points})
        if name not in self._installed:
            raise UserError(
                f"{self.key}={name} is neither built in nor installed."
                f"{suggestion(name, self._installed)} For your own class, write module.Name."
            )
        return self._installed[name]


def import_path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
