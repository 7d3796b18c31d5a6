"""For imagery: the training sites, and the kept model's map of their scene."""

from dataclasses import dataclass, replace

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.record.findings import Part


@dataclass(frozen=True, kw_only=True)
class SceneMapping(Analysis):
    def parts(self, subject: Subject) -> list[Part]:
        if (scene := subject.dataset.scene) is None:
            return []
        from wilt_exp.deploy.maps.scene import draw_training_scene

        image, drawn = draw_training_scene(subject.model, subject.dataset.images, subject.folder)
        return [Part("The scene", [replace(scene, image=image, map=drawn)], 30)]


ANALYSIS = SceneMapping
