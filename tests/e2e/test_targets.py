"""Recording tasks that are running, CPUs, users and cgroups."""

import os
import re
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import (
    IS_ROOT, PLUMB, as_ordinary_user, assert_true, build, is_cut, needs_bpf, needs_root,
    parse_stacks, plumb, run, running, sample_count, stacks, whole_share, with_leaf,
)

CLOCK = ["-e", "cpu-clock", "-F", 999]
DEEP_CALL = ["ask", *["descend"] * 1000, "main"]


@contextmanager
def server(*arguments, before=(), **options):
    program = "./server" if Path("server").exists() else build("server.c")
    with running(*before, program, *arguments, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


@contextmanager
def recorder(*flags, tool=(PLUMB,), **options):
    """Records from before the block until after it. Its command starts when the events have."""
    with running(*tool, "record", *flags, "--", "sh", "-c", "echo; exec cat", **options) as process:
        assert process.stdout.readline() == "\n"
        yield process
        process.stdin.close()
        assert process.wait(60) == 0


def ask(process):
    process.stdin.write("\n")
    assert process.stdout.readline() == "done\n"


def thread_named(process, name):
    for _ in range(500):
        for task in Path(f"/proc/{process.pid}/task").iterdir():
            if (task / "comm").read_text() == f"{name}\n":
                return task.name
        time.sleep(0.01)
    raise AssertionError(f"no thread is named {name}")


def assert_pair(found):
    for side in ("left", "right"):
        assert_true([stack for stack in found if side in stack], [f"spin {side}"])
    assert all("left" in stack or "right" in stack for stack in with_leaf(found, "spin"))


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)


def use_cpu(process, seconds):
    """Waits until the process has used that much more. Returns how much it really was."""
    start = cpu_seconds(process.pid)
    while cpu_seconds(process.pid) < start + seconds:
        time.sleep(0.01)
    return cpu_seconds(process.pid) - start


@pytest.mark.parametrize("unprivileged", [False, True])
def test_attaching_finds_threads_names_and_mappings(unprivileged):
    tool = as_ordinary_user() if unprivileged else [PLUMB]
    with server("pair", before=tool[:-1]) as target:
        thread_named(target, "right")
        with recorder(*CLOCK, "-g", "-p", target.pid, tool=tool):
            use_cpu(target, 0.2)
    assert_pair(stacks())
    assert set(plumb("script", "-f", "-F", "comm", "-G").stdout.split()) == {"left", "right"}
    assert_pair(parse_stacks(run("perf", "script", "-f", "-F", "ip,sym").stdout))


def test_one_thread_is_recorded_alone():
    with server("pair") as target:
        with recorder(*CLOCK, "-g", "-t", thread_named(target, "right")):
            use_cpu(target, 0.2)
    assert_true(stacks(), ["spin right"])
    assert not [stack for stack in stacks() if "left" in stack]


def test_a_thread_is_followed_through_exec():
    with server("exec") as target, recorder(*CLOCK, "-g", "-t", thread_named(target, "replacer")):
        target.stdin.write("\n")
        assert target.stdout.readline() == "ready\n"
        time.sleep(0.3)  # long enough for a recorder to notice that the id has gone
        ask(target)
    assert any("late_thread" in stack for stack in stacks())


@pytest.mark.parametrize("flags, expected", [([], True), (["--no-inherit"], False)])
def test_new_threads_and_children_are_followed(flags, expected):
    with server("late") as target, recorder(*CLOCK, "-g", *flags, "-p", target.pid):
        ask(target)
    names = {name for stack in stacks() for name in stack}
    assert ("late_thread" in names) == ("late_child" in names) == expected
    assert not expected or whole_share(stacks()) > 0.99


def test_threads_that_come_and_go_are_sampled_once():
    with server("relay", 300) as target:
        before = cpu_seconds(target.pid)
        with recorder("-e", "cpu-clock", "-F", 4000, "-g", "-p", target.pid):
            during = use_cpu(target, 0.3)
        around = cpu_seconds(target.pid) - before
    found = with_leaf(stacks(), "spin")
    assert_true(found, ["spin runner"])
    assert 0.4 * during < len(found) / 4000 < 1.2 * around


def test_2000_threads_with_a_low_file_limit():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if not IS_ROOT and hard < 2100 * 2 * os.cpu_count():
        pytest.skip(f"the hard limit on open files is {hard}")
    with server("idle", 2000) as target, open("piped", "wb") as piped:
        run("sh", "-c", f"ulimit -Sn 64; exec {PLUMB} record -g -o - -p {target.pid} sleep 0.3",
            stdout=piped)
    assert_true(stacks("-i", "piped"), ["spin left"])
    assert sample_count("perf", "piped") == sample_count(data="piped")


