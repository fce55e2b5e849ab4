"""Every thread is counted: by stat, and by record --stat with report -T."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import PLUMB, RECORDINGS, build, needs_shared, plumb, run

PER_THREAD = ["stat", "--per-thread", "-x,", "-e", "faults", "-o", "counts"]


@pytest.fixture
def start():
    """Starts processes that do not outlast the test."""
    started = []

    def start_one(*words, **options):
        started.append(subprocess.Popen([str(word) for word in words], text=True, bufsize=1,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))
        return started[-1]

    yield start_one
    for process in started:
        process.kill()
        process.stdin.close()
        process.wait()


def go(process):
    process.stdin.write("\n")


def start_target(start, *arguments):
    target = start(build("counted.c"), *arguments)
    assert target.stdout.readline() == "ready\n"
    return target


def attach(start, target, *words):
    """The command that keeps plumb going also tells when it has attached."""
    tool = start(PLUMB, *words, "-p", target.pid, "sh", "-c", "echo; exec cat")
    assert tool.stdout.readline() == "\n"
    return tool


def thread_rows():
    rows = re.findall(r"^([^#\n].*)-\d+,([^,]+),", Path("counts").read_text(), re.M)
    return [(name, int(count) if count.isdigit() else 0) for name, count in rows]


def thousands(rows):
    return sorted((name, count // 1000) for name, count in rows if count % 1000 < 300)


def table(text):
    rows = text.rpartition("TID")[2].splitlines()[1:]
    return {int(row.split()[1]): int(row.split()[2]) for row in rows if row.strip()}


def status_of(pid, key):
    return re.search(rf"{key}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text())[1]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_threads_of_a_commands_children():
    plumb(*PER_THREAD, "sh", "-c", f"{build('threads.c')}; exit 3", status=3)
    assert thousands(thread_rows()) == [
        ("sh", 0), ("threads", 4), ("worker-1", 1), ("worker-2", 2), ("worker-3", 3)]


def test_ended_and_living_threads_of_a_process(start):
    target = start_target(start, "linger")
    stat = attach(start, target, *PER_THREAD)
    go(target)
    target.stdout.readline()
    stat.terminate()
    assert stat.wait(20) == -signal.SIGTERM
    assert thousands(thread_rows()) == [("counted", 3), ("early", 1), ("late", 2)]
    assert status_of(target.pid, "TracerPid") == "0"


@pytest.mark.parametrize("flags", [[], ["--per-thread"]])
@pytest.mark.parametrize("mode, count, faults", [("wait", 2000, 20), ("churn", 100, 100)])
def test_attaching_counts_each_thread_once(start, flags, mode, count, faults):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < count + 100:
        pytest.skip("the limit on open files is too low")
    target = start_target(start, mode, count)
    stat = attach(start, target, "stat", *flags, "-x,", "-e", "faults", "-o", "counts")
    go(target)
    assert stat.wait(60) == 0 and target.wait(20) == 0
    counts = [int(n) for n in re.findall(r"(\d+),,faults", Path("counts").read_text())]
    assert count * faults <= sum(counts) < count * faults * 1.2
    if flags:
        assert sum(n >= faults for n in counts) >= count + (mode == "wait")


def test_exec_from_a_second_thread():
    plumb(*PER_THREAD, build("counted.c"), "exec", status=7)
    assert thousands(thread_rows()) == [("counted", 0), ("sh", 1)]


def test_signals_and_stops_act_as_they_would(start):
    script = "trap 'echo caught' USR1; kill -USR1 $$; echo $$; kill -STOP $$; >resumed; kill $$"
    stat = start(PLUMB, *PER_THREAD, "sh", "-c", script, stderr=subprocess.PIPE)
    assert stat.stdout.readline() == "caught\n"
    pid = int(stat.stdout.readline())
    wait_until(lambda: status_of(pid, "State") in "tT")
    time.sleep(0.1)
    assert not Path("resumed").exists()
    os.kill(pid, signal.SIGCONT)
    assert "sh: Terminated" in stat.stderr.read() and Path("resumed").exists()


def test_ctrl_z_reaches_the_commands_handler_while_plumb_is_stopped(start):
    script = "trap 'echo caught' TSTP; echo; read a; read a; exit 4"
    stat = start(PLUMB, *PER_THREAD, "sh", "-c", script, preexec_fn=os.setpgrp)
    stat.stdout.readline()
    os.killpg(stat.pid, signal.SIGTSTP)
    wait_until(lambda: status_of(stat.pid, "State") == "T")
    assert stat.stdout.readline() == "caught\n"
    os.killpg(stat.pid, signal.SIGCONT)
    stat.stdin.close()
    assert stat.wait(20) == 4


@pytest.mark.parametrize("victim", ["plumb", "tracer"])
def test_the_target_outlives_a_killed_plumb(start, victim):
    target = start_target(start, "churn", 5)
    stat = attach(start, target, *PER_THREAD)
    tracer = int(status_of(target.pid, "TracerPid"))
    assert tracer and int(status_of(tracer, "PPid")) == stat.pid
    os.kill(stat.pid if victim == "plumb" else tracer, signal.SIGKILL)
    wait_until(lambda: status_of(target.pid, "TracerPid") == "0")
    go(target)
    assert target.wait(20) == 0


def test_a_target_that_cannot_be_traced_gets_an_estimate(start):
    target = start_target(start, "linger")
    attach(start, target, "stat", "--per-thread", "-n", "-o", "other")
    stat = attach(start, target, *PER_THREAD)
    record = attach(start, target, "record", "-q", "-s", "-e", "faults")
    go(target)
    target.stdout.readline()
    for tool in (stat, record):
        tool.stdin.close()
        assert tool.wait(20) == 0
    assert re.search("# An estimate.*cannot be traced", Path("counts").read_text())
    assert ("counted", 3) in thousands(thread_rows())
    assert "estimate" in plumb("report", "-T").stdout


def test_names_stay_in_their_field():
    plumb(*PER_THREAD, "sh", "-c", r"printf '#a,\033\nb' >/proc/$$/comm")
    assert [name for name, _ in thread_rows()] == [r"\x23a_\x1b\x0ab"]


def test_recorded_counts_add_up_and_perf_shows_them():
    plumb("record", "--stat", "-e", "faults", "-c", 1, "-m", "4M", build("threads.c"))
    text = plumb("report", "-T", "--stdio").stdout
    counts = table(text)
    assert sorted(count // 1000 for count in counts.values()) == [1, 2, 3, 4]
    assert sum(counts.values()) == int(re.search(r"Event count.*: (\d+)", text)[1])
    assert "estimate" not in text
    perfs = run("perf", "report", "-T", "--stdio").stdout
    assert sorted(perfs[perfs.rindex("#"):].splitlines()) == \
        sorted(text[text.rindex("#"):].splitlines())


def test_recorded_counts_of_a_process(start):
    target = start_target(start, "linger")
    record = attach(start, target, "record", "-q", "--stat", "-e", "faults")
    go(target)
    target.stdout.readline()
    record.send_signal(signal.SIGINT)
    record.wait(20)
    counts = table(plumb("report", "-T").stdout)
    assert sorted(count // 1000 for count in counts.values()) == [1, 2, 3]
    assert counts[target.pid] >= 3000


@pytest.mark.parametrize("recorder", [[PLUMB, "record"], ["perf", "record", "-s"]])
def test_missing_counts_are_estimated(recorder):
    run(*recorder, "-e", "faults", "-c", 10, "-o", "perf.data", build("threads.c"))
    text = plumb("report", "-T").stdout
    assert sorted(round(count, -3) for count in table(text).values()) == [1000, 2000, 3000, 4000]
    assert "estimate" in text


@needs_shared
@pytest.mark.parametrize("board", ["arm64", "armhf", "ppc32be"])
def test_recordings_of_kernels_that_write_no_counts(board):
    text = plumb("report", "-fT", "-i", RECORDINGS / "boards" / board / "threads-s-c1.data").stdout
    assert sorted(round(count, -3) for count in table(text).values()) == [1000, 2000, 3000, 4000]
    assert "no counts for 4 of 4 threads" in text
