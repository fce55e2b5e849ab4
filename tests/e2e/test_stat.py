"""stat: its layouts against perf's, and its counts against workloads that know theirs."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import PLUMB, as_ordinary_user, build, needs_perf_6_1, needs_root, plumb, run


def fields(*arguments, **options):
    text = plumb("stat", "-x,", *arguments, **options).stderr
    return [line.split(",") for line in text.splitlines()]


def shape(text):
    """The layout without the numbers, each of which leaves a mark where it ends."""
    text = re.sub(r"[KMG]/sec", "/sec", text)
    text = re.sub(r" +\( \+-.*|\d+\.\d+(?= \+-)|(?<=\+- )\d+\.\d+", "", text)
    text = re.sub(r" *\d+(\.\d+)?", lambda n: "N".rjust(len(n[0]) * (n[0][0] == " ")), text)
    return [re.sub(r"^ +\+-", "+-", line.rstrip()) for line in text.strip().splitlines()]


@pytest.mark.parametrize("flags", [
    "", "-ddd", "-n", "-r 2", "-x,", "-x; -r 2", "-I 5000", "-I 5000 -x,",
    *(pytest.param(flags, marks=needs_root)
      for flags in ("-a", "-aA", "-C 0", "-aA -x,", "-aA -I 5000")),
])
@needs_perf_6_1
def test_layout_is_perfs(flags, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    if Path("/sys/bus/event_source/devices/cpu").exists() and "-n" not in flags:
        flags = flags.replace("-ddd", "") + " -e task-clock,faults"  # perf's set is the CPU's
    words = ["stat", *flags.split(), "sleep", "0.01"]
    ours, perfs = plumb(*words).stderr, run("perf", *words).stderr
    # perf 6.1 pads the times of -x, and has CPU in capitals in the title.
    perfs = re.sub(r"(?m)^ +(?=[\d.]+,)", "", perfs).replace("time CPU ", "time cpu ")
    assert shape(ours) == shape(perfs)


def test_json_has_perfs_keys():
    words = ["stat", "--json", "-r", 2, "-e", "task-clock,faults", "true"]
    ours, perfs = ([json.loads(line) for line in done.stderr.splitlines()]
                   for done in (plumb(*words), run("perf", *words)))
    assert [list(line) for line in ours] == [list(line) for line in perfs]
    assert ours[0]["metric-unit"] == "CPUs utilized" and float(ours[1]["counter-value"]) > 10


@pytest.mark.parametrize("flags, truth", [([], 10000), (["-i"], 4000), (["-r", 2], 10000)])
def test_counts(flags, truth):
    rows = fields(*flags, "-e", "{faults,minor-faults}", build("threads.c"))
    assert [0 <= int(row[0]) - truth < 300 for row in rows] == [True, True]


def test_unsupported_and_uncounted_are_not_zero():
    with subprocess.Popen([build("counted.c"), "wait"], stdin=-1, stdout=-1) as idle:
        idle.stdout.readline()
        time.sleep(0.05)
        asleep = fields("-e", "faults", "-p", idle.pid, "true")
    assert asleep[0][0] == "<not counted>"
    rows = fields("-e", "software/config=9999/,alignment-faults", "true")
    assert [row[0] for row in rows] == ["<not supported>", "0"]


def test_intervals_add_up_and_end():
    rows = fields("-I", 10, "-e", "faults", "sh", "-c", f"sleep 0.05; {build('threads.c')}")
    assert len(rows) > 1 and 10000 < sum(int(row[1]) for row in rows if row[1].isdigit()) < 10700
    assert len(fields("-I", 10, "--interval-count", 3, "-e", "faults", "sleep", 60)) == 3


def test_delay_timeout_and_times():
    script = f"{build('threads.c')}; exec sleep 60"
    faults, duration = fields("-D", 500, "--timeout", 50, "-e", "faults,duration_time",
                              "sh", "-c", script)
    assert faults[0] == "<not counted>" or int(faults[0]) < 5000
    assert 50e6 <= int(duration[0]) < 5e9


def test_output_file():
    for flags, count in (([], 1), (["--append"], 2), ([], 1)):
        assert not plumb("stat", "-o", "counts", *flags, "-e", "faults", "true").stderr
        text = Path("counts").read_text()
        assert text.count("# started on") == text.count("faults") == count
    assert "No space" in plumb("stat", "-o", "/dev/full", "true", status=255).stderr


def test_each_run_starts_as_it_would_alone():
    script = "grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd"
    limited = ["prlimit", "--nofile=100:"]
    alone = run(*limited, "sh", "-c", script).stdout
    done = run(*limited, PLUMB, "stat", "-r", 2, "-o", "counts", "--pre", "echo a",
               "--post", "echo z", "sh", "-c", script)
    assert done.stdout == f"a\n{alone}z\n" * 2


def test_exit_status():
    plumb("stat", "sh", "-c", "exit 3", status=3)
    assert "sh: Terminated" in plumb("stat", "sh", "-c", "kill $$").stderr
    assert "cannot run absent" in plumb("stat", "absent", status=255).stderr


def test_ctrl_c_is_the_commands_to_handle():
    script = "trap 'exit 5' INT; echo; while :; do sleep 0.01; done"
    stat = subprocess.Popen([PLUMB, "stat", "-r", "9", "sh", "-c", script], text=True, stdout=-1,
                            stderr=-1, start_new_session=True,
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    stat.stdout.readline()
    os.killpg(stat.pid, signal.SIGINT)
    assert "seconds user" in stat.communicate(timeout=20)[1] and stat.returncode == 5


def test_without_privileges():
    text = run(*as_ordinary_user(), "stat", "--per-thread", "-x,", "-e", "faults",
               build("threads.c")).stderr
    assert sorted(int(line.split(",")[1]) // 1000 for line in text.splitlines()) == [1, 2, 3, 4]


@pytest.mark.parametrize("flags, cause", [
    ("-A true", "needs -a"), ("-r 2 -a", "needs a command"), ("-r 2 -I 10 true", "-I shows"),
    ("-r 2 --per-thread true", "--per-thread"), ("-x, -j true", "only one"),
    ("-r -1 true", "whole number"), ("--smi-cost true", "--smi-cost"), ("-n -d true", "-n counts"),
])
def test_mistakes(flags, cause):
    assert cause in plumb("stat", *flags.split(), status=129).stderr