def test_a_process_whose_main_thread_has_ended():
    with server("orphan") as target:
        while ") Z " not in Path(f"/proc/{target.pid}/stat").read_text():
            time.sleep(0.01)
        with recorder(*CLOCK, "-g", "-p", target.pid):
            time.sleep(0.3)
    assert_true(stacks(), ["spin left"])


def test_a_binary_that_was_deleted_before_attaching():
    with server("pair") as target:
        os.unlink("server")
        with recorder(*CLOCK, "-g", "-p", target.pid):
            use_cpu(target, 0.2)
    assert_pair(stacks())


def wait_for_samples():
    while not Path("perf.data").exists() or b"server" not in Path("perf.data").read_bytes():
        time.sleep(0.02)


@pytest.mark.parametrize("timer", [[], ["sleep", 100]])
def test_recording_ends_with_its_target(timer):
    with server("pair") as target:
        with running(PLUMB, "record", "-q", "-p", target.pid, *timer) as attached:
            wait_for_samples()
            use_cpu(target, 0.05)
            target.stdin.close()
            assert attached.wait(30) == 0
    assert sample_count() > 10 and "not finished" not in plumb("report").stderr


def test_ctrl_c_ends_the_recording_and_not_the_target():
    with server("pair") as target, running(PLUMB, "record", "-q", "-p", target.pid) as attached:
        wait_for_samples()
        use_cpu(target, 0.05)
        attached.send_signal(signal.SIGINT)
        assert attached.wait(30) == -signal.SIGINT and target.poll() is None
    assert sample_count() > 10


@needs_root
def test_the_whole_system_has_processes_from_before_and_after():
    with server("pair") as old, recorder(*CLOCK, "-ag"), server("idle", 0) as new:
        use_cpu(new, 0.1)
    assert_pair(stacks("--pid", old.pid))
    assert_true(stacks("--pid", new.pid), ["spin left"])
    assert sample_count("perf") == sample_count()


@needs_root
def test_chosen_cpus():
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    pin = [["taskset", "-c", cpu] for cpu in cpus]
    with recorder(*CLOCK, "-g", "-C", cpus[1]):
        with server("pair", before=pin[0]) as moved, server("pair", before=pin[0]) as other:
            run("taskset", "-apc", cpus[1], moved.pid)
            use_cpu(moved, 0.2)
    assert_pair(stacks("--pid", moved.pid))
    assert not [stack for stack in stacks("--pid", other.pid) if "spin" in stack]


@needs_root
def test_a_users_processes():
    user = 40000 + os.getpid() % 20000
    with server("pair", before=["setpriv", f"--reuid={user}"]) as theirs, server("idle", 0):
        with recorder(*CLOCK, "-g", "-u", user):
            use_cpu(theirs, 0.2)
    assert_pair(stacks())
    assert set(plumb("script", "-F", "pid", "-G").stdout.split()) == {str(theirs.pid)}


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("no cgroup can be made here")
    folder = Path(roots[0]) / f"plumb-test-{os.getpid()}"
    folder.mkdir()
    yield folder
    folder.rmdir()


def test_a_cgroup(cgroup):
    with server("pair") as inside, server("idle", 0):
        (cgroup / "cgroup.procs").write_text(str(inside.pid))
        probe = subprocess.run([PLUMB, "record", "-G", cgroup.name, "true"], capture_output=True)
        if b"CONFIG_CGROUP_PERF" in probe.stderr:
            pytest.skip("this kernel cannot limit events to a cgroup")
        with recorder(*CLOCK, "-g", "-G", cgroup.name):
            use_cpu(inside, 0.2)
    assert_pair(stacks("--pid", inside.pid))
    assert len(stacks("--pid", inside.pid)) > 0.95 * len(stacks())


def test_a_delay_leaves_out_the_start_but_not_its_mappings():
    script = f"{build('shapes.c')} 0.01; sleep 1.5; exec {build('deep.c')} 3 0.1"
    plumb("record", *CLOCK, "-g", "-D", 1200, "sh", "-c", script)
    names = {name for stack in stacks() for name in stack}
    assert "burn_left" in names and "in_noreturn" not in names


