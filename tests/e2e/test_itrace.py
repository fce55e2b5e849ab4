"""Intel PT and BTS, against the path of a program that was stepped through, and against perf."""

import json
import platform
import random
import re
import struct
from pathlib import Path

import pytest
from harness import PLUMB, RECORDINGS, build, need, needs_shared, plumb, run
from synthetic import KERNEL, PID
from traces import (BTS, CYC, FIRST_TSC, NORETCOMP, PSB, TICKS_EACH, TSC, Trace, make_sysfs,
                    read_path)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
OUTER = ["main", "__libc_start_call_main", "__libc_start_main_impl", "_start"]


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    """Gives the folder of one run of flow.c under trace_writer.c, with those flags of that."""
    root = tmp_path_factory.mktemp("traces")
    writer = build("trace_writer.c", "-Wl,--no-as-needed", "-lipt", name=root / "writer")
    program = build("flow.c", "-static", name=root / "flow")

    def step_through(flags="-i 3001 -p 512 -c"):
        folder = root / flags.replace(" ", "")
        if not folder.exists():
            folder.mkdir()
            run("env", "-i", "-C", folder, writer, *flags.split(), program)
        return folder
    return step_through


def write(folder, config=TSC | CYC):
    Trace(config=config).process(folder).buffer((folder / "pt").read_bytes()).finish()
    return read_path(folder)


def decoded(*flags, tool=PLUMB):
    text = run(tool, "script", "--itrace=i1i", "-F", "ip", *flags).stdout
    return [int(word, 16) for word in text.split()]


def stacks(letters="i1ig", *flags):
    text = plumb("script", f"--itrace={letters}", "-F", "ip,sym", "--no-inline", *flags).stdout
    return [[line.split(None, 1)[1] for line in sample.strip("\n").splitlines()]
            for sample in text.split("\n\n") if sample.strip()]


@pytest.mark.parametrize("flags, config", [("-i 3001 -p 512 -c", TSC | CYC), ("-t -p 512", 0),
                                           ("-n -p 64", TSC | NORETCOMP)])
def test_perf_and_plumb_give_the_true_path(stepped, flags, config):
    need("perf")
    path = write(stepped(flags), config)
    assert decoded() == path and decoded(tool="perf") == path
    assert not plumb("script", "--itrace=e").stdout


def test_bts_gives_the_true_path_and_perf_s_branches(stepped):
    need("perf")
    Trace(BTS).process(stepped()).buffer((stepped() / "bts").read_bytes()).finish()
    assert decoded() == read_path(stepped())
    ours, theirs = (re.findall(r"(?m)^ +(call|return|jcc|jmp) +(\w{6}) => +(\w+)$", run(
        tool, "script", "--itrace=b", "-F", "flags,ip,addr").stdout) for tool in (PLUMB, "perf"))
    assert ours == theirs and len(ours) > 2000
    assert ["leaf", *["descend"] * 101, *OUTER] in stacks()


def test_calls_returns_and_last_branches_are_perf_s(stepped):
    need("perf")
    write(stepped())
    for flags in (["--itrace=cr", "-F", "ip,addr"], ["--itrace=i997il4s3", "-F", "ip,brstack"]):
        ours, theirs = (re.findall(r"\w{4,}", run(tool, "script", *flags).stdout)
                        for tool in (PLUMB, "perf"))
        assert ours == theirs and ours


@pytest.mark.threaded
def test_stacks_are_true_across_a_longjmp_and_a_signal(stepped):
    write(stepped())
    found = {}
    for stack in stacks():
        found.setdefault(stack[0], set()).add(tuple(stack[1:]))
    assert found["leaf"] == {(*["descend"] * 101, *OUTER), tuple(OUTER)}
    assert found["after_jump"] == {("catcher", *OUTER)}
    assert found["after_signal"] == {tuple(OUTER)} and found["handler"] == {("__kill", *OUTER)}
    assert {name for name, callers in found.items()
            if any("[cut" in "".join(stack) for stack in callers)} == {"__restore_rt"}
    assert ["leaf", "descend", "descend", "[cut: depth limit]"] in stacks("i1ig3")


