"""trace, against programs whose system calls are known."""

import os
import re
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from harness import (
    PLUMB, RECORDINGS, build, needs_bpf, needs_perf_6_1, needs_root, needs_shared, needs_x86, plumb,
    run, running,
)

Call = namedtuple("Call", "time duration tid name arguments result stack")
LINE = re.compile(r" *([\d.?]+)(?: \( *([\d.]*)(?: ms)?\):)? .*?/(\d+) "
                  r"(?: \.\.\. \[continued\]: )?([\w:-]+)\((.*?)\)(?: += (.*))?")


def parse(text):
    calls = []
    for line in text.splitlines():
        if line.startswith(" " * 39):
            calls[-1].stack.append(line.strip().split(" (")[0])
        elif match := LINE.fullmatch(line):
            time, duration, tid, name, arguments, result = match.groups()
            calls.append(Call(time, float(duration) if duration else None, int(tid), name,
                              arguments, result, []))
    return calls


def trace(*arguments):
    return parse(plumb("trace", *arguments).stderr)


def named(calls, name):
    return [call for call in calls if call.name == name]


def only(calls, name):
    [call] = named(calls, name)
    return call


@needs_bpf
@pytest.mark.parametrize("width", [
    "", pytest.param("-m32 -idirafter /usr/include/x86_64-linux-gnu", marks=needs_x86),
])
def test_paths_descriptors_and_flags(width):
    calls = trace(build("traced.c", *width.split()), "files")
    note = rf'{os.getcwd()}/note "1"\x0a'
    [created] = [call for call in calls if "CREAT" in call.arguments]
    assert created.arguments == (
        r'dfd: CWD, filename: "note \"1\"\x0a", flags: RDWR|CREAT|CLOEXEC, mode: 0640')
    assert only(calls, "pwrite64").arguments.endswith("count: 1, pos: 4294967296")
    assert only(calls, "fsync").arguments == only(calls, "flock").arguments.split(", cmd")[0] == (
        f"fd: 40<{note}>")
    assert only(calls, "fdatasync").arguments == f"fd: {created.result}</dev/null>"
    assert only(calls, "fdatasync").result == "-1 EINVAL (Invalid argument)"
    assert re.fullmatch(r"fildes: \[\d+, \d+\], flags: NONBLOCK", only(calls, "pipe2").arguments)
    assert named(calls, "write")[1].arguments.count("<pipe>") == 1
    assert 'filename: "/not/touched", mode: R|W' in [call.arguments for call in calls]
    execve = named(calls, "execve")[-1]
    assert execve.arguments.startswith('filename: "/bin/true", argv: ["true", "an argument"]')
    assert execve.result == "0" and execve.duration is not None
    assert [call.result for call in named(calls, "exit_group")] == ["?", "?"]


@needs_bpf
def test_descriptors_are_followed_through_calls_that_are_not_shown():
    calls = trace("-e", "fdatasync, FSYNC", build("traced.c"), "files")
    assert [call.name for call in calls] == ["fsync", "fdatasync"]
    assert calls[1].arguments.endswith("</dev/null>")


@needs_bpf
def test_sockets():
    calls = trace("-e", "socket,bind,connect", build("traced.c"), "sockets")
    assert calls[0].arguments == "family: INET, type: DGRAM|CLOEXEC, protocol: 0"
    assert "<socket>, umyaddr: { .family: INET, port: 0, addr: 127.0.0.1 }" in calls[1].arguments
    assert '{ .family: UNIX, path: "no-such-socket" }' in calls[3].arguments


@needs_root
def test_an_interrupted_call_and_its_restart_are_two():
    calls = trace("-e", "read,write,rt_sigreturn", build("traced.c"), "interrupted")[-4:]
    assert [call.name for call in calls] == ["read", "write", "rt_sigreturn", "read"]
    assert calls[0].result.startswith("-1 ERESTARTSYS") and calls[0].duration > 30
    assert calls[2].duration is not None and calls[3].result == "1"


@needs_root
def test_exec_from_a_second_thread_ends_that_thread_s_call():
    calls = trace("-e", "pause,ppoll,execve", build("traced.c"), "exec")
    first, waited, execve = calls
    assert waited.tid == first.tid != execve.tid and waited.result.startswith(("-1 ERE", "?"))
    assert execve.result == "0" and execve.duration < waited.duration + 1000


