"""doctor finds each fault, counts its samples, and leaves sound recordings alone."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import (PARANOID, PLUMB, RECORDINGS, as_ordinary_user, build, is_cut, needs_bpf,
                     needs_root, needs_shared, plumb, record, run, sample_count, stacks)
from synthetic import IN_KERNEL, IN_USER, PID
from bare_samples import (
    CPU_CLOCK, CYCLES, EXCLUDE_KERNEL, GUEST_KERNEL, GUEST_USER, HYPERVISOR, PAGE_FAULTS, PRECISE,
    TRACEPOINT, BareSamples,
)

LIES = {"no-registers", "address-not-code", "address-unmapped"}
X86_TEXT = 0xFFFFFFFF81000000

# For each: the byte order, the kernel's text, where it puts BPF programs, and a library.
MACHINES = {
    "x86_64": ("<", X86_TEXT, 0xFFFFFFFFC0001000, 0x7F0000000000),
    "i686": ("<", 0x81000000, 0xF8000000, 0x77000000),
    "aarch64": ("<", 0xFFFFC67840610000, 0xFFFF800008005000, 0xFFFF90000000),
    "armv7l": ("<", 0xC0008000, 0xBF000100, 0xB6F00000),
    "armv6l": ("<", 0x80008000, 0x7F000100, 0x76F00000),
    "ppc": (">", 0xC0000000, 0xB0000100, 0xA7F00000),
    "ppc64": (">", 0xC000000000000000, 0xC008000000001000, 0x7FFF80000000),
    "riscv64": ("<", 0xFFFFFFFF80002000, 0xFFFFFFFF78001000, 0x3F90000000),
    "mips": (">", 0x80100000, 0xC0001000, 0x77000000),
}


def findings(*flags, tool=(PLUMB,)):
    found = json.loads(run(*tool, "doctor", "--json", *flags).stdout)["findings"]
    for finding in found:
        assert list(finding) == ["id", "samples", "message", "remedy"]
        assert finding["message"] and finding["remedy"]
    assert len({finding["id"] for finding in found}) == len(found)
    return {finding["id"]: finding for finding in found}


def counts(data="perf.data", *flags):
    return {id: found["samples"] for id, found in findings("-f", "-i", data, *flags).items()}


def lies(data):
    return {id: samples for id, samples in counts(data).items() if id in LIES}


@pytest.mark.parametrize("arch", MACHINES)
def test_addresses_that_are_not_code(arch):
    order, text, bpf, library = MACHINES[arch]
    for kernel in ([text], [0, text + 0x1000000, "[kernel.kallsyms]_stext", text], [0, 0], None):
        is_placed = kernel and kernel[-1]
        made = BareSamples(arch, order=order).map("/lib/libc.so.6", library, 0x10000)
        if kernel:
            made.map_kernel(*kernel)
        made.map("[stack]", 0x1FFF0000, 0x10000)
        made.samples(40, IN_KERNEL, text + 0x100).samples(20, IN_KERNEL, bpf)
        made.samples(9, IN_USER, library + 8)
        assert lies(made.save()) == {}
        made.samples(2, IN_KERNEL, 0x7FFFFD94 if is_placed else 0x3FFFFD94)
        made.samples(1, IN_KERNEL, 0x1FFFFD94)
        assert lies(made.save()) == {"address-not-code": 3}


def test_a_kernel_with_addresses_of_its_own():
    made = BareSamples("s390x", order=">").map_kernel(0x100000)
    made.map("/lib/libc.so.6", 0x3FFB0000000, 0x10000)
    made.samples(9, IN_KERNEL, 0x200000).samples(9, IN_KERNEL, 0x3FF80100000)
    assert lies(made.save()) == {}
    made = BareSamples("s390x", order=">").map_kernel(0x100000)
    made.map_kernel(0x3FF80000000, 4096, "[kvm]")
    made.samples(9, IN_KERNEL, 0x200000).samples(9, IN_KERNEL, 0x3FF80100000)
    assert lies(made.samples(4, IN_KERNEL, 0x7FFFFD94).save()) == {"address-not-code": 4}


@pytest.mark.parametrize("mode", [IN_USER, IN_KERNEL])
def test_no_registers_for_some_events(mode):
    made = BareSamples(events=[TRACEPOINT, CPU_CLOCK, CYCLES]).map_kernel(X86_TEXT)
    made.samples(2, mode, 0).samples(500, IN_KERNEL, X86_TEXT, event=1)
    made.samples(30, mode, 0, event=2)
    assert lies(made.save()) == {"no-registers": 32}


def test_what_only_looks_wrong():
    made = BareSamples(events=[(*CYCLES, PRECISE, EXCLUDE_KERNEL), PAGE_FAULTS, CPU_CLOCK])
    made.map("//anon", 0x7F0000000000, 4096).map("[vsyscall]", 0xFFFFFFFFFF600000, 4096)
    made.map("/memfd:doublemapper (deleted)", 0x7F1000000000, 4096)
    made.samples(20, IN_USER, 0x7F0000000010).samples(20, IN_USER, 0x7F1000000010)
    made.samples(5, IN_KERNEL, X86_TEXT).samples(5, IN_USER, X86_TEXT)
    made.samples(5, IN_KERNEL, 0x7F0000000010).samples(5, IN_USER, 0)
    made.samples(9, IN_USER, 0x7F0000000010, event=1).samples(1, IN_USER, 0, event=1)
    made.samples(9, IN_USER, 0xFFFFFFFFFF600400, event=2)
    for mode in (HYPERVISOR, GUEST_KERNEL, GUEST_USER):
        made.samples(9, mode, 0x7FFFFD94, event=2).samples(9, mode, 0, event=2)
    os.makedirs("root/tmp")
    Path(f"root/tmp/perf-{PID}.map").write_text("7f0000000000 100 generated\n")
    assert counts(made.save(), "--symfs", "root") == {}
    os.remove(f"root/tmp/perf-{PID}.map")
    assert counts("perf.data", "--symfs", "root") == {"jit-names-missing": 49}


def test_losses_throttling_and_missing_mappings():
    made = BareSamples().samples(60, IN_USER, 0x1000).lose(40).throttle(7)
    found = findings("-i", made.save())
    assert counts() == {"address-unmapped": 60, "samples-lost": 40, "samples-throttled": 7}
    assert "40 of 100 samples (40.0%)" in found["samples-lost"]["message"]
    assert counts(BareSamples().map_kernel(X86_TEXT).save()) == {"no-samples": 0}


def test_kernel_names():
    made = BareSamples().map_kernel(X86_TEXT).samples(8, IN_KERNEL, X86_TEXT + 1)
    assert counts(made.save()) == {"kernel-symbols-missing": 8}
    Path("symbols").write_text(f"{X86_TEXT:x} T _text\n")
    assert counts("perf.data", "--kallsyms", "symbols") == {}
    Path("symbols").write_text("0000000000000000 T _text\n")
    assert counts("perf.data", "--kallsyms", "symbols") == {"kernel-addresses-hidden": 8}
    for made in (BareSamples(), BareSamples().map_kernel(0, 0)):
        assert counts(made.samples(8, IN_KERNEL, X86_TEXT).save()) == {"kernel-addresses-hidden": 8}


def test_names_stay_text():
    path = b'/a"\x1b[2J\n\xff\xf4\x90\x80\x80\xc3\xa9'
    BareSamples().map(path, 0x1000, 0x1000).samples(3, IN_USER, 0x1001).save()
    assert '/a"\\x1b[2J\\x0a\\xff' in findings("-i", "perf.data")["binary-missing"]["message"]
    assert "\x1b" not in plumb("doctor", "-i", "perf.data").stdout


def samples_in(program, *flags):
    """How many samples were taken in it, and how many have it anywhere in their stack."""
    blocks = plumb("script", "-F", "ip,dso", *flags).stdout.split("\n\n")
    blocks = [block.strip().split("\n") for block in blocks if block.strip()]
    return (sum(f"({program})" in block[0] for block in blocks),
            sum(f"({program})" in "".join(block) for block in blocks))


def test_the_life_of_a_binary():
    program = build("deep.c")
    record(program, 2, 0.1, flags=["-g", "-N"])
    own, anywhere = samples_in(program)
    assert own > 50

    def faults():
        """The system's libraries may lack debug info too, so this counts only the program's."""
        return {id: int(match[1]) for id, found in findings("-i", "perf.data").items()
                if (match := re.search(rf"{program}[^;]* \((\d+)\)", found["message"]))}

    assert faults() == {}
    run("objcopy", "--only-keep-debug", program, "deep.debug")
    run("strip", "--strip-debug", program)
    assert faults() == {"debug-info-missing": own}
    run("strip", program)
    assert faults()["symbols-missing"] >= 0.9 * own
    run("objcopy", "--add-gnu-debuglink=deep.debug", program)
    assert faults() == {}
    other = build("deep.c", "-O1", "-gsplit-dwarf", name="deep.debug")
    assert faults() == {"debug-info-mismatched": own}
    os.rename(other, program)
    assert faults() == {"binary-mismatched": anywhere}
    os.remove(program)
    assert faults() == {"binary-missing": anywhere}
    assert f"{anywhere:10}  {program}\n" in plumb("doctor", "-i", "perf.data").stdout


def test_a_fifo_in_place_of_debug_info():
    record(build("deep.c", "-gsplit-dwarf"), 2, 0.05)
    (split,) = Path().glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    assert ".dwo" in findings("-i", "perf.data")["debug-info-incomplete"]["message"]


@pytest.mark.parametrize("flags, reason", [
    (["--call-graph", "dwarf,512"], "copy ended"), (["-g", "--max-stack", 5], "depth limit")])
def test_cut_stacks(flags, reason):
    program = build("deep.c")
    record(program, 100, 0.05, flags=flags)
    cut = [stack for stack in stacks() if is_cut(stack) and reason in stack[-1]]
    found = findings("-i", "perf.data")["cut-" + reason.replace(" ", "-")]
    assert found["samples"] == len(cut) > 0.5 * sample_count()
    assert re.search(rf": {program} \(\d+\)", found["message"])


@pytest.mark.parametrize("lying, lines", [(5, 0), (6, 1)])
def test_report_warns_above_five_percent(lying, lines):
    Path("symbols").write_text(f"{X86_TEXT:x} T _text\n")
    made = BareSamples().map_kernel(X86_TEXT).samples(100 - lying, IN_KERNEL, X86_TEXT)
    made.samples(lying, IN_KERNEL, 0x7FFFFD94).throttle(20 * lines).save()
    said = plumb("report", "--kallsyms", "symbols").stderr.splitlines()
    assert len(said) == lines
    assert all("6 of 100 samples" in line and "not code" in line and
               "plumb doctor -i perf.data" in line for line in said)
    assert not plumb("report", "-q").stderr


def test_report_tells_each_thing_once():
    made = BareSamples().map_kernel(X86_TEXT).map("/gone", 0x1000, 0x1000).lose(50)
    made.samples(25, IN_KERNEL, X86_TEXT).samples(25, IN_USER, 0x1000).save()
    said = plumb("report").stderr
    assert said.count("plumb:") == 3 and "doctor" not in said
    assert all(said.count(word) == 1 for word in ("were lost", "/gone", "--kallsyms"))


def test_report_warns_of_cuts_that_were_not_asked_for():
    program = build("deep.c")
    record(program, 100, 0.05, flags=["-g", "--max-stack", 5])
    assert "cut stacks" in plumb("report").stderr
    assert "cut stacks" not in plumb("report", "--max-stack", 2).stderr


def test_a_file_that_is_cut_short():
    record(build("deep.c"), 2, 0.05)
    assert "file-incomplete" not in counts()
    os.truncate("perf.data", os.path.getsize("perf.data") // 2)
    assert "file-incomplete" in counts()


@needs_shared
def test_the_public_recordings():
    true = {"no-registers.data": {"no-registers": 132},
            "address-not-code.data": {"address-not-code": 527}}
    files = [path for path in RECORDINGS.rglob("*") if ".data" in path.name]
    assert len(files) > 50
    for path in files:
        assert lies(path) == true.get(path.name, {}), path


@needs_bpf
def test_this_machine_as_root():
    lacks = findings()
    assert not lacks.keys() & {"no-sampling", "no-kernel-samples", "no-whole-stacks"}
    said = plumb("record", "-e", "cycles", "true").stderr
    assert ("no-hardware-counters" in lacks) == ("cpu-clock" in said)
    assert re.search(r"yes +time in the kernel", plumb("doctor").stdout)


@needs_root
def test_this_machine_as_an_ordinary_user():
    tool = as_ordinary_user()
    lacks = findings(tool=tool)
    assert "no-whole-stacks" in lacks and "no-sampling" not in lacks
    assert ("no-system-wide" in lacks) == (PARANOID > 0)
    assert ("no-kernel-samples" in lacks) == (PARANOID > 1)
    if PARANOID > 1:
        assert "perf_event_paranoid=1" in lacks["no-kernel-samples"]["remedy"]
    if PARANOID >= 0 and int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) < 1024:
        assert "small-rings" in findings(tool=["prlimit", "--memlock=0", *tool])


def test_flags_for_a_recording_need_one():
    assert "-i" in plumb("doctor", "--symfs", ".", status=1).stderr