@pytest.mark.parametrize("words", [[], ["boost"]])
def test_no_fiber_gets_another_s_callers(stepped, words):
    program = build("fibers_alike.cpp", "-static", "-Wl,--whole-archive", "-lboost_context",
                    "-Wl,--no-whole-archive", cc="g++")
    run("env", "-i", stepped().parent / "writer", program, *words)
    write(Path("."), TSC)
    found = {tuple(stack) for stack in stacks() if stack[0].startswith("work_of")}
    assert found == {(f"work_of_{name}", "pass", "[cut: no matching call]")
                     for name in ("first", "second")}


def test_the_times_and_cycles_are_those_of_the_instructions(stepped):
    path = write(stepped())
    lines = plumb("script", "--itrace=i1i", "-F", "time", "--ns").stdout.replace(".", "").split()
    assert all(abs(int(line[:-1]) - FIRST_TSC - TICKS_EACH * index) < 1500
               for index, line in enumerate(lines))
    counts = re.findall(r"IPC: \S+ \((\d+)/(\d+)\)", plumb("script", "--itrace=b", "-F+ipc").stdout)
    instructions, cycles = (sum(int(pair[side]) for pair in counts) for side in (0, 1))
    assert instructions == pytest.approx(len(path), rel=0.01)
    assert cycles == pytest.approx(TICKS_EACH * len(path), rel=0.01)
    periods = plumb("script", "--itrace=i2us", "-F", "period").stdout.split()
    assert len(periods) == pytest.approx(len(path) / 1000, abs=2)
    assert sum(map(int, periods)) == pytest.approx(len(path), abs=1500)


def test_an_overflow_is_a_gap_that_cuts_the_stacks_after_it(stepped):
    whole = write(stepped())
    index = [stack[0] for stack in stacks()].index("compare")
    assert len(whole) > index + 500
    path = write(stepped(f"-o {index},{index + 500}"), TSC)
    ours = decoded()
    kept = len(ours) - len(path[index + 500:])
    assert index - 100 < kept <= index + 100 and ours == path[:kept] + path[index + 500:]
    said = plumb("script", "--itrace=e")
    assert said.stdout.count("code 7: Overflow packet") == 1 and "1 gap where" in said.stderr
    assert not plumb("script", "--itrace=e-o").stdout
    assert ["after_jump", "catcher", "main", "[cut: gap in the trace]"] in stacks()
    assert "cut-trace-gap:" in plumb("doctor", "-i", "perf.data", "--itrace=i100ig").stdout


def test_snapshots_that_overlap_start_with_a_cut_and_repeat_nothing(stepped):
    data, path = (stepped() / "pt").read_bytes(), read_path(stepped())
    trace = Trace(config=TSC | CYC, snapshot=True).process(stepped())
    trace.buffer(data[-4000:-1203]).buffer(data[-2500:]).finish()
    ours = decoded()
    assert 1000 < len(ours) < len(path) and ours == path[-len(ours):]
    assert {stack[-1] for stack in stacks() if "__restore_rt" not in stack} == {
        "[cut: before the trace]"}


def test_buffers_join_anywhere_unless_the_kernel_has_lost_some(stepped):
    data, path = (stepped() / "pt").read_bytes(), read_path(stepped())
    trace = Trace(config=TSC | CYC).process(stepped())
    for start in range(0, len(data), 333):
        trace.buffer(data[start:start + 333])
    trace.finish()
    assert decoded() == path
    trace = Trace(config=TSC | CYC).process(stepped()).buffer(data[:1001], is_truncated=True)
    trace.buffer(data[3000:]).finish()
    assert "code 8: Lost trace data" in plumb("script").stdout and decoded()[-1000:] == path[-1000:]


def test_each_cpu_s_trace_goes_to_the_thread_that_ran_there(stepped):
    data, path = (stepped() / "pt").read_bytes(), read_path(stepped())
    trace = Trace(config=TSC | CYC, per_cpu=True).process(stepped()).process(stepped(), 42, "other")
    trace.switch_to(PID, 5000, cpu=0).switch_to(42, 5000, cpu=1).switch_to(7, 3 * FIRST_TSC, cpu=1)
    trace.buffer(data, cpu=0).buffer(data, cpu=1).finish()
    for tid, cpu in ((PID, 0), (42, 1)):
        assert decoded("--tid", tid) == decoded("--cpu", cpu) == path
    times = plumb("script", "--itrace=b", "-F", "time", "--ns").stdout.split()
    assert times == sorted(times)