@pytest.mark.parametrize("flags, said", [
    ("-p 4194303", "no process 4194303"), ("-t 4194303", "no thread"), ("-p x", "not a list"),
    ("-C 60000", "no CPU 60000"), ("-C 3-1", "not a list"), ("-u no-such-user", "no user"),
    ("-a -p 1", "cannot go with"), ("-G no-such-cgroup", "cgroup"), ("-D x", "'x'"),
    ("-e cpu-clock -G a,b", "2 cgroups for 1 events"),
])
def test_a_bad_target_is_refused(flags, said):
    done = subprocess.run([PLUMB, "record", *flags.split(), "true"], capture_output=True, text=True)
    assert done.returncode in (129, 255) and said in done.stderr and not Path("perf.data").exists()


@needs_root
def test_an_ordinary_user_is_told_what_is_in_the_way():
    with server("late") as roots:
        said = run(*as_ordinary_user(), "record", "-p", roots.pid, "true", status=255).stderr
    assert re.search("another user|belongs to", said), said


def deep_calls(*flags):
    return [stack for stack in stacks("--no-inline", *flags) if "ask" in stack or is_cut(stack)]


def assert_deep_calls(found, count):
    assert len(found) == count
    for stack in found:
        at = stack.index("ask")
        assert stack[at:at + len(DEEP_CALL)] == DEEP_CALL and not is_cut(stack), stack[-3:]


@needs_bpf
@pytest.mark.parametrize("event", ["syscalls:sys_enter_getppid", "uprobe:./server:ask"])
def test_a_probe_gets_whole_stacks_of_its_target_alone(event):
    with server("calls") as target, server("calls") as other:
        with recorder("-e", event, "-g", "-p", target.pid):
            for process in (target, other, other, other, target):
                ask(process)
                time.sleep(0.05)
    assert_deep_calls(deep_calls(), 40)


@needs_bpf
def test_a_return_probe_is_named_as_the_cause_of_a_cut():
    events = "syscalls:sys_enter_getppid,uretprobe:./server:ask"
    with server("calls") as target, recorder("-e", events, "-g", "-p", target.pid):
        ask(target)
    inside = [stack for stack in stacks("--no-inline") if "ask" in stack]
    assert len(inside) == 20
    assert all(stack[-2:] == ["ask", "[cut: return probe]"] for stack in inside)


@needs_bpf
def test_a_tracepoint_is_not_hidden_from_others():
    event = ["-e", "syscalls:sys_enter_getppid"]
    with server("calls") as target, server("calls") as other:
        with recorder(*event, "-g", "-p", target.pid, "-o", "unused"):
            with recorder(*event, "-p", other.pid):
                ask(other)
    assert sample_count() == 20


@needs_bpf
def test_stacks_of_filtered_hits_do_not_fill_the_ring():
    with server("calls") as target:
        with recorder("-e", "raw_syscalls:sys_exit", "--filter", "ret == 5", "-g", "-m", "8M",
                      "-p", target.pid):
            for _ in range(8):
                ask(target)
                time.sleep(0.25)
    assert sample_count() == 8 and whole_share(stacks()) == 1  # each "done"


@needs_bpf
def test_each_event_has_its_own_terms():
    events = ("cpu-clock/period=500000,max-stack=5/,task-clock/freq=999,call-graph=dwarf/,"
              "page-faults/call-graph=no/")
    plumb("record", "-e", events, "--call-graph", "fp", build("deep.c"), 50, 0.1)
    text = plumb("script", "--no-inline", "-F", "event,ip,sym").stdout
    depths = {name: max(block.count("\n\t") for block in re.split(r"\n(?=\S| +\S)", text)
                        if name in block) for name in ("cpu-clock", "task-clock", "page-faults")}
    assert depths["cpu-clock"] <= 6 and depths["task-clock"] > 50 and depths["page-faults"] == 0


def test_a_group_is_sampled_by_its_leader():
    plumb("record", "-e", "{cpu-clock,page-faults}:S", "-F", 999, build("deep.c"), 3, 0.1)
    for tool in (PLUMB, "perf"):
        text = run(tool, "report", "--stdio", "--group").stdout
        assert re.search(r"of events 'anon group \{ cpu-clock\S*, page-faults\S* \}'", text)


@needs_bpf
@pytest.mark.parametrize("event", ["syscalls:sys_enter_getppid", "uprobe:./server:ask"])
def test_a_probe_gets_whole_stacks_after_a_child_has_ended(event):
    build("server.c")
    plumb("record", "-e", event, "-g", "sh", "-c", "/bin/true; sleep 0.2; echo | ./server calls")
    assert_deep_calls(deep_calls("--comms", "server"), 20)
