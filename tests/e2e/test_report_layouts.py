"""The columns, levels and listings of report, script, annotate and diff, on known samples."""

import json
import re
import struct
from pathlib import Path

import pytest
from harness import PLUMB, needs_perf_6_1, needs_x86, plumb, run
from synthetic import CALLCHAIN, IN_KERNEL, PID, PLAIN, USER_PART, Program, Recording

WITH_CHAINS = PLAIN | CALLCHAIN


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("program"))


def write(program, path="perf.data", periods=(60, 30, 10), **event):
    recording = program.recording(**event)
    for period, chain in zip(periods, [[program.leaf, program.middle, program.main],
                                       [program.middle, program.main], [program.main]]):
        recording.sample(chain[0], period=period,
                         chain=[USER_PART, chain[0], *(at + 4 for at in chain[1:])])
    recording.write(path)


def words(tool, *flags):
    lines = (run(tool, *flags) if tool == "perf" else plumb(*flags)).stdout.splitlines()
    return [line.split() for line in lines if line.strip() and not line.startswith("#")]


@pytest.mark.parametrize("flags", [
    "-F overhead,sample,period,sym", "-F period,dso -s sym", "--hierarchy",
    "--showcpuutilization", "--symbol-filter le", "-S leaf --percentage relative",
])
@needs_perf_6_1
def test_report_has_perfs_rows(program, flags):
    write(program)
    line = ["report", "--stdio", *flags.split()]
    assert words("plumb", *line) == words("perf", *line) != []


def test_parents_and_ignored_callees(program):
    write(program, fields=WITH_CHAINS)
    line = ["report", "--stdio", "-g", "none", "--no-children"]
    assert words("plumb", *line, "-s", "parent", "-p", "^middle") == [
        ["90.00%", "middle"], ["10.00%", "[other]"]]
    assert words("plumb", *line, "-s", "sym", "--ignore-callees", "middle")[0] == [
        "90.00%", "[.]", "middle"]


def test_listings(program):
    write(program)
    assert [str(PID), str(PID), "-1", "|", "calls"] in words("plumb", "report", "--tasks")
    assert str(program.path) in plumb("report", "--mmaps").stdout
    assert words("plumb", "report", "--stdio", "-T", "--pretty", "raw")[-1] == [
        str(PID), str(PID), "cycles", "0", "100"]
    ours, perfs = (re.findall(r"PERF_RECORD_SAMPLE.*", run(tool, "report", "-D").stdout)
                   for tool in (PLUMB, "perf"))
    assert ours == perfs and len(ours) == 3


@pytest.mark.parametrize("flags", [
    "--show-task-events --show-mmap-events -F comm,pid", "--reltime --ns", "--deltatime --ns",
    "-F ip,insn,insnlen", "-F pid,event,ip", "-S leaf",
])
@needs_perf_6_1
def test_script_has_perfs_words(program, flags):
    write(program)
    assert words("plumb", "script", *flags.split()) == words("perf", "script", *flags.split()) != []


def test_a_stack_has_addresses_as_recorded_and_offsets_on_request(program):
    write(program, fields=WITH_CHAINS)
    first = words("plumb", "script", "-F", "ip,sym,dsoff")[0]
    assert first[:2] == [f"{program.leaf:x}", "leaf"]
    assert re.fullmatch(rf"\({program.path}\+0x1[0-9a-f]{{3}}\)", first[2])


def test_json(program):
    write(program, fields=WITH_CHAINS)
    plumb("data", "convert", "--to-json", "ours")
    assert "--force" in plumb("data", "convert", "--to-json", "ours", status=1).stderr
    first = json.loads(Path("ours").read_text())["samples"][0]
    assert (first["pid"], first["comm"]) == (PID, "calls")
    assert first["callchain"][:2] == [
        {"ip": hex(address), "symbol": name, "dso": "calls"}
        for name, address in (("leaf", program.leaf), ("middle", program.middle + 4))]


def test_diff_of_three(program):
    for path, periods in dict(a=(60, 30, 10), b=(50, 40, 10), c=(10, 30, 60)).items():
        write(program, path, periods)
    rows = {row[-1]: [cell for cell in row if cell.endswith("%")]
            for row in words("plumb", "diff", "a", "b", "c")}
    assert rows["leaf"] == ["60.00%", "-10.00%", "-50.00%"]
    weighted = {row[-1]: row[1] for row in words("plumb", "diff", "-c", "wdiff:1,2", "a", "b")}
    assert weighted["leaf"] == "40"
    assert plumb("diff", "-D", "a", "b").stdout.count("PERF_RECORD_SAMPLE") == 6


@needs_x86
def test_annotate_in_other_styles(program):
    write(program)
    text = plumb("annotate", "--stdio2", "-M", "intel", "leaf").stdout
    assert re.search(r"mov +dword ptr", text) and re.search(r"^ +100\.00 ", text, re.M)
    assert re.search(r"100\.00 loop\.c:\d+", plumb("annotate", "--stdio", "-l", "leaf").stdout)


@needs_x86
def test_the_kernel_is_annotated_from_the_kcore_beside_its_symbols():
    start, code = 0xffffffff81000000, bytes.fromhex("554889e55dc3")
    Path("kallsyms").write_text(f"{start:x} T _text\n{start + 16:x} T work\n"
                                f"{start + 16 + len(code):x} T _etext\n")
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<IIQQQQQQ", 1, 7, 120, start, 0, 16 + len(code), 16 + len(code), 1)
    Path("kcore").write_bytes(header + segment + bytes(16) + code)
    recording = Recording()
    recording.event("cycles")
    recording.map("[kernel.kallsyms]_text", start, 4096, start, IN_KERNEL)
    recording.sample(start + 17, mode=IN_KERNEL)
    recording.write()
    assert re.search(r"100\.00 .*movq +%rsp, %rbp",
                     plumb("annotate", "--stdio", "--kallsyms", "kallsyms", "work").stdout)
