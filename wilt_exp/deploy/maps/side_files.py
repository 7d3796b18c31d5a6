"""Which of the files already beside a map may be replaced or removed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wilt_exp.base.errors import UserError
from wilt_exp.deploy.maps.mapping import MapFiles
from wilt_exp.deploy.maps.marks import Content, is_marked
from wilt_exp.deploy.outputs import check_output


def checked_files(files: MapFiles, sources: Sequence[Path]) -> MapFiles:
    """The files under names that are free or ours. Raises `UserError` if there are none."""
    foreign = [path for path, own in _present(files).items() if not is_marked(path, own)]
    files = replace(files, spares_png=files.png in foreign)
    for path in (*files, *stale_files(files)):
        check_output(path, sources)
        if path in foreign:
            raise UserError(
                f"{path} is in the way, and is not marked as a side file that wilt-exp wrote. "
                "Move it, or give -o another name."
            )
    return files


def stale_files(files: MapFiles) -> list[Path]:
    """The side files of an earlier map of this name that this one does not write anew."""
    present = _present(files)
    return [path for path in present if path not in files and is_marked(path, present[path])]


def _present(files: MapFiles) -> dict[Path, Content]:
    """With what each would hold if it were ours."""
    possible: dict[Path, Content] = {
        files.layer("scores"): "scores",
        files.layer("confidence"): "confidence",
        files.png: "quick-look",
        files.second_png: "quick-look",
    }
    return {path: content for path, content in possible.items() if path.exists()}