def test_decoding_goes_on_after_code_that_is_missing(stepped):
    path = write(stepped())
    start = int(re.search(r"(\w+) t compare", run("nm", stepped().parent / "flow").stdout)[1], 16)
    trace = Trace(config=TSC | CYC).process(stepped())
    trace.add(1, trace.pack("IIQQQ", PID, PID, start, 8, 0) + b"/absent\0"
              + trace.origin(PID, 1500, 0), 2)
    trace.buffer((stepped() / "pt").read_bytes()).finish()
    ours, rest = decoded(), iter(path)
    assert all(address in rest for address in ours) and ours[-100:] == path[-100:]
    assert "where its code was not found" in plumb("script").stderr


def test_a_damaged_trace_gives_gaps(stepped):
    chance, data = random.Random(21), (stepped() / "pt").read_bytes()
    trace = Trace(config=TSC | CYC, snapshot=True).process(stepped())
    for _ in range(40):
        damaged = bytearray(data)
        for _ in range(20):
            damaged[chance.randrange(len(data))] = chance.randrange(256)
        trace.buffer(bytes(damaged) + PSB * 3 + chance.randbytes(50))
    trace.finish()
    assert "Bad packet" in plumb("script", "--itrace=i100igle").stdout


def test_the_call_trace_and_the_timeline(stepped):
    write(stepped())
    text = plumb("script", "--call-ret-trace", "--graph-function", "catcher").stdout
    calls = [(kind, len(indent) // 4, name)
             for kind, indent, name in re.findall(r": +(call|return) .*\t( *)(\S+)", text)]
    assert calls[0] == ("call", 4, "catcher") and calls[-3:] == [
        ("call", 5, "after_jump"), ("return", 5, "after_jump"), ("return", 4, "catcher")]
    assert re.match(r".* _start\+0x0 .* insn: 31 ed\n", plumb("script", "--insn-trace").stdout)
    inside = sum("sort" in stack for stack in stacks())
    opened, durations = [], {}
    for event in json.loads(plumb("export", "--format", "perfetto").stdout)["traceEvents"]:
        if event["ph"] == "B":
            opened.append(event)
        elif event["ph"] == "E":
            start = opened.pop()
            durations[start["name"]] = 1000 * (event["ts"] - start["ts"])
    assert not opened and durations["sort"] == pytest.approx(inside * TICKS_EACH, abs=1500)


def test_report_and_inject(stepped):
    need("perf")
    path = write(stepped())
    share = 100 * sum(stack[0] == "leaf" for stack in stacks()) / len(path)
    assert re.search(rf"{share:.2f}%.* leaf\n", plumb("report", "--itrace=i1i").stdout)
    assert "no samples" in plumb("report", "--no-itrace").stderr
    plumb("inject", "-o", "kept.data")
    assert decoded("-i", "kept.data") == decoded("-i", "kept.data", tool="perf") == path
    piped = run("sh", "-c", f"{PLUMB} inject -o - | {PLUMB} script --itrace=i1i -F ip").stdout
    assert len(piped.split()) == len(path)
    plumb("inject", "--itrace=i50ig", "--strip", "-o", "samples.data")
    assert stacks("b", "-i", "samples.data") == stacks("i50ig")
    addresses = run("perf", "script", "-i", "samples.data", "-G", "-F", "ip").stdout.split()
    assert [int(address, 16) for address in addresses] == path[49::50]
    assert "'q' is perf's" in plumb("script", "--itrace=q", status=129).stderr


@needs_shared
def test_a_real_trace_has_perf_s_times_and_threads():
    text = plumb("script", "-f", "-i", RECORDINGS / "public/quipper/perf.data.intel_pt-4.14").stdout
    assert "3174 [003]   641.256845:          cbr:  cbr: 29 freq: 2900 MHz (242%)" in text
    assert "1760 [003]   641.257183:          psb:  psb offs: 0x8078" in text
    assert "time 641.256845844 cpu 3 pid 3174 tid 3174 ip 0xffffffffb960d302 code 5" in text
    assert len(re.findall(r"transactions: .* 7fb36\w{7} ", text)) == 6
    assert set(re.findall(r"code (\d+):", text)) == {"5"} and text.count(" cycles: ") == 15


@pytest.fixture
def intel(monkeypatch):
    monkeypatch.setenv("SYSFS_PATH", str(make_sysfs()))
    monkeypatch.setenv("LD_PRELOAD", build("intel_kernel.c", "-shared", "-fPIC", name="kernel.so"))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0")


def test_recording_through_a_small_ring_and_as_a_snapshot(stepped, intel, monkeypatch):
    folder = stepped("-t -p 512")
    monkeypatch.setenv("TRACE", str(folder / "pt"))
    flags, program = ["-e", "intel_pt/tsc=0/u", "--per-thread", "-m,4K"], folder.parent / "flow"
    plumb("record", *flags, program, 300_000)
    assert decoded() == read_path(folder)
    plumb("record", *flags, "--snapshot=e", program)
    ours = decoded()
    assert len(ours) > 5000 and ours == read_path(folder)[-len(ours):]
    plumb("record", *flags, "--snapshot", program)
    assert not decoded()
    plumb("record", *flags, "--snapshot", "sh", "-c", "kill -USR2 $PPID; sleep 0.1")
    assert "AUXTRACE events:          1" in plumb("report", "--stats").stdout


def test_the_attributes_are_perf_s(intel):
    plumb("record", "-e", "intel_pt//u", "-g", "true")
    trace, switches = plumb("evlist", "-v").stdout.splitlines()
    assert "config: 0x300e601," in trace and "sample_type: IP|TID|TIME|CPU|IDENTIFIER," in trace
    assert "clockid" not in trace and "aux_watermark" in trace and "context_switch: 1" in switches
    for flags, words in (("intel_pt/mtc_period=1/", "It has 0, 3, 6, 9."),
                         ("intel_bts//u", "Add --per-thread"), ("cs --snapshot", "hardware trace"),
                         ("intel_pt//u -k realtime", "-k cannot go"),
                         ("intel_pt//u --overwrite", "not with --overwrite")):
        assert words in plumb("record", "-e", *flags.split(), "true", status=None).stderr


def test_the_kernel_s_code_is_copied_and_decodes_its_trace(intel, monkeypatch):
    code, secret = b"\x90\xe8\x0a\0\0\0\x0f\x07" + bytes(8) + b"\x90\x90\xc3", b"a secret"
    Path("proc").mkdir()
    Path("proc/kallsyms").write_text("".join(f"{KERNEL + offset:x} {name}\n" for offset, name in (
        (0, "T _text"), (0, "T outer"), (16, "T inner"), (32, "T _etext"), (32, "D data"))))
    Path("proc/kcore").write_bytes(
        b"\x7fELF\2\1\1" + bytes(9)
        + struct.pack("<HHIQQQI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
        + struct.pack("<II6Q", 1, 7, 120, KERNEL, 0, 40, 40, 1) + code.ljust(32, b"\0") + secret)
    monkeypatch.setenv("KCORE", str(Path("proc").absolute()))
    for _ in range(3):
        plumb("record", "--kcore", "-e", "intel_pt//u", "true")
    assert sorted(path.name for path in Path().glob("perf.data*")) == ["perf.data", "perf.data.old"]
    assert secret not in Path("perf.data/kcore_dir/kcore").read_bytes()
    monkeypatch.delenv("KCORE")
    enable, taken, disable = b"\x71" + struct.pack("<Q", KERNEL)[:6], b"\x06", b"\x01"
    Trace(config=0).buffer(PSB + b"\x99\x01\x02\x23" + enable + taken + disable).finish(
        "perf.data/data")
    assert decoded() == [KERNEL + offset for offset in (0, 1, 16, 17, 18, 6)]
    assert ["inner", "outer", "[cut: before the trace]"] in stacks()
    plumb("record", "-e", "cs", "true")
    assert Path("perf.data").is_file() and Path("perf.data.old/kcore_dir").is_dir()
