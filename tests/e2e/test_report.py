"""report and script, on known workloads and against perf."""

import os
import pty
import re
import select
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import (
    PLUMB, RECORDINGS, SHAPES, TESTS, assert_true, build, descent, is_cut, needs_root, needs_shared,
    parse_rows, perf_record, plumb, record, rows_by_symbol, run, sample_count, stacks, with_leaf,
    words_of,
)


def lines_of(text):
    kept = (line.rstrip() for line in text.splitlines())
    return [line for line in kept if line not in ("", "#") and "(Tip:" not in line]


def test_script_prints_what_perf_prints():
    perf_record("-e", "cpu-clock:u,page-faults:u", "--sample-cpu", build("shapes.c"), 0.1)
    for flags in ([], ["--ns"], ["-F", "+pid"], ["-F", "-period,-cpu"], ["-F", "sw:comm,ip,sym"],
                  ["-F", "tid,misc,event"], ["-F", "ip,dso"], ["--symbols", "inliner,in_thread"]):
        common = ["script", "--dsos", "shapes", *flags]
        theirs = run("perf", *common).stdout
        assert [] != words_of(plumb(*common).stdout) == words_of(theirs), flags


def test_script_prints_stacks_as_perf_does():
    record(build("deep.c", "-static"), 3, 0.1)
    for flags in ([], ["-G"], ["-F", "comm,ip,sym,dso"]):
        common = ["script", "--symbols", "burn_left", *flags]
        theirs = run("perf", *common).stdout
        assert [] != words_of(plumb(*common).stdout) == words_of(theirs), flags


@pytest.mark.parametrize("flags", [
    "", "-n --show-total-period", "--sort pid,cpu,dso", "--sort sym,dso", "--sort srcline",
    "--sort srcfile,comm", "--percent-limit 12", "--symbols inliner", "--time 0%-50%",
])
def test_a_flat_report_is_what_perf_prints(flags):
    program = build("shapes.c")
    perf_record("-e", "cpu-clock:u", "--sample-cpu", program, 0.2)
    common = ["report", "--stdio", "--dsos", "shapes", *flags.split()]
    if "--symbols" not in flags and "pid" not in flags:
        # A sample may land in start-up code or a stub, which has no lines and is named otherwise.
        own = re.findall(r" [tT] (\S+)\t.*shapes\.c:", run("nm", "-l", program).stdout)
        common += ["--symbols", ",".join(own)]

    def words(text):
        return sorted(line.split() for line in lines_of(text) if not line.startswith("# ...."))

    theirs = run("perf", *common).stdout
    assert re.search(r"^ +\d+\.\d\d%", theirs, re.M)
    assert words(plumb(*common).stdout) == words(theirs)


def test_trees_are_what_perf_prints():
    # perf adds what is below the threshold, such as an interrupt, to the flat stack above it.
    program, counts = build("deep.c", "-static"), []
    while len(set(counts)) < 2:  # two equal subtrees may come in either order
        plumb("record", "-e", "cpu-clock:u", "-F", 1999, "-g", program, 3, 0.3)
        counts = [sum(side in stack for stack in stacks()) for side in ("left", "right")]
        assert all(counts)
    for flags in ("", "--no-children", "-g callee", "-g fractal,20,callee --no-children", "-g flat",
                  "-g folded,count", "--no-children --sort sym", "-g none"):
        def trees(tool):
            text = run(tool, "report", "--stdio", "--percent-limit", 20, *flags.split()).stdout
            return sorted((row.cells, row.numbers, sorted(row.tree)) for row in parse_rows(text))

        assert [] != trees(PLUMB) == trees("perf"), flags


def test_stats_and_header_are_what_perf_prints():
    perf_record("-e", "cpu-clock,page-faults", build("shapes.c"), 0.1)
    assert words_of(plumb("report", "--stats").stdout) == words_of(
        run("perf", "report", "--stats").stdout)
    ours = lines_of(plumb("report", "--header-only").stdout)
    theirs = lines_of(run("perf", "report", "--header-only").stdout)
    assert len(ours) > 15 and {line for line in ours if "# event :" not in line} <= set(theirs)
    assert re.findall(r"of event '([\w-]+)", plumb("report").stdout) == ["cpu-clock", "page-faults"]


@pytest.mark.parametrize("flags", [[], ["-z"], ["-o", "-"], ["-o", "-", "-z"]])
def test_perfs_stack_copies_are_unwound(flags):
    with open("piped", "wb") as piped:
        perf_record("--call-graph", "dwarf", *flags, build("shapes.c"), 0.3, stdout=piped)
    data = "piped" if "-o" in flags else "perf.data"
    assert_true(stacks("-i", data), SHAPES)
    piped_in = run("sh", "-c", f"cat {data} | {PLUMB} script")
    assert piped_in.stdout == plumb("script", "-i", data).stdout


