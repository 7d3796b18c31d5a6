import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

import wilt_exp

STUDY = [
    "study=repeated_validation",
    "study.repeats=4",
    "model.max_hidden=2",
    "model=shallow,maxlike",
]
SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def assert_same_record(train, command, tmp_path, launcher, study=STUDY, env=None):
    command("train", *study, f"hydra/launcher={launcher}", "shards=2", "out=shared", env=env)
    here = train(*study).path
    for name in ("trials.csv", "predictions.csv", "curves.parquet"):
        assert (tmp_path / "shared" / name).read_bytes() == (here / name).read_bytes()
    assert len(list(tmp_path.glob("shared/batches/*"))) >= 2
    assert {path.name for path in tmp_path.iterdir()} == {"shared", here.name}


def test_a_launcher_gives_the_same_record(train, command, tmp_path):
    """The test of a search, below, does the same with joblib."""
    assert_same_record(train, command, tmp_path, "submitit_local")


def test_a_search_runs_its_rounds_through_a_launcher(train, command, tmp_path):
    assert_same_record(
        train, command, tmp_path, "joblib", ["study=search", "model=maxlike", "study.trials=10"]
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(is_ready):
    deadline = time.monotonic() + 60
    while not is_ready():
        assert time.monotonic() < deadline, "Slurm did not start"
        time.sleep(0.2)


@pytest.fixture
def slurm(tmp_path_factory):
    """A real one-node Slurm on loopback. Yields the environment that points to it."""
    if not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])) or os.geteuid():
        pytest.skip("needs root, and slurmctld, slurmd, slurm-client and munge")
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(
        SLURM_CONF.format(host=host, folder=folder, ports=[free_port(), free_port()])
    )
    (folder / "key").write_bytes(os.urandom(64))
    env = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
    files = {
        "key-file": "key",
        "socket": "munge.socket",
        "pid-file": "munge.pid",
        "seed-file": "seed",
    }
    with ExitStack() as daemons:

        def start(*arguments):
            process = daemons.enter_context(subprocess.Popen(arguments, env=env, cwd=folder))
            daemons.callback(process.terminate)

        def state():
            return subprocess.run(
                ["sinfo", "-ho", "%T"], env=env, capture_output=True, text=True
            ).stdout

        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{flag}={folder / name}" for flag, name in files.items()),
        )
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", host)
        wait_until(lambda: state().strip() == "idle")
        yield env


def test_a_real_slurm_gives_the_same_record(train, command, tmp_path, slurm):
    assert_same_record(train, command, tmp_path, "submitit_slurm", env=slurm)
    jobs = subprocess.run(["scontrol", "show", "job"], env=slurm, capture_output=True, text=True)
    assert jobs.stdout.count("ArrayTaskId") == 2


STALLING = """
import os, signal
from dataclasses import dataclass
from wilt_exp.models.maxlike import MaximumLikelihood

@dataclass(frozen=True, kw_only=True)
class Stalling(MaximumLikelihood):
    def fit(self, job, monitor):
        if job.seed == 2 and "MORE_TIME" not in os.environ:
            os.kill(os.getpid(), signal.SIGUSR2)
        return super().fit(job, monitor)
"""


def test_a_time_out_fails_the_job_and_no_trial(command, tmp_path):
    """SIGUSR2 is how submitit learns of it."""
    (tmp_path / "stalling.py").write_text(STALLING)
    sweep = ["train", "-m", "model=maxlike", "model.family=stalling.Stalling", "seed=range(4)"]
    sweep += ["hydra/launcher=submitit_local", "hydra.launcher.timeout_min=1", "shards=1", "out=r"]
    assert "did not finish" in command(*sweep, succeeds=False).stderr
    record = wilt_exp.open_record(tmp_path / "r")
    assert (record.status, list(record.trials["status"])) == ("interrupted", ["finished"] * 2)
    logs = "".join(path.read_text() for path in record.path.rglob("*.out"))
    assert "timed-out" in logs
    assert "completed successfully" not in logs
    command(*sweep, env={"MORE_TIME": "1"})
