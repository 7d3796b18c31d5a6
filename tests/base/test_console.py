import io
import re

import pytest
from rich.table import Table
from rich.text import Text

from wilt_exp.base import console

HOSTILE = "oak\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e\x7fend"
HARMLESS = "oak]0;title[2J31mend"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    made = type(console.messages)(file=io.StringIO(), force_terminal=True, markup=False, width=70)
    monkeypatch.setattr(console, "messages", made)
    return made


def test_no_way_of_printing_passes_controls_on(capsys):
    table = Table(HOSTILE, "rows", box=None, pad_edge=False)
    table.add_row(Text(HOSTILE), "1234")
    console.output.print(table)
    console.output.out(HOSTILE)
    console.messages.print(HOSTILE)
    printed = capsys.readouterr()
    assert printed.out.splitlines() == [f"{HARMLESS}  rows", f"{HARMLESS}  1234", HARMLESS]
    assert printed.err == f"{HARMLESS}\n"


def test_colours_and_the_bar_keep_their_own_codes(terminal):
    with console.progress_bar() as bar:
        bar.add_task(HOSTILE, total=2, completed=1)
        terminal.print(HOSTILE, style="red", highlight=False)
    written = terminal.file.getvalue()
    assert f"\x1b[31m{HARMLESS}\x1b[0m" in written
    assert re.search(rf"\r\x1b\[2K.*{re.escape(HARMLESS)} .*50%", written, re.DOTALL)
    assert "\x1b[2J" not in written


def test_commands_print_no_controls_from_classes_columns_or_paths(command, tmp_path):
    rows = [f"{n % 2 + n / 100},{'ab'[n % 2]}\x1b[2J" for n in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["red\x1b[2J,class", *rows]))
    runs = [
        command(
            "train", "data=file", "data.path=t.csv", "data.target=class", "model=tree", "out=r"
        ),
        command("predict", "r", "t.csv", "-o", "\x1b[2J.csv"),
        command("list", "\x1b[2J", succeeds=False),
        command("list", ".", "\x1b[2J", succeeds=False),
    ]
    for done in runs:
        assert "[2J" in done.stdout + done.stderr
        assert "\x1b" not in done.stdout + done.stderr