def assert_pairs_are_true(calls):
    seeks = [call for call in named(calls, "lseek") if call.duration is not None]
    assert len(seeks) > 20
    assert all(f"offset: {call.result}," in call.arguments for call in seeks)
    return len(seeks)


@needs_root
def test_lost_events_never_make_a_wrong_pair():
    text = plumb("trace", "-m", 1, "-e", "lseek", build("traced.c"), "flood", 40000).stderr
    assert assert_pairs_are_true(parse(text)) < 40000
    assert "LOST " in text and "events were lost" in text
    plumb("trace", "record", "-m", 1, "./traced", "flood", 40000)
    assert assert_pairs_are_true(trace("-i", "perf.data")) < 40000


@needs_root
def test_nor_do_those_that_perf_lost():
    run("perf", "record", "-q", "--no-bpf-event", "-m", 1, "-e", "raw_syscalls:*",
        "-o", "perf.data", build("traced.c"), "flood", 40000)
    assert assert_pairs_are_true(trace("-i", "perf.data")) < 40000


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    """A recording of waits.c, with stacks."""
    folder = tmp_path_factory.mktemp("waits")
    plumb("trace", "record", "-g", "-N", "-e", "sched:sched_process_exit", "-o", folder / "data",
          build("waits.c", name=folder / "waits"))
    return ["-i", folder / "data"]


@needs_bpf
def test_choosing_calls(waits):
    def names(*flags):
        return [call.name for call in trace(*waits, *flags)]

    assert set(names("-e", "open*,*sleep")) == {"openat", "clock_nanosleep"}
    assert set(names("-e", "*stat*,!newfstatat,!fstat", "-e", "close")) == {"close"}
    assert set(names()) - set(names("-e", "!openat,close")) == {
        "openat", "close", "sched:sched_process_exit"}
    assert "access" in names("-e", "file") and "close" not in names("-e", "file")
    assert names("-e", "sched:*") == ["sched:sched_process_exit"]
    assert names("--duration", 190, "-e", "!execve") == ["clock_nanosleep"] * 3
    assert names("--failure", "-e", "openat") == ["openat"] * 50
    assert len(names("--max-events", 7)) == 7
    assert not names("-p", 1)


@needs_bpf
def test_stacks(waits):
    probes = trace(*waits, "--failure", "-e", "openat")
    inner = probes[0].stack.index("probe")  # the C library's frames, which differ by its version
    assert inner and all('"/no/such/file"' in call.arguments and call.stack[-1] == "_start"
                         and call.stack[inner:inner + 2] == ["probe", "main"] for call in probes)
    cut = trace(*waits, "--failure", "-e", "openat", "--max-stack", inner + 1)[0]
    assert cut.stack[inner:] == ["probe", "[cut: depth limit]"]
    deep = trace(*waits, "-e", "openat,clock_nanosleep", "--min-stack", len(probes[0].stack) + 1)
    assert len(named(deep, "clock_nanosleep")) == 23
    assert not any("probe" in call.stack for call in deep)


@needs_bpf
def test_a_depth_alone_gets_stacks_that_deep():
    calls = trace("-e", "flock", "--max-stack", 38, build("traced.c"), "files")
    assert "main" in only(calls, "flock").stack and calls[0].stack[-1] == "_start"


@needs_bpf
@needs_perf_6_1
def test_the_summary_is_perf_s(waits):
    def rows(text):
        return {row[0]: row[1:] for line in text.splitlines()
                if len(row := line.split()) == 8 and row[1].isdigit()}

    ours = plumb("trace", *waits, "-s").stderr
    theirs = rows(run("perf", "trace", *waits, "-s").stderr)
    assert not parse(ours) and rows(ours).keys() == theirs.keys()
    for name in ("openat", "clock_nanosleep", "mmap"):
        assert rows(ours)[name] == theirs[name]
    both = plumb("trace", *waits, "-S", "--errno-summary", "-o", "-").stdout
    assert parse(both) and "ENOENT: 50" in both


def ask(server):
    server.stdin.write("\n")
    assert server.stdout.readline() == "ready\n"


