"""Which settings need Lightning's own loop, and which cannot work in a fit. Needs no torch."""

import inspect

from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import locate_callable
from wilt_exp.models.family import Job
from wilt_exp.models.general.sizing import is_full_batch

BATCH_KEYS = (
    "trainer.batch_size",
    "trainer.accumulate_grad_batches",
    "trainer.limit_train_batches",
    "trainer.gradient_clip_val",
    "trainer.gradient_clip_algorithm",
)
NO_BATCHES = (
    "does not apply to L-BFGS, which takes the exact gradient of all rows at every step. Add "
    "optimizer=adamw, or drop it."
)
OWN_STEP_KEYS = (
    "trainer.limit_val_batches",
    "trainer.check_val_every_n_epoch",
    "trainer.val_check_interval",
    "trainer.num_sanity_val_steps",
    "trainer.log_every_n_steps",
)
NO_OWN_STEPS = (
    "applies only to a LightningModule of your own: other networks are measured on all validation "
    "rows, once an epoch. Drop it, or lower split.val to save time."
)
OWN_OPTIMIZERS = (
    "does not apply to a LightningModule, which makes its own in configure_optimizers. Drop it, "
    "and give the module its arguments as in +model.lr=0.01."
)


def loop_keys(job: Job) -> list[str]:
    """The keys that are set and that only Lightning's own loop can honour."""
    has_target = job.optimizer is not None and job.optimizer.target is not None
    return [*job.trainer.loop_keys, *(["optimizer._target_"] if has_target else [])]


def takes_weight_decay(target: str) -> bool:
    parameters = inspect.signature(locate_callable(target, "optimizer._target_")).parameters
    takes_any = any(own.kind is own.VAR_KEYWORD for own in parameters.values())
    return takes_any or "weight_decay" in parameters


def check_loop(job: Job, *, own_steps: bool = False) -> None:
    """`own_steps` says that the model is the user's LightningModule."""
    for key in loop_keys(job):
        if own_steps and key == "optimizer._target_":
            raise UserError(f"{key} {OWN_OPTIMIZERS}")
        if not own_steps and key in OWN_STEP_KEYS:
            raise UserError(f"{key} {NO_OWN_STEPS}")
        if not own_steps and key in BATCH_KEYS and is_full_batch(job):
            raise UserError(f"{key} {NO_BATCHES}")
    if loop_keys(job):
        # These name Lightning's and torch's classes, which a fit is about to import anyway.
        from wilt_exp.models.general.loop import rehearse

        rehearse(job)
