"""Saving the dashboard."""

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from wilt_exp.base.arrays import Json
from wilt_exp.trackers.views import EPOCH
from wilt_exp.trackers.wandb.sender.destination import Destination


def save_workspace(destination: Destination, sections: Json, url: str | None) -> str:
    """A view of the record's group alone. The view at `url`, if it is still there, is updated."""
    workspace = (url and _existing(url)) or workspaces.Workspace(
        entity=destination.entity, project=destination.project
    )
    workspace.name = destination.settings["own_name"]
    workspace.settings.x_axis = EPOCH
    workspace.runset_settings = workspaces.RunsetSettings(
        filters=[workspaces.Metric("Group") == destination.group]
    )
    workspace.sections = [
        workspaces.Section(
            name=name,
            panels=[getattr(panels, panel["kind"])(**panel["options"]) for panel in own],
            is_open=True,
        )
        for name, own in sections.items()
    ]
    return workspace.save().url


def _existing(url: str) -> workspaces.Workspace | None:
    try:
        return workspaces.Workspace.from_url(url)
    except ValueError:
        return None