@needs_bpf
@pytest.mark.parametrize("target", ["-p", "-t", "-a", "-C"])
def test_running_targets(target):
    cpu = max(os.sched_getaffinity(0))
    serve = ("taskset", "-c", cpu, build("traced.c"), "serve")
    with running(*serve) as server, running(*serve) as bystander:
        assert server.stdout.readline() == bystander.stdout.readline() == "ready\n"
        flags = {"-a": [], "-C": [cpu]}.get(target, [server.pid])
        with running(PLUMB, "trace", "-e", "fsync,read", "-o", "calls", target, *flags,
                     "sh", "-c", "echo; exec cat") as tracer:
            assert tracer.stdout.readline() == "\n"
            ask(server)
            ask(bystander)
            ask(server)
            tracer.send_signal(signal.SIGINT)
            assert tracer.wait(60) == 0
    calls = parse(Path("calls").read_text())
    own = [call for call in calls if call.tid == server.pid]
    assert [call.arguments for call in named(own, "fsync")] == [f"fd: 3<{os.getcwd()}/held>"] * 2
    assert tracer.pid not in {call.tid for call in calls}
    if target in ("-p", "-t"):
        assert own == calls
    else:
        assert bystander.pid in {call.tid for call in named(calls, "fsync")}


@needs_root
def test_lines_come_while_the_target_runs():
    with running(PLUMB, "trace", "-e", "fsync", build("traced.c"), "serve",
                 stderr=subprocess.PIPE) as tracer:
        assert tracer.stdout.readline() == "ready\n"
        ask(tracer)
        assert "fsync(" in tracer.stderr.readline()
        tracer.terminate()
        assert tracer.wait(60) == 0
        tracer.stderr.close()


@needs_root
def test_other_events_and_their_filters():
    calls = trace("-e", "wait4,sched:sched_process_exec", "--filter", 'filename ~ "*true"',
                  build("traced.c"), "files")
    assert [call.name for call in calls] == ["sched:sched_process_exec", "wait4"]
    assert calls[0].arguments.startswith('filename: "/bin/true", pid: ')


@needs_shared
@pytest.mark.parametrize("board, mmap", [
    ("armhf", "mmap2"), ("arm64", "mmap"), ("ppc32be", "mmap2"),
])
def test_board_recordings(board, mmap):
    calls = trace("-f", "-i", RECORDINGS / f"boards/{board}/waits-syscalls.data")
    assert [call.result for call in calls[-51:-1]] == ["-1 ENOENT (No such file or directory)"] * 50
    assert {call.name for call in calls[-51:-1]} == {"openat"}
    assert len(named(calls, "clock_nanosleep")) == 23
    assert all(re.fullmatch("0x[0-9a-f]{6,12}", call.result) for call in named(calls, mmap))
    assert len(named(calls, mmap)) > 4


@needs_root
@pytest.mark.parametrize("flags, said", [
    ("-e opnat true", "Did you mean openat?"), ("-e !sched:* true", "is for system calls"),
    ("-e , true", "names no system call"), ("-e read --filter x true", "ends with a tracepoint"),
    ("--duration x true", "milliseconds"), ("--max-stack 2 --min-stack 3 true", "--min-stack"),
    ("-i x true", "cannot go with -i"), ("-o no/where true", "cannot create"),
    ("--pf=some true", "--pf"), ("no-such-program", "cannot run"),
])
def test_mistakes_are_named(flags, said):
    done = subprocess.run([PLUMB, "trace", *flags.split()], capture_output=True, text=True)
    assert done.returncode in (1, 129) and said in done.stderr


def test_a_recording_without_system_calls_is_refused():
    plumb("record", "-e", "cpu-clock", "true")
    assert "lacks raw_syscalls" in plumb("trace", "-i", "perf.data", status=1).stderr


@needs_root
def test_mistakes_that_would_lose_or_hide_something():
    plumb("trace", "record", "-e", "cpu-clock", "-c", 20000, "ls")
    recording = Path("perf.data").read_bytes()
    assert "itself" in plumb("trace", "-i", "perf.data", "-o", "perf.data", status=1).stderr
    assert Path("perf.data").read_bytes() == recording
    assert "cpu-clock" in plumb("trace", "-i", "perf.data", "-e", "cpu-clock").stderr
    assert "no CPU 9999" in plumb("trace", "-C", 9999, "true", status=1).stderr
    assert "-s shows none" in plumb("trace", "-s", "--max-events", 1, "true", status=1).stderr
    said = plumb("trace", "-e", "mem:0x1000/8:w,opnat", "true", status=1).stderr
    assert "Did you mean openat" in said


@needs_root
@pytest.mark.threaded
def test_a_slow_reader_loses_nothing():
    script = (f"{PLUMB} trace -m 2M -e write -o - sh -c 'for i in $(seq 30); do "
              "dd if=/dev/zero of=/dev/null bs=1 count=4000 status=none; sleep 0.1; done; >done' |"
              "(until [ -e done ]; do sleep 0.1; done; grep -c 'dd/.* write(.* = 1$')")
    assert int(run("sh", "-c", script).stdout) == 120000


