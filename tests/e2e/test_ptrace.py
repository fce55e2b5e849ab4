"""record without perf events."""

import os
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    IS_ROOT, PLUMB, SHAPES, as_nobody, assert_true, build, descent, folded, needs_root, needs_x86,
    plumb, run, running, sample_count, stacks, whole_share,
)

SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


def denied(what="events"):
    """The words that run plumb as an ordinary user, for whom that is forbidden."""
    return [*as_nobody() * IS_ROOT, build("forbid.c", "-lseccomp"), what,
            shutil.copy(PLUMB, "./plumb")]


def seconds_in(*flags):
    found = Counter()
    for stack, nanoseconds in folded("-f", "--period", *flags).items():
        for name in set(stack):
            found[name] += nanoseconds / 1e9
    return found


def test_it_is_the_default_where_events_are_denied():
    said = run(*denied(), "record", "-g", build("deep.c"), 1024, 0.4).stderr
    assert said.count("ptrace") == 1 and "as root" in said
    assert_true(stacks(), descent(1024))
    assert seconds_in()["main"] == pytest.approx(0.4, rel=0.2)
    assert sample_count("perf") == sample_count()
    assert "have" not in plumb("report", "-f", "--stdio").stderr


@pytest.mark.parametrize("flags", [[], pytest.param(["-m32"], marks=needs_x86)])
def test_threads_signal_handlers_and_large_frames(flags):
    plumb("record", "--ptrace", "-F", 1500, build("shapes.c", *flags), 1)
    assert_true(stacks(), [*SHAPES[:-1], "in_big_frame big_frame main"])


def test_children_and_orphans_have_their_cpu_time():
    program = build("deep.c")
    shutil.copy(program, "orphan")
    plumb("record", "--ptrace", "sh", "-c", f"(./orphan 2 0.1 &) | cat; {program} 2 0.3")
    found = seconds_in()
    assert (found["orphan"], found["deep"]) == pytest.approx((0.1, 0.3), rel=0.3)
    assert whole_share(stacks()) > 0.9


def test_python_has_its_frames():
    source = "import time\ndef work():\n while time.process_time() < 0.3: pass\nwork()"
    plumb("record", "--ptrace", "/usr/bin/python3", "-c", source)
    assert seconds_in()["work"] > 0.2


def test_waits_have_their_places():
    run(*denied(), "record", "--off-cpu", build("waits.c"))
    found = seconds_in("--wall")
    assert (found["short_naps"], found["long_naps"]) == pytest.approx((0.2, 0.6), rel=0.25)
    assert found["[wait: sleep]"] > 0.6


@pytest.mark.skipif(not IS_ROOT and SCOPE.exists() and SCOPE.read_text() != "0\n",
                    reason="needs root")
def test_a_running_process():
    with running(build("deep.c"), 3, 30) as process:
        plumb("record", "--ptrace", "-p", process.pid, "sleep", 0.3)
        assert process.poll() is None
    assert_true(stacks(), descent(3))
    assert 0 < seconds_in()["deep"] < 0.5


@needs_x86
def test_an_event_loop_is_interrupted_by_its_signals_alone():
    done = plumb("record", "--ptrace", "-F", 2000, build("event_loop.c"), 0.05)
    assert done.stdout == "fine\n" and sample_count() > 5


@needs_x86
def test_the_program_has_its_signals_and_no_interruptions():
    done = plumb("record", "--ptrace", "-F", 2000, build("touchy.c"), 0.3)
    assert done.stdout == "fine\n" and sample_count() > 20
    plumb("record", "--ptrace", "sh", "-c", "exit 7", status=7)
    plumb("record", "--ptrace", "sh", "-c", "kill $$", status=-signal.SIGTERM)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().split()[2]


def await_state(pid, states):
    deadline = time.monotonic() + 10
    while state_of(pid) not in states:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_can_be_stopped_and_outlives_plumb():
    with running(PLUMB, "record", "--ptrace", "sh", "-c", "echo $$; while :; do :; done") as plumbs:
        pid = int(plumbs.stdout.readline())
        try:
            os.kill(pid, signal.SIGSTOP)
            await_state(pid, "T")
            os.kill(pid, signal.SIGCONT)
            await_state(pid, "R")
            plumbs.kill()
            plumbs.wait()
            await_state(pid, "R")
        finally:
            os.kill(pid, signal.SIGKILL)


def test_leak_sanitizer_can_trace_its_own_process():
    Path("leak.c").write_text("#include <stdlib.h>\nvoid *volatile p;\n"
                              "int main(void) { for (int i = 0; i < 9; i++) p = malloc(9); }\n")
    program = build(Path("leak.c").absolute(), "-fsanitize=leak")
    said = plumb("record", "--ptrace", "-F", 4000, "sh", "-c",
                 f"for i in $(seq 8); do {program}; done; true").stderr
    assert said.count("detected memory leaks") == 8 and "fatal" not in said


@needs_root
def test_a_set_user_id_program_has_its_privileges():
    shutil.copy(shutil.which("id"), "id")
    os.chmod("id", 0o4755)
    if run(*as_nobody(), "./id", "-u").stdout != "0\n":
        pytest.skip("the folder ignores set-user-ID")
    done = run(*as_nobody(), shutil.copy(PLUMB, "./plumb"), "record", "--ptrace", "sh", "-c",
               "for i in $(seq 50); do ./id -u; done")
    assert done.stdout == "0\n" * 50


def test_what_cannot_work_is_refused(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # which takes ptrace too
    assert "Without perf events, ptrace is forbidden" in run(
        *denied("ptrace"), "record", "true", status=255).stderr
    assert "ptrace" not in run(*denied(), "record", "-e", "cs", "true", status=255).stderr
    assert "--wakers" in plumb("record", "--ptrace", "--wakers", "true", status=255).stderr
