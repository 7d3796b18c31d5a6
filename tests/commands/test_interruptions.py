"""Ctrl-C while a command is still importing."""

import subprocess
import sys

import pytest

PRELUDE = """
import functools, runpy, signal, sys, time
from importlib.machinery import ExtensionFileLoader

def plainly():
    signal.raise_signal(signal.SIGINT)

def as_another_error():
    try:
        plainly()
    except BaseException:
        raise ImportError("initialization failed") from None

def in_a_finalizer():
    type("Doomed", (), dict(__del__=lambda self: plainly()))()
    work()

def in_an_optional_extension():
    class Spec:
        name = functools.cached_property(lambda self: as_another_error() or "absent")
        origin = "absent.so"

    try:
        ExtensionFileLoader("absent", "absent.so").create_module(Spec())
    except ImportError:
        work()

def work():
    for _ in range(3000):
        time.sleep(0.01)

class Finder:
    def find_spec(self, name, *_):
        if name == "{module}":
            sys.meta_path.remove(self)
            {interrupt}()

sys.meta_path.insert(0, Finder())
"""
SCRIPT = "from wilt_exp.cli import main; main(['train'])"
PACKAGE = "sys.argv[1:] = ['train']; runpy.run_module('wilt_exp', run_name='__main__')"
TRAIN = "runpy.run_module('wilt_exp.train', run_name='__main__')"


@pytest.mark.parametrize(
    ("entry", "module", "interrupt"),
    [
        (SCRIPT, "rich.console", "plainly"),
        (PACKAGE, "rich.progress", "plainly"),
        (TRAIN, "argparse", "plainly"),
        (TRAIN, "yaml", "as_another_error"),
        (TRAIN, "yaml", "in_a_finalizer"),
        (TRAIN, "yaml", "in_an_optional_extension"),
    ],
)
def test_an_early_interruption_gets_its_message_and_status(tmp_path, entry, module, interrupt):
    program = PRELUDE.format(module=module, interrupt=interrupt) + entry
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", program], **options)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")