@needs_root
@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_a_call_that_ends_on_a_cpu_that_was_not_chosen():
    script = ("import os, time\nos.sched_setaffinity(0, [0])\nfor _ in range(3):\n"
              " os.sched_setaffinity(0, [1]); time.sleep(0.5); os.sched_setaffinity(0, [0])\n"
              "print(os.getpid())")
    pid = plumb("trace", "record", "-C", 0, "python3", "-c", script).stdout
    calls = [call for call in trace("-i", "perf.data", "-p", pid.strip()) if call.duration]
    assert len(named(calls, "sched_setaffinity")) in (3, 4) and not named(calls, "clock_nanosleep")
    assert all(call.duration < 500 for call in named(calls, "sched_setaffinity"))


REPLACES_A_FILE = """
import os, sys, threading
fd = os.open("old", os.O_CREAT | os.O_WRONLY)
go = threading.Event()
other = threading.Thread(
    target=lambda: (go.wait(), os.dup2(os.open("new", os.O_CREAT | os.O_WRONLY), fd)))
other.start()
print(flush=True)
sys.stdin.readline()
go.set()
other.join()
os.fsync(fd)
"""


@needs_bpf
def test_a_path_that_an_untraced_thread_can_change_is_not_shown():
    command = ["python3", "-c", REPLACES_A_FILE]
    assert only(trace("-e", "fsync", *command), "fsync").arguments.endswith("/new>")
    assert "<" not in only(trace("-e", "fsync", "--no-inherit", *command), "fsync").arguments
    with running(*command) as target:
        target.stdout.readline()
        calls = trace("-e", "fsync", "-t", target.pid, "sh", "-c",
                      f"echo >/proc/{target.pid}/fd/0; sleep 2")
    assert "<" not in only(calls, "fsync").arguments


@needs_bpf
@needs_x86
def test_a_32_bit_call_from_64_bit_code():
    Path("narrow.c").write_text("""int main(void) {
        long number = 20; /* getpid, and writev among the 64-bit calls */
        __asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11");
    }""")
    program = build(Path("narrow.c").absolute())
    if run(program, status=None).returncode:
        pytest.skip("the kernel has no 32-bit calls")
    for flags in ([], ["-e", "getpid,writev"]):
        calls = trace(*flags, program)
        assert named(calls, "getpid") and not named(calls, "writev")


@needs_root
def test_an_event_without_calls_or_its_threads_name():
    text = plumb("trace", "--no-comm", "-e", "syscalls:sys_enter_exit_group", "true").stderr
    assert re.fullmatch(r" +0\.000 \d+ syscalls:sys_enter_exit_group\(\)\n", text)
    text = plumb("trace", "--no-comm", "--show-cpu", "--libtraceevent_print", "-e",
                 "sched:sched_process_exit", "true").stderr
    assert re.fullmatch(
        r" +0\.000 \[\d{3}\] (\d+) sched:sched_process_exit\(comm=true pid=\1 .*\)\n", text)


@needs_root
def test_page_faults_and_time_on_a_cpu_are_in_the_summary():
    text = plumb("trace", "-S", "-F", "all", "--sched", "--syscalls", "sleep", 0.01).stderr
    faults, run_time = re.search(r"(\d+) minfaults, ([\d.]+) msec", text).groups()
    assert int(faults) == len(re.findall(r"minfault \[\S+\] => \S+ \(..\)", text)) > 10
    assert float(run_time) > 0


@needs_root
def test_one_short_table_for_all_threads():
    text = plumb("trace", "-s", "--summary-mode=total", "--max-summary", 2, "sh", "-c",
                 "/bin/true; /bin/true").stderr
    assert len(re.findall(r"^ \S.* events$", text, re.M)) == 1 and " total, " in text
    assert len(re.findall(r"\d%$", text, re.M)) == 2


@needs_root
def test_calls_between_two_events():
    text = plumb("trace", "-e", "write,syscalls:sys_enter_chdir,syscalls:sys_enter_umask",
                 "--switch-on", "syscalls:sys_enter_chdir", "--switch-off",
                 "syscalls:sys_enter_umask", "sh", "-c",
                 "echo 1; cd /; echo 22; umask 0; echo").stderr
    assert re.findall(r"= (\d+)$", text, re.M) == ["3"]
