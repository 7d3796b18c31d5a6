"""The Python API: the commands' own code, for notebooks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wilt_exp.base.environment import run_environment
from wilt_exp.base.errors import UserError
from wilt_exp.models.saved import Model
from wilt_exp.record.record import Record as StoredRecord

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from wilt_exp.config.composer import Sources
    from wilt_exp.config.given import Overrides
    from wilt_exp.data.tables.dataframe import FrameTable


class Record(StoredRecord):
    """An experiment's folder, for reading. In a notebook it shows its answer and charts."""

    def _repr_html_(self) -> str:
        from wilt_exp.views.notebook import notebook_html

        return notebook_html(self)


def run(
    *overrides: "Overrides",
    data: "pd.DataFrame | None" = None,
    test: "pd.DataFrame | None" = None,
    out: Path | str | None = None,
    config_dir: Path | str | None = None,
) -> Record:
    """Run `wilt-exp train -m OVERRIDES`. Raises `UserError` for bad input or a failed trial.

    Overrides are texts, lists of them, or dicts. `data` and `test` take the places of the files
    `data.path` and `data.test_path`.
    """
    from wilt_exp.config.composer import Sources
    from wilt_exp.config.given import explaining_lists, override_texts
    from wilt_exp.experiments.design import design
    from wilt_exp.experiments.experiment import run_experiment

    texts = override_texts([overrides, {} if out is None else {"out": str(out)}])
    sources = Sources(None if config_dir is None else Path(config_dir))
    tables = _offered_tables(data, test)
    if tables:
        texts = _on_tables(texts, tables, sources)
    with run_environment(), explaining_lists(overrides):
        record = run_experiment(design(texts, sources, multirun=True))
    record.require_success()
    return Record(record.path, record.store)


def _offered_tables(data: object, test: object) -> "dict[str, FrameTable]":
    """By the config key that names each."""
    from wilt_exp.data.dataframe import FRAME_KEY, TEST_FRAME_KEY, offered

    if data is None and test is not None:
        raise UserError("test= needs data= too. For two files, set data.path and data.test_path.")
    frames = {FRAME_KEY: ("data", data), TEST_FRAME_KEY: ("test", test)}
    return {key: offered(frame, name) for key, (name, frame) in frames.items() if frame is not None}


def _on_tables(texts: list[str], tables: "dict[str, FrameTable]", sources: "Sources") -> list[str]:
    from wilt_exp.config.composer import CONF
    from wilt_exp.config.given import override_texts, table_defaults
    from wilt_exp.data.dataframe import SOURCE_OVERRIDE

    for option in (CONF / "data").glob("*.yaml"):
        if option.stem != "file" and f"data={option.stem}" in texts:
            raise UserError(f"data={option.stem} and the DataFrame both give the data. Drop one.")
    named = override_texts({key: table.digest for key, table in tables.items()})
    return [*table_defaults(sources), SOURCE_OVERRIDE, *named, *texts]


def open_record(path: Path | str) -> Record:
    """A record's summary, config, and DataFrames of its trials, curves and predictions."""
    return Record(path)


def records(
    folder: Path | str = "outputs", *, where: str | Sequence[str] = (), arms: bool = False
) -> "pd.DataFrame":
    """The table of `wilt-exp list -o`: a row for each record, with its settings and metrics.

    `where` is a filter such as `"model=tree,forest accuracy>0.9"`. `arms` gives each arm a row.
    """
    import pandas as pd

    from wilt_exp.record.listing import Listing

    listing = Listing.of_folder(Path(folder)).where([where] if isinstance(where, str) else where)
    rows = listing.rows(arms=arms)
    return pd.DataFrame(rows, columns=listing.columns)


@dataclass(frozen=True)
class Predictor:
    """A saved model that takes DataFrames and arrays."""

    model: Model
    path: Path
    """Of its record, or of its own file."""

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.model.inputs]

    @property
    def classes(self) -> list[str]:
        return list(self.model.classes)

    def predict(self, frame: "pd.DataFrame | ArrayLike", *, rule: bool = False) -> "pd.DataFrame":
        """The frame, with the columns that `wilt-exp predict` adds.

        An array's columns are `inputs`, in that order.
        """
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
    record: StoredRecord | Path | str,
    *,
    trial: int | None = None,
    last_epoch: bool = False,
    trust_code: bool = False,
) -> Predictor:
    """The selected model of a record, or that of another trial."""
    from wilt_exp.deploy.loading import open_model

    path = record.path if isinstance(record, StoredRecord) else Path(record)
    return Predictor(open_model(path, trial, last_epoch, trust_code), path.absolute())