def test_perfs_chains_are_looked_up_in_the_call():
    perf_record("-g", build("shapes.c", "-O0", "-fno-omit-frame-pointer"), 0.2)
    assert_true(stacks(), ["in_noreturn finish ends_in_call main", "inner_a outer inliner main"])


def test_perfs_chains_are_marked_at_the_kernels_limit():
    perf_record("-g", build("deep.c", "-O0", "-fno-omit-frame-pointer"), 200, 0.1)
    assert {stack[-1] for stack in with_leaf(stacks(), "burn_left")} == {"[cut: depth limit]"}


def test_inlined_frames_are_full_frames():
    record(build("shapes.c"), 0.4)
    rows = rows_by_symbol()
    first, second = rows["inner_a (inlined)"].numbers, rows["inner_b (inlined)"].numbers
    assert first[1] > 3 and second[1] > 3
    assert rows["outer (inlined)"].numbers[0] == pytest.approx(first[0] + second[0], abs=0.6)
    branches = re.findall(r"%--(inner_.) \(inlined\)", "\n".join(rows["inliner"].tree))
    assert sorted(branches) == ["inner_a", "inner_b"]
    assert not any("inlined" in name for name in rows_by_symbol("--no-inline"))
    own = rows_by_symbol("--no-inline", "--no-children")["inliner"].numbers
    assert parse_rows(plumb("report", "--no-children", "-S", "inliner").stdout)[0].numbers == own


def test_inlined_frames_follow_the_key():
    record(build("shapes.c"), 0.4)
    source = (TESTS / "workloads/shapes.c").read_text().splitlines()

    def branches(key):
        tree = rows_by_symbol("-g", f"folded,0,{key}")["outer (inlined)"].tree
        return [line.split(None, 1)[1] for line in tree if re.search(r"inner_a[^;]*$", line)]

    by_line = branches("srcline")
    pattern = r"outer shapes.c:(\d+) \(inlined\);inner_a shapes.c:(\d+) \(inlined\)"
    call, loop = map(int, re.fullmatch(pattern, by_line[0]).groups())
    assert "inner_a();" in source[call - 1] and "SPIN(7)" in source[loop - 1]
    assert len(branches("function")) == 1 <= len(by_line) < len(branches("address"))


def test_recursion_counts_once():
    record(build("deep.c"), 200, 0.2)
    rows = rows_by_symbol()
    assert 90 < rows["descend"].numbers[0] <= rows["main"].numbers[0] <= 100
    assert_true(stacks(), descent(200))


def test_every_view_shows_a_cut():
    record(build("deep.c"), 20, 0.1)
    assert with_leaf(stacks("--max-stack", 2), "burn_left")[0] == [
        "burn_left", "descend", "[cut: depth limit]"]
    assert not any(map(is_cut, with_leaf(stacks("--max-stack", 100), "burn_left")))
    for style in ("graph", "fractal", "flat", "folded", "graph,callee,srcline"):
        row = rows_by_symbol("--max-stack", 2, "--no-children", "-g", style)["burn_left"]
        assert "[cut: depth limit]" in "".join(row.tree)


def test_threads_and_processes_are_told_apart():
    plumb("record", "-e", "page-faults:u", "-c", 1, build("threads.c"))

    def counts(key):
        rows = parse_rows(plumb("report", "-n", "--sort", key).stdout)
        return [round(int(row.cells[0]), -3) for row in rows]

    assert counts("tid") == counts("pid") == counts("comm") == [4000, 3000, 2000, 1000]
    assert counts("tgid") == [10000]
    assert len(plumb("script", "--comms", "worker-2").stdout.splitlines()) in range(2000, 2300)


def test_time_ranges_divide_the_samples():
    record(build("deep.c"), 1, 0.2, flags=[])

    def times(*flags):
        return plumb("script", "--ns", "-F", "time", *flags).stdout.replace(":", "").split()

    every = times()
    assert times("--time", f"{every[10]},{every[20]}") == every[10:21]
    assert times("--time", f",{every[1]} {every[-2]},") == every[:2] + every[-2:]
    assert times("--time", "50%/1") + times("--time", "50%-100%") == every


@pytest.mark.parametrize("text", [
    b"burn_left\nmain\n", b"burn_left\r\nmain", b"\xef\xbb\xbfburn_left \r\r\n\n\t main \n"])
def test_a_list_of_names_may_be_untidy(text):
    record(build("deep.c"), 1, 0.1)
    Path("names").write_bytes(text)
    assert set(rows_by_symbol("--symbols", "file://names")) == {"burn_left", "main"}


