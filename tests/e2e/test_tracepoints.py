"""Tracepoint formats in recordings, and the fields that `script` prints from them."""

import os
import random
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import PLUMB, RECORDINGS, needs_perf_6_1, needs_shared, needs_tracing, plumb, run
from synthetic import BYTE_ORDERS, IN_KERNEL, KERNEL, PLAIN, RAW, Recording
from test_events import wait_for

TRACEPOINT, TRACING_DATA = 2, 1
LAYOUT = ('"%s %s: %ld %lx %hd %s", REC->comm, __get_str(path), REC->result, REC->result, '
          'REC->pair[1], __print_symbolic(REC->pair[0], {1, "one"})')
GROUP = "{sched:sched_process_exec,sched:sched_process_fork}"
PLAINLY = "comm=calls path=/a/file pair=[1,-3] result=-2"

needs_library = pytest.mark.skipif(
    b"libtraceevent.so" not in Path(PLUMB).read_bytes(), reason="built without libtraceevent")


def format_text(layout, long_size, number=7):
    fields = [("unsigned short common_type", 0, 2, 0), ("int common_pid", 4, 4, 1),
              ("char comm[8]", 8, 8, 0), ("__data_loc char[] path", 16, 4, 0),
              ("short pair[2]", 20, 4, 1), ("long result", 24, long_size, 1)]
    lines = [f"\tfield:{name};\toffset:{at};\tsize:{size};\tsigned:{sign};\n"
             for name, at, size, sign in fields]
    return (f"name: opened\nID: {number}\nformat:\n{''.join(lines[:2])}\n{''.join(lines[2:])}\n"
            f"print fmt: {layout}\n").encode()


class Traced(Recording):
    """Has a tracepoint for each format."""

    def __init__(self, formats, order="<", long_size=8):
        super().__init__(order)
        self.long_size = long_size
        data = b"\x17\x08Dtracing0.6\0" + self.pack("BBI", order == ">", long_size, 4096)
        data += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        data += self.pack("II", 0, 1) + b"files\0" + self.pack("I", len(formats))
        for index, text in enumerate(formats):
            data += self.pack("Q", len(text)) + text
            self.event(fields=PLAIN | RAW, kind=TRACEPOINT, config=7 + index)
        self.features[TRACING_DATA] = data + bytes(16)

    def hit(self, event=0, comm=b"calls", result=-2, path_at=32):
        raw = self.pack("HHi8sIhh", 7 + event, 0, 41, comm, 8 << 16 | path_at, 1, -3)
        raw += (result % 2 ** (8 * self.long_size)).to_bytes(
            self.long_size, "big" if self.order == ">" else "little").ljust(8, b"\0")
        raw = self.pack("I", 44) + raw + b"/a/file\0" + bytes(4)
        self.sample(0, event, tail=struct.unpack(self.order + "6Q", raw))
        return self


def fields(*flags, **options):
    return plumb("script", "-f", "-F", "trace", *flags, **options).stdout.splitlines()


@needs_library
@pytest.mark.parametrize("order", BYTE_ORDERS)
@pytest.mark.parametrize("long_size", [4, 8])
def test_fields_of_any_machine(order, long_size):
    Traced([format_text(LAYOUT, long_size)], order, long_size).hit().write()
    assert fields() == [f"calls /a/file: -2 {2 ** (8 * long_size) - 2:x} -3 one"]


@pytest.mark.parametrize("order", BYTE_ORDERS)
@pytest.mark.parametrize("long_size", [4, 8])
def test_a_layout_that_cannot_be_used_gives_names_and_values(order, long_size):
    layout = '"%s", only_in_the_kernel(REC->result)'
    Traced([format_text(layout, long_size)], order, long_size).hit().hit(path_at=900).write()
    assert fields() == [PLAINLY, PLAINLY.replace("/a/file", "?")]


@needs_library
def test_kernel_functions_are_named():
    recording = Traced([format_text('"%ps %pS", REC->result, REC->result', 8)])
    recording.map("[kernel.kallsyms]_text", KERNEL, 1 << 24, KERNEL, IN_KERNEL)
    recording.hit(result=KERNEL + 0x108).hit(result=16).write()
    Path("kallsyms").write_text("".join(
        f"{KERNEL + at:x} T {name}\n" for at, name in [(0, "_text"), (256, "tick"), (512, "end")]))
    assert fields("--kallsyms", "kallsyms") == ["tick tick+0x8", "0x10 0x10"]


