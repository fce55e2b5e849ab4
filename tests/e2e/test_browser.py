"""report, annotate and top on a terminal, driven through tmux."""

import re
import signal
from pathlib import Path

import pytest
from harness import PLUMB, build, parse_rows, plumb, record, run, running
from named_functions import SYMFS, NamedFunctions

WIDE = "漢字" * 6


@pytest.fixture
def functions():
    return (NamedFunctions(["cpu-clock", "page-faults"]).name_thread(42, "functions")
            .add(50, "parse", "load", "main").add(30, "parse", "check", "main")
            .add(19, WIDE, "main", tid=42).add(1, "rare\x1b[2J", "main")
            .add(5, "touch", "main", event=1).save())


def test_trees_search_events_and_help(terminal, functions):
    terminal.start("report", *SYMFS)
    screen = terminal.expect(r"^\+ +100\.00% +0\.00% .*_start")
    assert "Samples: 100 of event 'cpu-clock' (1 of 2)" in screen and r"rare\x1b[2J" in screen
    terminal.expect(r"- 100\.00% main\n +\+ +50\.00% load\n +\+ +30\.00% check", "Down", "Enter")
    terminal.expect(r"- +50\.00% load\n +parse", "e")
    terminal.expect("main", "c", absent="% load$")
    terminal.expect("Filter: PARS", "/", "PARS", "Enter", absent="main")
    terminal.expect(r"callers.*\n.*\n.*parse\n +- +80\.00% parse\n +\+ +50\.00% load", "g", "+")
    terminal.expect("_start", "C", "Escape", absent="Filter")
    terminal.expect(r"'page-faults' \(2 of 2\)(.|\n)*touch", "Tab")
    terminal.expect("annotate this function", "?")
    terminal.expect("generated", "q", "a")
    terminal.expect("ended with 0", "q")


def test_zooming_to_one_of_two_threads_of_one_name(terminal, functions):
    terminal.start("report", "--no-children", *SYMFS)
    terminal.expect("parse")
    terminal.expect(r"81\.00% +41 +functions\n +19\.00% +42", "t")
    terminal.expect(rf"Thread: functions\(42\)(.|\n)*19\.00%.*{WIDE}", "Down", "Enter",
                    absent="parse")
    terminal.expect("parse", "t", absent="Thread")


def test_resizing_and_wide_characters(terminal, functions):
    terminal.start("report", "--no-children", "--sort", "sym,comm", *SYMFS)
    lines = terminal.expect(WIDE).splitlines()
    assert lines[2].index("functions") == lines[3].index("functions") + len(WIDE)
    for width in (21, 22):  # one of them would split a character
        run(*terminal.tmux, "resize-window", "-x", width, "-y", 5)
        terminal.expect(r"19\.00% +\[\.\] (漢字)+漢?\nPress", absent="functions|rare")
    terminal.expect("rare", "End")
    run(*terminal.tmux, "resize-window", "-x", 100, "-y", 24)
    terminal.expect(f"parse.*\n.*{WIDE} +functions\n.*rare")


@pytest.mark.parametrize("before", ["", "NO_COLOR=1"])
def test_colours(terminal, functions, before):
    terminal.start("report", *SYMFS, before=f"env -u NO_COLOR {before}")
    terminal.expect("parse")
    assert bool(re.search(r"\x1b\[3[1-6]m", terminal.screen("-e"))) == (not before)


def test_the_recording_can_be_piped_but_not_the_output(terminal, functions):
    terminal.start("report", *SYMFS, before="cat perf.data |")
    terminal.expect("Press '\\?'")
    terminal.expect("ended with 0", "q")
    assert "not a terminal" in plumb("report", "--tui", status=1).stderr


def test_rows_that_are_shown_while_reading_end_up_with_all_samples(terminal):
    functions = NamedFunctions()
    for name, count in (("early", 500_000), ("late", 1_500_000)):
        functions.add(1, name, "main").recording.records[-1] *= count
    functions.save()
    terminal.start("report", "--no-children", *SYMFS)
    terminal.expect(r"Samples: 2000000 (.*\n)+.*75\.00%.*late\n.*25\.00%.*early", absent="Still")


def test_a_hundred_thousand_symbols(terminal):
    functions = NamedFunctions()
    for number in range(100_000):
        functions.add(1, f"function_{number:05}")
    functions.save()
    terminal.start("report", "--no-children", *SYMFS)
    terminal.expect("function_00000")
    terminal.expect(r"function_99999\n +- +0\.00% function_99999\n +_start", "End", "Enter", "End")
    terminal.expect("function_54321", "/", "_5432", "Enter", absent="function_[^5]")


def test_binaries_and_annotation(terminal):
    record(build("deep.c"), 2, 0.1)
    counts = re.findall(r"^ +([\d.]+) : +(\w+):", plumb("annotate", "burn_left").stdout, re.M)
    hottest = max(counts, key=lambda count: float(count[0]))[1]
    terminal.start("report")
    terminal.expect("burn_left")
    terminal.expect("DSO: deep", "/", "burn_left", "Enter", "d")
    terminal.expect(r"Percent(.|\n)*sink \+= 1", "a")
    assert re.search(rf"\x1b\[(1;7|7)m[^\n]* {hottest}:", terminal.screen("-e"))
    terminal.expect("┌→(.|\n)*└─.*↑", "/", "↑", "Enter")
    terminal.expect("^ Samples", "t", "s", absent="sink")
    terminal.expect("IPC +Instructions completed", "?")
    terminal.expect("burn_right", "q", "q", "Left", absent="libc")
    terminal.expect("ended with 0", "q")


def test_top_follows_what_runs_now(terminal):
    with running("sh", "-c", f"read _; exec {build('shapes.c')} 1000") as first:
        terminal.start("top", "-g", "-d", 0.05, "-e", "cpu-clock", "-F", 999, "-p", first.pid)
        terminal.expect("No samples yet")
        first.stdin.write("\n")
        terminal.expect(r"^\+.* main$")
        terminal.expect(r"- +[\d.]+% main", "/", "] main", "Enter", "Enter")
        terminal.expect("frozen", "f")
        terminal.expect("main", "f", absent="frozen")
        first.send_signal(signal.SIGSTOP)
        terminal.expect("No samples yet")  # once all have faded
    terminal.expect("ended with 0")


def test_top_as_text():
    with running(build("deep.c"), 2, 1000) as busy:
        with running(PLUMB, "top", "--stdio", "-d", 0.2, "-E", 1, "-e", "cpu-clock",
                     "-p", busy.pid) as top:
            lines = []
            while len(rows := parse_rows("".join(lines))) < 2:
                lines.append(top.stdout.readline())
                assert lines[-1]
            top.terminate()
            assert top.wait(60) == 0
    assert "".join(lines).count("# Samples: ") == 2
    assert all(row.cells[0] == "deep" and "burn_" in row.cells[1] for row in rows)
    assert not Path("perf.data").exists()
