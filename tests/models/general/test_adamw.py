import signal
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.models.general.jobs import (
    ADAMW,
    Listener,
    blobs,
    deep,
    fit,
    make_job,
    random_network,
    same_weights,
)
from wilt_exp.base.errors import Interrupted
from wilt_exp.models.family import Monitor
from wilt_exp.models.general.fit import fit_network
from wilt_exp.models.general.sizing import batch_size, epochs

JOB = make_job(model=deep(dropout=(0.2,)))


def interrupt_at(when):
    def on_epoch(epoch):
        if epoch == when:
            raise Interrupted(signal.SIGINT)
        return True

    return on_epoch


def test_full_batches_match_a_plain_torch_loop():
    job, start = make_job(batch_size=1000), random_network(4, 3)
    weights, bias = (torch.tensor(a, requires_grad=True) for a in start.layers[0])
    groups = [{"params": [weights], "weight_decay": 0.1}, {"params": [bias], "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99))
    x, y = torch.tensor(job.problem.x_train).double(), torch.tensor(job.problem.y_train)
    for rate in np.interp((np.arange(20) + 0.5) / 20, [0, 0.1, 1], [0, 0.01, 0]):
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.zero_grad()
        logits = x @ weights.T + bias
        torch.nn.functional.cross_entropy(logits, y, torch.tensor(job.class_weights)).backward()
        optimizer.step()
    ours = fit_network(job, start, 20, Monitor()).last.layers[0]
    np.testing.assert_allclose(ours[0], weights.detach(), atol=1e-5)
    np.testing.assert_allclose(ours[1], bias.detach(), atol=1e-5)


@pytest.mark.parametrize("job", [JOB, make_job(model=deep(members=2))], ids=["one", "committee"])
def test_an_interrupted_fit_resumes_to_the_same_result(tmp_path, job):
    whole, path = fit(job), tmp_path / "progress"
    with pytest.raises(Interrupted):
        fit(job, Listener(path, interrupt_at(4)))
    listener = Listener(path)
    resumed = fit(job, listener)
    assert listener.epochs == [4, 5, 6]
    assert same_weights(resumed.last, whole.last)
    assert same_weights(resumed.classifier, whole.classifier)
    np.testing.assert_equal(resumed.curves, whole.curves)

    again = Listener(path)
    assert same_weights(fit(job, again).classifier, whole.classifier)
    assert again.epochs == []


def test_slow_epochs_are_on_disk_before_any_interruption(tmp_path, monkeypatch):
    monkeypatch.setattr("wilt_exp.models.general.checkpoint._SECONDS_BETWEEN_WRITES", 0)
    path, found = tmp_path / "progress", []
    fit(JOB, Listener(path, lambda epoch: found.append(path.exists()) or True))
    assert found == 2 * [False] + 5 * [True]


@pytest.mark.parametrize("fault", ["cut short", "other shapes"])
def test_an_unusable_checkpoint_means_starting_afresh(tmp_path, fault):
    path = tmp_path / "progress"
    fit(replace(JOB, model=deep(widths=(5,))) if fault == "other shapes" else JOB, Listener(path))
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:-100])
    listener = Listener(path)
    assert same_weights(fit(JOB, listener).last, fit(JOB).last)
    assert listener.epochs[0] == 0


def test_a_fit_depends_on_its_seed_alone():
    other, listener = replace(JOB, seed=1), Listener()
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, second = fit(other), fit(JOB, listener)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads
    assert same_weights(second.last, fit(JOB).last)
    assert not same_weights(first.last, second.last)
    assert listener.shares == pytest.approx(np.arange(1, 7) / 6)


def test_the_monitor_can_prune():
    pruned = fit(JOB, Listener(on_epoch=lambda epoch: epoch < 2))
    assert (pruned.stop, len(pruned.curves["val/loss"])) == ("pruned", 3)


def test_divergence_keeps_finite_weights():
    broken = fit(replace(JOB, optimizer=replace(ADAMW, lr=1e30)))
    assert broken.stop == "non_finite"
    assert np.isfinite(broken.last.scores(JOB.problem.x_val)).all()


def test_an_epoch_uses_every_row_once_and_no_row_alone(monkeypatch):
    seen, job = [], make_job(blobs(train=129), max_epochs=1, batch_size=2)
    forward = torch.nn.Sequential.forward

    def spy(module, x):
        seen.extend([x] if module.training else [])
        return forward(module, x)

    monkeypatch.setattr(torch.nn.Sequential, "forward", spy)
    fit(job)
    assert {len(batch) for batch in seen} == {2, 3}
    assert sorted(torch.cat(seen)[:, 0].tolist()) == sorted(job.problem.x_train[:, 0])


def test_batches_grow_and_epochs_shrink_with_the_table():
    jobs = [make_job(blobs(train=rows), max_epochs=None) for rows in (20, 341, 12_800, 371_847)]
    sizes, counts = [batch_size(job) for job in jobs], [epochs(job) for job in jobs]
    assert sizes[0] == 20
    assert sizes == sorted(set(sizes))
    assert counts[0] >= counts[1] >= counts[2] > counts[3]
    assert jobs[1].model.workload(jobs[1]) < 0.2
    assert jobs[3].model.workload(jobs[3]) == 1
