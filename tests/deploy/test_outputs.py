import shutil

import pytest

import wilt_exp
from tests.experiments.tables import plots
from wilt_exp.base.errors import UserError

REFUSAL = "holds this model's training data"


@pytest.fixture
def record(train, tmp_path):
    for seed, name in enumerate(["train", "test", "new"]):
        plots(seed=seed).to_csv(tmp_path / f"{name}.csv", index=False)
    files = [f"data.path={tmp_path / 'train.csv'}", f"data.test_path={tmp_path / 'test.csv'}"]
    return train("model=maxlike", "data=file", "data.target=label", *files, out="mine")


@pytest.mark.parametrize("table", ["train.csv", "test.csv"])
def test_no_output_replaces_a_training_table(record, command, tmp_path, table):
    before = (tmp_path / table).read_bytes()
    for arguments in (["predict", "mine", "new.csv"], ["export", "mine", "--format", "python"]):
        assert REFUSAL in command(*arguments, "-o", table, succeeds=False).stderr
    with pytest.raises(UserError, match=REFUSAL):
        wilt_exp.load_model(record).export("python", tmp_path / table)
    assert (tmp_path / table).read_bytes() == before


def test_a_training_table_is_known_after_it_is_edited(record, tmp_path):
    plots(seed=9).to_csv(tmp_path / "train.csv", index=False)
    with pytest.raises(UserError, match=REFUSAL):
        wilt_exp.load_model(record).export("python", tmp_path / "train.csv")


def test_a_model_without_its_record_knows_a_moved_training_table(record, tmp_path):
    model = wilt_exp.load_model(shutil.copy(record.path / "model.safetensors", tmp_path))
    with pytest.raises(UserError, match=REFUSAL):
        model.export("python", (tmp_path / "train.csv").rename(tmp_path / "moved.csv"))
    model.export("python", tmp_path / "new.csv")
    assert "def predict" in (tmp_path / "new.csv").read_text()


def test_a_record_without_its_config_is_still_guarded(record):
    (record.path / "config.yaml").unlink()
    with pytest.raises(UserError, match="is in the record mine"):
        wilt_exp.load_model(record).export("python", record.path / "trials.csv")
