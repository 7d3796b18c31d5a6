"""Where a logger puts its runs. This one serves any logger; the subclasses know more of theirs.

Lightning's interface can write a run, but can neither list nor remove one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import write_text
from wilt_exp.base.documents import to_json, typed
from wilt_exp.base.user_code import parameter_names
from wilt_exp.config.credentials import without_credentials
from wilt_exp.models.general.targets import instantiated
from wilt_exp.record.files import read_document
from wilt_exp.trackers.loggers.runs import Run
from wilt_exp.trackers.loggers.settings import TARGET, LoggerSettings
from wilt_exp.trackers.naming import Naming
from wilt_exp.trackers.views import short_digest

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger

_LEDGER = "published.json"
_RUN_NAMES = ("run_name", "version", "name")
"""What loggers call the name of a run. The first that a class takes, and is not given, gets it."""


@dataclass(frozen=True)
class Held:
    """A run that the destination has. The digests are empty until it is complete."""

    key: str
    figures: str = ""
    labels: str = ""
    address: str = ""
    """What the destination knows it by."""


class Destination:
    filled_in = ("save_dir", *_RUN_NAMES)
    """The arguments that need not be configured."""
    keeps_others = True
    """Whether a run stays that the record no longer has. On a server it may be annotated."""

    def __init__(self, settings: LoggerSettings, kind: "type[Logger]", naming: Naming) -> None:
        self.settings, self.kind, self.naming = settings, kind, naming
        self.own_folder = naming.record.path.absolute() / settings.name
        save_dir = settings.arguments.get("save_dir") or self.own_folder
        self.save_dir = Path(str(save_dir)).expanduser()

    @property
    def place(self) -> str:
        """For the user."""
        return self.settings.target

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Everything below happens inside this."""
        yield

    def held(self) -> list[Held]:
        return typed(list[Held], list(self._ledger.values()))

    def open(self, run: Run) -> "Logger":
        given, names = self.settings.arguments, parameter_names(self.kind)
        free = [name for name in _RUN_NAMES if name in names and not given.get(name)]
        filled: Json = dict.fromkeys(free[:1], run.name)
        if "save_dir" in names and not given.get("save_dir"):
            filled["save_dir"] = str(self.own_folder)
        return self.build(filled)

    def write(self, logger: "Logger", run: Run) -> None:
        logger.log_hyperparams(run.hyperparameters)
        for step, metrics in run.steps:
            logger.log_metrics(metrics, step)

    def confirm(self, logger: "Logger", run: Run) -> None:
        """Note that the run is complete."""
        self._ledger[run.key] = vars(Held(run.key, run.figures_digest, run.labels_digest))
        whole = read_document(self.own_folder / _LEDGER) | {self._ledger_key: self._ledger}
        write_text(self.own_folder / _LEDGER, to_json(whole))

    def relabel(self, held: Held, run: Run) -> bool:
        """False if the run must be written anew for that. Here its old labels stay instead."""
        return True

    def remove(self, held: Held) -> None:
        """Here an outdated run stays beside its successor."""

    def build(self, filled: Json) -> Any:
        values = self.settings.arguments | filled | {TARGET: self.settings.target}
        return instantiated(values, self.settings.key)

    @cached_property
    def _ledger(self) -> Json:
        return read_document(self.own_folder / _LEDGER).get(self._ledger_key, {})

    @cached_property
    def _ledger_key(self) -> str:
        """Other arguments may mean another server or project; another password does not."""
        arguments = without_credentials({"logger": {"own": self.settings.arguments}}, {})
        return short_digest([self.settings.target, arguments])
