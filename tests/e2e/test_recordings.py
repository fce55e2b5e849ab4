"""Recordings from other machines, versions and writers."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    PLUMB, RECORDINGS, build, needs_perf_6_1, needs_shared, parse_rows, perf_record, plumb, run,
    stacks,
)
from synthetic import (
    BYTE_ORDERS, CALLCHAIN, DEFERRED_PART, FIRST_ID, FORMAT_GROUP, FORMAT_ID, IN_KERNEL, INHERIT,
    KERNEL, KERNEL_PART, PID, PLAIN, READ, USER_PART, Program, Recording, tables,
)

FINISHED_ROUND = 68
PERF_CANNOT_READ = {"ppc32be/shapes-pipe.data", "fibo.compressed2.pipe.data", "/sleep.data",
                    "sleep.compressed.data", "sleep.compressed2.pipe.data"}
SHARED = [line.split("\t")[0] for table in RECORDINGS.glob("samples.tsv")
          for line in table.read_text().splitlines()]


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("calls"))


def lines(*arguments, **options):
    return [" ".join(line.split()) for line in plumb(*arguments, **options).stdout.splitlines()]


@needs_shared
@pytest.mark.parametrize("name", [n for n in SHARED if not n.endswith(tuple(PERF_CANNOT_READ))])
def test_reports_agree_with_perf(name):
    flags = ["-i", RECORDINGS / name, "--sort", "comm,dso", "-n", "-g", "none"]
    # perf has no Children for a pipe, and makes up some for a trace. It does not unwind the boards'
    # copies, and takes PowerPC's chains as they come, with entries that are not frames.
    if re.search("pipe|intel_pt|dwarf|ppc32be|address-not-code", name):
        flags.append("--no-children")
    if "intel_pt" in name:  # without its binaries, each decoder finds other parts of the trace
        flags.append("--itrace=e")
    theirs = tables("perf", *flags)
    assert tables(PLUMB, *flags) == theirs
    assert theirs or "empty" in name


@pytest.mark.parametrize("events", ["{cpu-clock,page-faults}:u", "{cpu-clock,page-faults}:uS"])
def test_recorded_groups_agree_with_perf(events):
    perf_record("-e", events, "-e", "minor-faults:u", build("shapes.c"), 0.1)
    for flags in ("-n --show-total-period", "--no-group", "--group --percent-limit 5"):
        common = ["--sort", "dso", *flags.split()]
        assert [] != tables(PLUMB, *common) == tables("perf", *common), flags
    script = ["script", "-F", "event,period,ip"]
    assert plumb(*script).stdout == run("perf", *script).stdout


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_folder_of_files_is_one_recording(flags):
    perf_record("--threads", *flags, "-e", "cpu-clock:u", build("shapes.c"), 0.1)
    script = ["script", "-F", "comm,time,ip,dso", "--ns"]
    assert "" != plumb(*script).stdout == run("perf", *script).stdout
    assert "whole folder" in plumb("report", "-i", "perf.data/data", status=1).stderr
    largest = max(Path("perf.data").glob("data.*"), key=lambda part: part.stat().st_size)
    run("truncate", "-s", "-4", largest)
    assert f"{largest} is cut short" in plumb("report").stderr
    largest.unlink()
    os.mkfifo(largest)
    assert "not a regular file" in plumb("report", status=1).stderr


def with_leader_sampling(code, order, **event):
    event.update(fields=PLAIN | READ, read=FORMAT_ID | FORMAT_GROUP)
    recording = code.recording(order, **event)
    recording.event("instructions", config=1, **event)
    recording.group("pair", 0, 2)
    return recording


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_a_leader_samples_for_its_group(code, order):
    recording = with_leader_sampling(code, order)
    for ip, values in ((code.leaf, [10, 7]), (code.main, [40, 7]), (code.middle, [40, 10])):
        recording.sample(ip, counters=values)
    for write in (recording.write, recording.write_pipe):
        write()
        assert "# group: pair{cycles,instructions}" in lines("report", "--header-only")
        report = lines("report", "-s", "sym")
        assert "# Samples: 4 of events 'pair { cycles, instructions }'" in report
        assert [line for line in report if "%" in line] == [
            "75.00% 0.00% [.] main", "25.00% 70.00% [.] leaf", "0.00% 30.00% [.] middle"]
    assert lines("script", "-F", "period,event", "--time", "0.000005,") == [
        "30 cycles:", "3 instructions:"]


def test_inherited_counters_count_each_thread_apart(code):
    recording = with_leader_sampling(code, "<", flags=[INHERIT])
    for tid, value in ((PID, 10), (PID + 1, 30), (PID, 15)):
        recording.sample(code.leaf, counters=[value, 0], tid=tid)
    recording.write()
    assert lines("script", "-F", "period") == ["10", "30", "5"]


@needs_perf_6_1
def test_all_events_can_be_shown_as_a_group(code):
    recording = code.recording(fields=PLAIN | CALLCHAIN)
    recording.event("branches", config=4, fields=PLAIN | CALLCHAIN)
    for event, ip in ((0, code.leaf), (0, code.middle), (1, code.middle)):
        recording.sample(ip, event, chain=[USER_PART, ip, code.start + 4])
    recording.write()
    flags = ["--group", "-g", "none", "-n"]
    assert len(tables(PLUMB)) == 2
    assert [] != tables(PLUMB, *flags) == tables("perf", *flags)


def test_a_group_of_events_that_are_not_there_is_malformed(code):
    recording = code.recording()
    recording.group("pair", 0, 2)
    recording.write()
    assert "feature 17, at offset" in plumb("report", status=1).stderr


def test_events_without_names_get_perfs():
    recording = Recording()
    for index, (kind, config, flags) in enumerate([
        (0, 0, [20]), (0, 1, []), (3, 0x10002, [5, 6]), (3, 0x100, [20]), (4, 0x1C2, [4, 15, 20]),
    ]):
        recording.event(kind=kind, config=config, flags=flags)
        recording.sample(1, index)
    recording.write()
    assert plumb("script", "-F", "event").stdout == run("perf", "script", "-F", "event").stdout


def test_each_kind_of_core_has_its_table():
    recording = Recording()
    for index, (name, pmu) in enumerate([("cpu_core/cycles/", 4), (None, 8)]):
        recording.event(name, config=pmu << 32, flags=[20])
        recording.sample(1, index)
    recording.write()
    assert lines("script", "-F", "event") == ["cpu_core/cycles/:", "cycles:"]


def test_a_pipe_names_tracepoints_by_their_formats():
    recording = Recording(">")
    recording.event(kind=2, config=317)

    def sized(text):
        return recording.words([len(text)]) + text

    formats = (b"\x17\x08Dtracing0.5\0\1\4" + recording.pack("I", 4096) + b"header_page\0"
               + sized(b"page") + b"header_event\0" + sized(b"event") + recording.pack("II", 0, 1)
               + b"sched\0" + recording.pack("I", 1) + sized(b"name: sched_switch\nID: 317\n"))
    recording.add(66, recording.pack("II", len(formats), 0))
    recording.records.append(formats)
    recording.sample(1)
    recording.write_pipe()
    assert lines("script", "-F", "event") == ["sched:sched_switch:"]


@needs_perf_6_1
def test_bpf_programs_and_an_old_program_in_exec_are_named_as_by_perf(code):
    recording = code.recording(fields=PLAIN | CALLCHAIN)
    program = KERNEL + (1 << 28)
    recording.add_timed(17, recording.pack("QIHH", program, 64, 1, 0) + b"bpf_prog_1_run\0\0")
    recording.comm("next", is_exec=True)
    recording.sample(program + 8, mode=IN_KERNEL,
                     chain=[KERNEL_PART, program + 8, USER_PART, code.start + 4])
    recording.write()
    assert stacks() == [["bpf_prog_1_run", "_start"]]
    assert [] != tables(PLUMB, "-g", "none") == tables("perf", "-g", "none")


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_a_newer_perf_and_deferred_chains(code, order):
    recording = code.recording(order, fields=PLAIN | CALLCHAIN, size=160)
    recording.features[77] = b"\xff" * 13

    def sample(cookie, tid=PID):
        recording.sample(KERNEL + 1, mode=IN_KERNEL, tid=tid,
                         chain=[KERNEL_PART, KERNEL + 1, DEFERRED_PART, cookie])
        for kind in (63, FINISHED_ROUND, FINISHED_ROUND, 99, 40000):  # the rest are not known
            recording.add(kind, b"\xff" * 8 * (kind != FINISHED_ROUND), misc=3)

    def chain(cookie, *entries, tid=PID):
        recording.add_timed(22, recording.words([cookie, len(entries), *entries]), tid=tid)

    for cookie, tid in ((1, PID), (1, PID), (1, PID + 1), (2, PID + 2)):
        sample(cookie, tid)
    chain(1, code.middle + 4, code.start + 4, tid=PID + 1)
    chain(1, code.leaf + 4, code.main + 4, code.start + 4)
    sample(3)
    chain(3, code.start + 4)
    for write in (recording.write, recording.write_pipe):
        write()
        assert [stack[1:] for stack in stacks()] == [
            *[["leaf", "main", "_start"]] * 2, ["middle", "_start"], ["[cut: chain lost]"],
            ["_start"]]


@pytest.mark.parametrize("kind, name", [(3, "CoreSight"), (4, "SPE")])
def test_a_trace_of_arm_s_is_skipped_with_one_note(code, kind, name):
    recording = code.recording()
    recording.add(70, recording.pack("II", kind, 0))
    for _ in range(2):
        recording.add(71, recording.words([100000, 0, 0, 0, 0]))
        recording.records.append(b"\x09\0\0\0" * 25000)
        recording.sample(code.leaf)
    recording.write_pipe()
    done = run("sh", "-c", 'cat perf.data | "$0" script -F ip,sym', PLUMB)
    assert done.stdout.count("leaf") == 2
    assert done.stderr.count("plumb:") == 1 and f"{name} trace" in done.stderr


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def protobuf(*fields):
    return b"".join(varint(tag << 3) + varint(value) if isinstance(value, int)
                    else varint(tag << 3 | 2) + varint(len(value)) + value for tag, value in fields)


def listed_symbols(recording, feature, path, kind, lowest, offset, symbols):
    if feature == 132:
        entry = protobuf((1, path), (2, kind), (3, lowest), (6, protobuf((1, offset))), *(
            (4, protobuf((1, start), (2, 64), (3, name))) for start, name in symbols))
    else:
        entry = path + b"\0" + recording.pack("IQI", kind, lowest, len(symbols)) + b"".join(
            recording.pack("QI", start, 64) + name + b"\0" for start, name in symbols)
        entry += recording.words([offset])
    return recording.pack("I", len(entry)) + entry


@pytest.mark.parametrize("feature", [128, 132])
def test_simpleperf(feature):
    recording = Recording(arch="aarch64")
    recording.event(kind=1, fields=PLAIN | CALLCHAIN)
    recording.event(kind=2, config=45, fields=PLAIN | CALLCHAIN)
    recording.features[129] = (b"simpleperf_version\0001.build\0"
                               b"event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,45\0")
    recording.features[feature] = listed_symbols(
        recording, feature, b"/system/lib64/libapp.so", 2, 0x5000, 0x4000,
        [(0x5040, b"work\x1b"), (0x5080, b"__libc_init")])
    kallsyms = "".join(f"{KERNEL + 64 * n:x} T kernel_{n}\n" for n in range(4000)).encode()
    whole = recording.pack("III", 32769, 0, len(kallsyms)) + kallsyms
    for start in range(0, len(whole), 65527):
        recording.add(32772, whole[start:start + 65527])
    recording.add(32773)
    recording.add(32774, recording.words([1, 1, FIRST_ID + 50]))
    recording.add(32776, bytes(40))
    recording.map("[kernel.kallsyms]", 0, 2**64 - 1, 0, IN_KERNEL)
    recording.map("/system/lib64/libapp.so", 0x7000004000, 0x1000, 0x4000)
    user = [USER_PART, 0x7000004044, 0x7000004080]
    recording.sample(user[1], chain=user)
    recording.sample(KERNEL + 64 * 3999, 1, mode=IN_KERNEL, event_id=FIRST_ID + 50,
                     chain=[KERNEL_PART, KERNEL + 64 * 3999, *user])
    recording.write()
    assert stacks() == [["work\\x1b", "__libc_init"], ["kernel_3999", "work\\x1b", "__libc_init"]]
    assert lines("script", "-F", "event") == ["cpu-clock:", "sched:sched_switch:"]
    assert plumb("report").stderr == ""


def test_max_stack_can_cut_between_the_frames_of_one_address(code):
    recording = code.recording(fields=PLAIN | CALLCHAIN)
    recording.sample(code.holder + 8, chain=[USER_PART, code.holder + 8, code.start + 4])
    recording.write()
    assert stacks("--max-stack", 2) == [["inlined", "holder", "[cut: depth limit]"]]


def test_a_finished_file_needs_no_features(code):
    recording = code.recording()
    recording.sample(code.leaf)
    recording.features, recording.names = {}, [None]
    recording.write()
    done = plumb("report")
    assert (len(parse_rows(done.stdout)), done.stderr) == (1, "")


@needs_shared
@pytest.mark.parametrize("board, arch", [
    ("arm64", "aarch64"), ("armhf", "armv7l"), ("ppc32be", "ppc"),
])
def test_a_pipe_and_a_cut_file_tell_their_architecture(board, arch):
    folder = RECORDINGS / "boards" / board
    piped = run("sh", "-c", 'cat "$1" | "$0" report --header-only', PLUMB,
                folder / "shapes-pipe.data")
    assert f"# arch : {arch}\n" in piped.stdout
    Path("perf.data").write_bytes((folder / "shapes-dwarf.data").read_bytes()[:500000])
    assert f"# arch : {arch}\n" in plumb("report", "--header-only").stdout


@pytest.mark.parametrize("mask, last, arch", [
    (0xFF0FFF, 0, "x86_64"), (0xFFFF, 0x63, "i686"), (0xFFFF, 0x10400, "armv7l"),
])
def test_registers_tell_the_architecture(mask, last, arch):
    recording = Recording()
    recording.event("cycles", fields=PLAIN | 1 << 12, registers=mask)
    del recording.features[6]
    recording.sample(1, tail=[0])
    recording.sample(1, tail=[1] + [last] * bin(mask).count("1"))
    recording.write_pipe()
    assert f"# arch : {arch}" in lines("report", "--header-only")


def test_a_size_that_no_cut_explains_is_an_error_in_a_pipe_too(code):
    recording = code.recording()
    recording.sample(code.leaf)
    recording.write_pipe()
    sound = Path("perf.data").read_bytes()
    Path("perf.data").write_bytes(sound + recording.pack("IHH", 9, 2, 4) + sound)
    assert f"offset {len(sound)} has a bad size" in plumb("report", status=1).stderr
    Path("perf.data").write_bytes(sound + bytes(4096))
    assert "Every record before it was read" in plumb("report").stderr


def test_unpacking_is_bounded():
    recording = Recording()
    recording.event()
    # A zstd frame of blocks that each repeat the byte 0x50, which makes records of an unknown type.
    block = ((128 * 1024) << 3 | 2).to_bytes(3, "little") + b"\x50"
    recording.add(81, b"\x28\xb5\x2f\xfd\x00\x38")
    for _ in range(50):
        recording.add(81, block * 16000)
    recording.write()
    assert "far more than any recording" in plumb("report", status=1).stderr


@pytest.mark.threaded
@pytest.mark.parametrize("is_starved", [False, True])
def test_a_large_file_is_read_whole_but_never_all_in_memory(is_starved):
    # On one CPU at a real-time priority, no other thread runs until the reader waits.
    starving = ["chrt", "-f", "1", "taskset", "-c", str(max(os.sched_getaffinity(0)))] * is_starved
    if subprocess.run([*starving, "true"], capture_output=True, check=False).returncode:
        pytest.skip("a real-time priority is not allowed here")

    def peak_megabytes(rounds):
        made = Recording()
        made.event()
        for _ in range(rounds):
            for _ in range(32):
                made.sample(0x1000, tail=[0] * 4096)
            made.add(FINISHED_ROUND)
        made.write()
        done = run("time", "-f", "%M", "-o", "peak",
                   *starving, PLUMB, "report", "-n", "--sort", "comm")
        assert re.search(rf"100.00% +{32 * rounds} ", done.stdout)
        return int(Path("peak").read_text()) / 1024

    assert peak_megabytes(256) - peak_megabytes(1) < 128