@pytest.mark.parametrize("layout", [LAYOUT, "nonsense"])
def test_field_text_stays_text(layout):
    Traced([format_text(layout, 8)]).hit(comm=b"\x1b[2J\na\xffb").write()
    [line] = fields()
    assert "\\x1b[2J\\x0aa\\xffb" in line


@needs_library
@pytest.mark.parametrize("layout", [
    '"%d", REC->result / 0', '"%2000000000d", REC->result',
    '"%s", __print_hex(REC->comm, 2000000000)',
])
def test_a_format_that_kills_the_library_costs_only_its_own_layout(layout):
    recording = Traced([format_text(LAYOUT, 8), format_text(layout, 8, number=8)])
    recording.hit(0).hit(1).hit(0).hit(1).write()
    done = plumb("script", "-F", "trace")
    assert done.stdout.splitlines() == ["calls /a/file: -2 fffffffffffffffe -3 one", PLAINLY] * 2
    assert done.stderr.count("libtraceevent fails") == 1


def test_damaged_formats_never_lose_a_sample():
    dice = random.Random(5)
    for _ in range(40):
        text = bytearray(format_text(LAYOUT, 8))
        for _ in range(4):
            text[dice.randrange(30, len(text))] = dice.choice(b'0189[]();:,"%\\ \n\0\x1b')
        Traced([bytes(text)]).hit().hit().write()
        lines = fields()
        assert len(lines) == 2 and "\x1b" not in "".join(lines), text


def test_a_pipe_can_have_megabytes_of_formats():
    recording = Traced([bytes(3 << 20), format_text("nonsense", 8, number=8)])
    data = recording.features.pop(TRACING_DATA)
    data += bytes(-len(data) % 8)
    recording.add(66, recording.pack("II", len(data), 0))
    recording.records.append(data)
    recording.hit(1).write_pipe()
    done = run("sh", "-c", 'cat perf.data | "$0" script -F trace -i -', PLUMB)
    assert done.stdout.splitlines() == [PLAINLY]


@needs_shared
@needs_library
@pytest.mark.parametrize("board", ["armhf", "arm64", "ppc32be"])
@needs_perf_6_1
def test_boards(board):
    folder = RECORDINGS / "boards" / board
    flags = ["script", "-f", "-G", "-i", folder / "sched.data"]
    assert plumb(*flags).stdout.split() == run("perf", *flags).stdout.split()
    calls = fields("-i", folder / "waits-syscalls.data")
    assert sum(line.endswith(" = -2") for line in calls) >= 50


@needs_tracing
@needs_library
@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_perf_prints_the_same_fields_from_our_recording(output):
    with open("piped", "wb") as piped:
        plumb("record", "-e", f"{GROUP},kmem:kmalloc", "-o", output, "sh", "-c",
              "/bin/true; /bin/true", stdout=piped)
    flags = ["script", "-i", "piped" if output == "-" else output]
    ours = plumb(*flags).stdout
    assert ours.count("filename=/bin/true") == 2 and "call_site=0x" not in ours
    if output == "-":  # There, perf names no kernel functions.
        flags += ["-F", "comm,tid,time,event"]
        assert "filename=/bin/true" in run("perf", *flags[:3]).stdout
    assert plumb(*flags).stdout.split() == run("perf", *flags).stdout.split()


@needs_tracing
def test_a_killed_recorders_file_has_its_formats_and_groups():
    def has_sample():
        return b"/bin/true\0" in Path("perf.data").read_bytes()

    Path("perf.data").touch()
    command = [PLUMB, "record", "-e", GROUP, "sh", "-c", "/bin/true; sleep 60"]
    with subprocess.Popen(command, start_new_session=True) as recorder:
        try:
            wait_for(has_sample)
        finally:
            os.killpg(recorder.pid, signal.SIGKILL)
    assert any(line.startswith("filename=/bin/true pid=") for line in fields())
    assert plumb("evlist", "-g").stdout == GROUP + "\n"


@needs_tracing
@needs_library
@pytest.mark.parametrize("recorded, flags", [
    ([], []), (["-g"], ["-g", "none"]), (["-e", "sched:sched_process_exec"], []),
    (["-e", "page-faults/period=1/"], ["--sort", "trace,comm"])])
def test_report_groups_by_fields_as_perf_does(recorded, flags):
    def table(done):
        return sorted(line.split() for line in done.stdout.splitlines()
                      if "%" in line[:11] or "Trace output" in line)

    plumb("record", "-e", "sched:sched_switch", *recorded, "sh", "-c", "sleep .01; sleep .01")
    ours = table(plumb("report", "--stdio", "-n", *flags))
    assert any("prev_comm=sleep" in row for row in ours)
    assert ours == table(run("perf", "report", "--stdio", "-n", *flags))
