"""The Python API: the commands' own code, for notebooks."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wilt_exp.base.environment import run_environment
from wilt_exp.models.saved import Model
from wilt_exp.record.record import Record

if TYPE_CHECKING:
    import pandas as pd


def run(
    *overrides: str, out: Path | str | None = None, config_dir: Path | str | None = None
) -> Record:
    """Run `wilt-exp train -m OVERRIDES`. Raises `UserError` for bad input or a failed trial."""
    from wilt_exp.config.composer import Sources
    from wilt_exp.config.overrides import Change
    from wilt_exp.experiments.design import design
    from wilt_exp.experiments.experiment import run_experiment

    place = [] if out is None else [str(Change("", "out", str(out)))]
    sources = Sources(None if config_dir is None else Path(config_dir))
    with run_environment():
        record = run_experiment(design([*overrides, *place], sources, multirun=True))
    record.require_success()
    return record


def open_record(path: Path | str) -> Record:
    """A record's summary, config, and DataFrames of its trials, curves and predictions."""
    return Record(path)


@dataclass(frozen=True)
class Predictor:
    """A saved model that takes DataFrames."""

    model: Model
    path: Path
    """Of its record, or of its own file."""

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.model.inputs]

    @property
    def classes(self) -> list[str]:
        return list(self.model.classes)

    def predict(self, frame: "pd.DataFrame", *, rule: bool = False) -> "pd.DataFrame":
        """The frame, with the columns that `wilt-exp predict` adds."""
        from wilt_exp.deploy.predict import predict_frame

        return predict_frame(self.model, frame, rule=rule)

    def export(self, kind: str, path: Path | str) -> None:
        """Write the model as python, html, onnx or rules."""
        from wilt_exp.deploy.export import export_model
        from wilt_exp.deploy.outputs import check_not_trained_on, check_output

        check_output(Path(path), [self.path])
        check_not_trained_on(Path(path), self.model.frame.origin, self.path)
        export_model(self.model, kind, Path(path))


def load_model(
    record: Record | Path | str,
    *,
    trial: int | None = None,
    last_epoch: bool = False,
    trust_code: bool = False,
) -> Predictor:
    """The selected model of a record, or that of another trial."""
    from wilt_exp.deploy.loading import open_model

    path = record.path if isinstance(record, Record) else Path(record)
    return Predictor(open_model(path, trial, last_epoch, trust_code), path.absolute())
