"""Where runs go: a project on a server, or the record's own folder."""

import shutil
from pathlib import Path
from typing import Any

import wandb

from wilt_exp.base.arrays import Json
from wilt_exp.trackers.views import EPOCH, RunView
from wilt_exp.trackers.wandb.sender.ledger import Ledger
from wilt_exp.trackers.wandb.settings import FOLDER

_CONNECT_SECONDS = 10
_DISCREET: Json = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "label_disable": True,
    "program": "wilt-exp",
    "quiet": True,
    "save_code": False,
    "symlink": False,
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}


class Destination:
    def __init__(self, settings: Json) -> None:
        """Online, this raises unless the server answers and accepts the login."""
        self.settings, self.group = settings, settings["group"]
        defaults = wandb.setup(wandb.Settings(**_DISCREET)).settings
        self.project = settings["project"] or defaults.project or "wilt-exp"
        self.entity = settings["entity"] or defaults.entity
        self.api, name = None, "offline"
        if settings["mode"] == "online":
            self.api = wandb.Api(timeout=_CONNECT_SECONDS)
            self.entity = self.entity or self.api.default_entity
            name = f"{defaults.base_url}/{self.entity}/{self.project}"
        self.ledger = Ledger(settings["identity"], name)
        self._forget_deleted()

    def open(self, view: RunView) -> wandb.Run:
        """Online the run goes on from its last step; offline it is written anew."""
        if not self.api:
            self._remove_folders(view.key)
        self.ledger.note_run(view.key, {})
        run = wandb.init(
            entity=self.entity,
            project=self.project,
            dir=Path.cwd(),
            id=self.ledger.run_id(view.key),
            name=view.name,
            notes="\n\n".join(filter(None, [self.settings["notes"], view.notes])) or None,
            tags=[*view.tags, *self.settings["tags"]],
            config=view.config,
            group=self.group,
            job_type=view.job_type,
            resume="allow" if self.api else None,
            reinit="create_new",
            settings=wandb.Settings(
                init_timeout=self.settings["timeout"],
                finish_timeout=self.settings["timeout"],
                finish_timeout_raises=True,
            ),
        )
        run.define_metric(EPOCH, hidden=True)
        return run

    def remove(self, key: str) -> None:
        if self.api:
            for run in self._on_server([key]):
                run.delete()
            self.ledger.retire_id(key)
        else:
            self._remove_folders(key)
        self.ledger.note_run(key, None)

    def _forget_deleted(self) -> None:
        """A run that the user has deleted is sent again."""
        keys = list(self.ledger.runs)
        present = {run.id for run in self._on_server(keys)}
        for key in keys:
            if self.api and self.ledger.run_id(key) not in present:
                self.ledger.retire_id(key)
                self.ledger.note_run(key, None)
            elif not self.api and not self._folders(key):
                self.ledger.note_run(key, None)

    def _on_server(self, keys: list[str]) -> list[Any]:
        if not (self.api and keys):
            return []
        wanted = {"name": {"$in": [self.ledger.run_id(key) for key in keys]}}
        try:
            return list(self.api.runs(f"{self.entity}/{self.project}", wanted))
        except ValueError as error:
            if "Could not find project" not in str(error):
                raise
            return []

    def _remove_folders(self, key: str) -> None:
        for folder in self._folders(key):
            shutil.rmtree(folder)

    def _folders(self, key: str) -> list[Path]:
        return list(Path(FOLDER).glob(f"offline-run-*-{self.ledger.run_id(key)}*"))
