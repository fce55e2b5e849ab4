"""What record writes, and how it starts and ends."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    IS_ROOT, PARANOID, PLUMB, SHAPES, SHAPES_WITHOUT_INLINES, as_ordinary_user, assert_true, build,
    build_id, descent, is_cut, needs_bpf, needs_root, parse_stacks, plumb, record, run,
    sample_count, stacks, with_leaf,
)


def header():
    return plumb("report", "-f", "--header-only").stdout


def start_recorder(*arguments):
    """Returns once samples have reached the file."""
    recorder = subprocess.Popen(
        [PLUMB, "record", *map(str, arguments)], stderr=subprocess.PIPE, text=True,
        start_new_session=True,
    )
    for _ in range(600):
        if os.path.exists("perf.data") and os.path.getsize("perf.data") > 8000:
            return recorder
        time.sleep(0.05)
    os.killpg(recorder.pid, signal.SIGKILL)
    pytest.fail("the recorder wrote nothing")


@pytest.mark.parametrize("flags", [[], ["-z"], ["--no-unwind"], ["--no-unwind", "-z"]])
def test_stacks_are_true_in_every_stored_form(flags):
    record(build("shapes.c"), 0.3, flags=["-g", *flags])
    assert_true(stacks(), SHAPES)
    assert sample_count() == sample_count("perf")


def test_an_ordinary_user_gets_true_stacks():
    said = run(*as_ordinary_user(), "record", "-g", build("shapes.c"), 0.3).stderr
    assert_true(stacks(), SHAPES)
    assert said.count("BPF copies whole stacks, but it needs root") == 1
    assert re.search(r"\d+\.\d% of stacks are whole; cut: \d+ copy ended", said.splitlines()[-1])


@needs_bpf
@pytest.mark.parametrize("capabilities", ["+bpf,+perfmon", "+bpf", "+perfmon"])
def test_bpf_needs_two_capabilities_and_not_root(capabilities):
    *as_user, tool = as_ordinary_user()
    said = run(*as_user, f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}", tool,
               "record", "-g", "-F", 499, build("deep.c"), 1024, 0.2).stderr
    has_both = "," in capabilities
    assert_true(stacks("--no-inline"), descent(1024), may_be_cut=not has_both)
    assert ("it needs root, or CAP_BPF and CAP_PERFMON" in said) != has_both


@pytest.mark.parametrize("flags", [[], ["-z"], ["-o", "-"], ["-o", "-", "-z"]])
def test_perf_reads_it_without_complaint(flags):
    with open("piped", "wb") as piped:
        record(build("shapes.c"), 0.3, flags=["-g", *flags], stdout=piped)
    data = "piped" if "-o" in flags else "perf.data"
    done = run("perf", "script", "-i", data, "-F", "ip,sym")
    ours = stacks("-i", data, "--no-inline")
    assert done.stderr == "" == run("perf", "report", "--stdio", "-i", data).stderr
    assert len(parse_stacks(done.stdout)) == len(ours)
    assert_true(parse_stacks(done.stdout), SHAPES_WITHOUT_INLINES)


def test_it_can_be_piped_into_report():
    command = f"{PLUMB} record -g -o - sh -c 'echo words; exec ./shapes 0.2' | {PLUMB} report"
    build("shapes.c")
    done = run("sh", "-c", command)
    assert "in_handler" in done.stdout and "words" in done.stderr


def test_children_and_their_threads_are_followed():
    build("shapes.c")
    record("sh", "-c", f"./shapes 0.2 & {build('deep.c')} 5 0.2; wait")
    assert_true(stacks("--comms", "shapes"), SHAPES)
    assert_true(stacks("--comms", "deep"), descent(5))


def test_the_default_event_works_with_or_without_counters():
    plumb("record", build("deep.c"), 1, 0.1)
    assert re.search(r"name = (cycles|cpu-clock)(:u)?,.*sample_freq } = \d+", header())
    assert sample_count() > 20


def test_a_period_counts_events():
    plumb("record", "-e", "page-faults:u", "-c", 10, build("threads.c"))
    assert 990 <= sample_count() <= 1100  # it touches 10,000 pages


@needs_root
def test_modifiers_choose_user_or_kernel():
    plumb("record", "-e", "cpu-clock:u,cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null",
          "bs=16", "count=600000")
    lines = plumb("script", "-F", "event,misc").stdout.splitlines()
    assert {tuple(line.split()) for line in lines} == {("U", "cpu-clock:u:"), ("K", "cpu-clock:k:")}


def test_max_stack_cuts_and_says_so():
    record(build("deep.c"), 50, 0.1, flags=["-g", "--max-stack", 10])
    for stack in with_leaf(stacks(), "burn_left"):
        assert stack == ["burn_left", *["descend"] * 9, "[cut: depth limit]"]


def test_a_short_copy_cuts_and_says_so():
    record(build("deep.c"), 100, 0.1, flags=["--call-graph", "dwarf,1024"])
    assert_true(stacks(), descent(100), may_be_cut=True)
    assert {stack[-1] for stack in with_leaf(stacks(), "burn_left")} == {"[cut: copy ended]"}


@pytest.mark.parametrize("method, depth, cut", [("fp", 60, False), ("fp,20", 60, True),
                                                ("fp", 300, True)])
def test_frame_pointer_chains(method, depth, cut):
    record(build("deep.c", "-fno-omit-frame-pointer"), depth, 0.1, flags=["--call-graph", method])
    assert_true(stacks(), descent(depth), may_be_cut=cut)
    assert {is_cut(stack) for stack in with_leaf(stacks(), "burn_left")} == {cut}


def test_frame_pointers_that_are_not_there_give_no_wrong_stack():
    record(build("deep.c"), 100, 0.1, flags=["--call-graph", "fp"])
    assert_true(stacks(), descent(100), may_be_cut=True)
    assert with_leaf(stacks(), "burn_left")[0][-1] == "[cut: no frame pointer]"


@pytest.mark.parametrize("way", ["home", "variable", "flag", "global flag"])
def test_binaries_are_kept_as_perf_keeps_them(way, monkeypatch):
    program = build("deep.c")
    identity, root = build_id(program), ".debug" if way == "home" else "cache"
    monkeypatch.setenv("PERF_BUILDID_DIR", "cache" if way == "variable" else "")
    flag = ["--buildid-dir", "cache"]
    plumb(*flag * (way == "global flag"), "record", *flag * (way == "flag"), "-g", program, 2, 0.1)
    kept = Path(root, ".build-id", identity[:2], identity[2:], "elf")
    assert kept.resolve() == Path(f"{root}{program}/{identity}/elf").resolve()
    assert f"{identity} {program}" in run("perf", "buildid-list").stdout
    os.remove(program)
    assert_true(stacks("--buildid-dir", root), descent(2))
    assert "burn_left" in run("perf", "--buildid-dir", os.path.abspath(root), "script").stdout


def test_the_file_is_private_and_the_previous_one_is_kept():
    Path("perf.data").write_text("earlier")
    plumb("record", "true", umask=0)
    assert os.stat("perf.data").st_mode & 0o777 == 0o600
    assert Path("perf.data.old").read_text() == "earlier"


def test_a_command_that_cannot_run_leaves_the_previous_file():
    Path("perf.data").write_text("earlier")
    assert "cannot run no-such-command" in plumb("record", "no-such-command", status=255).stderr
    assert Path("perf.data").read_text() == "earlier"


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7),
                                            ("kill -USR1 $$", -signal.SIGUSR1)])
def test_it_ends_as_the_command_does(script, status):
    assert plumb("record", "-q", "sh", "-c", script, status=status).stderr == ""


def test_the_command_inherits_nothing_of_the_recorder():
    script = "ulimit -n; ls /proc/self/fd; exec grep '^Sig[BI]' /proc/self/status"
    assert plumb("record", "-g", "sh", "-c", script).stdout == run("sh", "-c", script).stdout


@pytest.mark.parametrize("whole_group, ending", [(True, signal.SIGINT), (False, signal.SIGTERM)])
def test_ctrl_c_finishes_the_file(whole_group, ending):
    recorder = start_recorder("-g", build("deep.c"), 3, 60)
    (os.killpg if whole_group else os.kill)(recorder.pid, signal.SIGINT)
    assert "Captured and wrote" in recorder.communicate(timeout=30)[1]
    assert recorder.returncode == -ending
    assert "was not finished" not in plumb("report").stderr
    assert_true(stacks(), descent(3))


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_killed_recorder_leaves_its_samples(flags):
    recorder = start_recorder("-g", *flags, build("deep.c"), 3, 60)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.communicate()
    assert plumb("report").stderr.count("was not finished") == 1
    assert_true(stacks(), descent(3))
    assert flags or sample_count("perf") == sample_count()


def test_a_full_disk_leaves_what_was_written_and_the_command_running():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    script = f"{build('deep.c')} 3 1.5 && touch finished"
    said = record("sh", "-c", script, status=255, preexec_fn=limit).stderr
    assert "cannot write perf.data" in said and "sh goes on unrecorded" in said
    assert Path("finished").exists()
    assert sample_count() > 500
    assert_true(stacks(), descent(3))


def test_losses_are_counted():
    script = f"kill -STOP $PPID; {build('deep.c')} 3 0.3; kill -CONT $PPID"
    said = record("sh", "-c", script, flags=["-m", 1]).stderr
    lost = int(re.search(r"Lost (\d+) samples", said)[1])
    assert "larger rings (-m)" in said
    done = plumb("report")
    assert 400 < lost + sample_count() < 900 and lost > sample_count()
    assert f"# Total Lost Samples: {lost}\n" in done.stdout and f"{lost} samples" in done.stderr
    assert "burn_left" in done.stdout  # its mapping was not lost with the samples


def test_little_locked_memory_gives_smaller_rings():
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))

    done = run(*as_ordinary_user(), "record", "-g", "-F", 500, build("deep.c"), 3, 0.3,
               preexec_fn=limit)
    assert "smaller rings" in done.stderr and "ulimit -l is 64" in done.stderr
    assert_true(stacks(), descent(3))


@pytest.mark.skipif(PARANOID != 2, reason="kernel.perf_event_paranoid is not 2")
def test_a_refusal_names_the_setting():
    said = run(*as_ordinary_user(), "record", "-e", "cpu-clock:k", "touch", "ran", status=255)
    assert "kernel.perf_event_paranoid is 2" in said.stderr
    assert "sysctl kernel.perf_event_paranoid=1" in said.stderr
    assert not os.path.exists("ran") and not os.path.exists("perf.data")


def test_limits_of_the_kernel_are_named():
    assert "kernel.perf_event_max_stack" in plumb(
        "record", "--call-graph", "fp,60000", "true", status=255).stderr
    assert "kernel.perf_event_max_sample_rate" in plumb("record", "-F", 10**9, "true").stderr
    if not IS_ROOT or PARANOID <= 2:
        said = run(*as_ordinary_user(), "record", "-m", "1G", "true", status=255).stderr
        assert "kernel.perf_event_mlock_kb" in said


@pytest.mark.parametrize("flags, named", [
    ("--intr-regs=zz", "zz"), ("-S", "snapshot"), ("--call-graph lbr,8", "lbr"), ("-F 0", "'0'"),
    ("-m lots", "lots"), ("-z99", "99"), ("-e nonsense", "nonsense"), ("-e cycles:Z", "'Z'"),
    ("-F 9 -c 9", "-F and -c"), ("--no-unwind", "--no-unwind"), ("-o no/folder", "no/folder"),
])
def test_what_cannot_work_is_refused_by_name(flags, named):
    done = subprocess.run([PLUMB, "record", *flags.split(), "touch", "ran"], capture_output=True)
    assert done.returncode > 0 and named.encode() in done.stderr
    assert not os.path.exists("ran")


def test_flags_for_what_plumb_does_anyway():
    plumb("record", "-k", "mono", "-T", "--sample-identifier", "--no-bpf-event", "true")
    attr = plumb("evlist", "-v").stdout
    assert "TIME" in attr and "IDENTIFIER" in attr and "clockid: 1" in attr
    assert "timestamp" in plumb("record", "--no-timestamp", "true", status=129).stderr