def test_symfs_is_searched():
    program = build("deep.c", "-static")
    record(program, 2, 0.1, flags=["-g", "-N"])
    os.makedirs("root" + os.path.dirname(program))
    shutil.move(program, "root" + program)
    assert f"{program} was not found" in plumb("report").stderr
    assert_true(stacks("--symfs", "root"), descent(2))


@needs_root
def test_a_file_of_another_user_needs_force():
    plumb("record", "true")
    os.chown("perf.data", 65534, 65534)
    assert "-f" in plumb("report", status=1).stderr
    assert "Total Lost" in plumb("report", "-f").stdout


def test_names_stay_text():
    program = build("deep.c", name="e\x1b[2J\nv\u00e9l")
    record(program, 1, 0.1)
    for command in (["report", "--header", "--sort", "comm,dso,pid"], ["script"]):
        text = plumb(*command).stdout
        assert "\x1b" not in text and "e\\x1b[2J\\x0av\u00e9l" in text


@pytest.mark.parametrize("contents, cause", [
    (b"", "it is empty"), (b"#!/bin/sh\necho not a recording\n", "not a perf.data file"),
    (b"PERFILE2" + bytes([104]) + bytes(30), "inside its header")])
def test_what_is_not_a_recording_is_explained(contents, cause):
    Path("perf.data").write_bytes(contents)
    assert cause in plumb("report", status=1).stderr


def test_part_of_a_file_is_read_with_one_warning():
    record(build("deep.c"), 2, 0.2)
    whole = sample_count()
    os.truncate("perf.data", os.path.getsize("perf.data") // 2)
    assert plumb("report").stderr.count("plumb:") == 1
    assert whole * 0.4 < sample_count() < whole * 0.6
    assert_true(stacks(), descent(2))


@pytest.mark.parametrize("command, named", [
    ("report --tui", "--tui"), ("report --sort simd", "simd"), ("report -g branch", "branch"),
    ("report --time soon", "soon"), ("report --percent-limit x", "'x'"), ("report -C 0", "--cpu"),
    ("script -F brstack", "brstack"), ("script -F cpu", "'cpu'"), ("report --symfs none", "none"),
    ("report --vmlinux perf.data", "ELF"), ("script --kallsyms none", "none"), ("kmem", "kmem"),
])
def test_what_cannot_work_is_refused_by_name(command, named):
    record(build("deep.c"), 1, 0.05)
    done = subprocess.run([PLUMB, *command.split()], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode > 0 and named.encode() in done.stderr


def read_terminal(leader, until):
    seen = b""
    while until not in seen and select.select([leader], [], [], 30)[0]:
        seen += os.read(leader, 65536)
    return seen


def test_a_terminal_gets_the_pager(monkeypatch):
    record(build("deep.c"), 1, 0.1)
    monkeypatch.setenv("PAGER", "cat >paged")
    leader, follower = pty.openpty()
    plumb("report", "--stdio", stdout=follower)
    assert Path("paged").read_text() == plumb("report", "--tidy").stdout
    plumb("report", "--stdio", "--no-tidy", stdout=follower)
    assert Path("paged").read_text() == plumb("report").stdout
    plumb("--no-pager", "report", "--header-only", stdout=follower)
    assert b"hostname" in read_terminal(leader, b"hostname")


@pytest.mark.threaded
def test_slow_work_shows_progress():
    """The work lasts for as long as its output is not read."""
    record(build("deep.c"), 300, 0.3)
    leader, follower = pty.openpty()
    ours, theirs = socket.socketpair()
    with subprocess.Popen([PLUMB, "script"], stdout=theirs, stderr=follower) as script:
        theirs.close()
        assert b"Reading samples" in read_terminal(leader, b"Reading samples")
        while ours.recv(1 << 20):
            pass
    assert script.returncode == 0


@needs_shared
def test_recordings_from_elsewhere_have_their_sample_counts():
    for line in (RECORDINGS / "samples.tsv").read_text().splitlines():
        name, count = line.split("\t")
        assert sample_count(data=RECORDINGS / name) == int(count), name
        report = plumb("report", "-f", "-i", RECORDINGS / name).stdout
        assert ("%" in report) == (count != "0"), name


def test_sort_by_time_agrees_with_perf():
    record(build("deep.c"), 2, 0.35, flags=[])

    def samples_by_time(tool):
        text = run(tool, "report", "--stdio", "-n", "--sort", "time").stdout
        return {time: int(count) for count, time in re.findall(r"% +(\d+) +(\d+\.\d{6})", text)}

    found = samples_by_time(PLUMB)
    assert len(found) >= 4 and all(time.endswith("00000") for time in found)
    assert found == samples_by_time("perf")
