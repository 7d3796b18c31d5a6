"""Which keys of Hydra's own section the user has set, and refusing those without an effect."""

from functools import cache

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import ABSENT, flattened, is_within
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.config.composer import Composer, Composition, Sources, as_plain

RUN_DIR, SWEEP_DIR = "hydra.run.dir", "hydra.sweep.dir"
LOGGING = ("hydra.hydra_logging", "hydra.job_logging", "hydra.verbose")
_USED = (
    RUN_DIR,
    SWEEP_DIR,
    *LOGGING,
    "hydra.mode",
    "hydra.launcher",
    "hydra.sweeper",
    "hydra.callbacks",
    "hydra.job.name",
    "hydra.job.env_set",
    "hydra.job.env_copy",
    "hydra.job.config",
)
_FILLED_IN = (
    "hydra.overrides",
    "hydra.runtime",
    "hydra.job.config_name",
    "hydra.job.override_dirname",
)
_TRUE_ALREADY: Keys = {"hydra.job.chdir": False, "hydra.output_subdir": None}
_REASONS = {
    "hydra.job.chdir": "the working folder stays. The record is ${hydra:runtime.output_dir}",
    "hydra.sweep.subdir": "a sweep is one record, with a row for each fit in trials.csv",
    "hydra.output_subdir": "the record holds config.yaml, and the command in manifest.json",
    "hydra.searchpath": "give your config folder as --config-dir",
    "hydra.help": "--help is fixed",
    "hydra.hydra_help": "it applies only with --hydra-help",
    **dict.fromkeys([*_FILLED_IN, "hydra.job.id", "hydra.job.num"], "it is not for you to set"),
}


def changed_keys(composition: Composition) -> Keys:
    """Those that differ from Hydra's defaults, whether typed or from a file."""
    defaults = flattened(_defaults())
    return {
        key: value
        for key, value in flattened(composition.hydra_section).items()
        if value != defaults.get(key, ABSENT) and not is_within(key, *_FILLED_IN)
    }


def check_hydra_keys(values: Keys) -> None:
    for key, value in values.items():
        if value is _TRUE_ALREADY.get(key, ABSENT):
            continue
        for section, reason in _REASONS.items():
            if is_within(key, section):
                raise UserError(f"{key} has no effect here: {reason}. Drop it.")
        # A section may be typed as a whole. Its keys are then among the changed ones.
        if not (is_within(key, *_USED) or any(is_within(used, key) for used in _USED)):
            hint = suggestion(key, _USED) or f" These apply: {', '.join(_USED)}."
            raise UserError(f"{key} is not a key of Hydra.{hint}")


def check_grid_sweeper(values: Keys) -> None:
    for key, value in values.items():
        if key == "hydra.sweeper._target_":
            raise UserError(f"The sweeper {value} cannot run here. Use hydra/sweeper=optuna or -m.")
        if key == "hydra.sweeper.max_batch_size":
            raise UserError(f"{key} has no effect here: shards sets a launcher's jobs. Drop it.")
        if key.startswith("hydra.sweeper.") and not is_within(key, "hydra.sweeper.params"):
            raise UserError(
                f"{key} is not a key of the grid's sweeper. For a search, add hydra/sweeper=optuna."
            )


@cache
def _defaults() -> Json:
    whole = Composer(Sources()).load_hydra_alone()
    return {"hydra": as_plain(whole.hydra, resolve=False)}
