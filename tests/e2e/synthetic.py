"""Builds recordings with known values, as a machine of either byte order would write them."""

import re
import struct
from pathlib import Path

from harness import build, run

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW,
 BRANCH_STACK) = (1 << bit for bit in range(12))
PLAIN = IP | TID | TIME | ID | PERIOD
FORMAT_ID, FORMAT_GROUP = 4, 8
ANY_BRANCH, CALL_STACK, HW_INDEX = 1 << 3, 1 << 11, 1 << 17
IN_KERNEL, IN_USER = 1, 2
KERNEL_PART, USER_PART, DEFERRED_PART = (2**64 - number for number in (128, 512, 640))
INHERIT, SAMPLE_ID_ALL = 1, 18
PID, FIRST_ID = 41, 100
KERNEL = 0xFFFFFFFF81000000
BYTE_ORDERS = ["<", ">"]


def padded(text, alignment=8):
    return text.encode() + bytes(alignment - len(text.encode()) % alignment)


class Recording:
    def __init__(self, order="<", arch="x86_64"):
        self.order = order
        self.attrs, self.names, self.records = [], [], []
        self.time = 0
        self.features = {3: self.text("board"), 4: self.text("1.0"), 6: self.text(arch)}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def text(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def bit_fields(self, fields):
        """Each is (first bit, width, value). Big-endian compilers start at the other end."""
        return self.pack("Q", sum(
            value << (at if self.order == "<" else 64 - at - width) for at, width, value in fields))

    def event(self, name=None, fields=PLAIN, kind=0, config=0, read=0, branches=0, flags=(),
              registers=0, size=128):
        attr = self.pack("IIQQQQ", kind, size, config, 1, fields, read)
        attr += self.bit_fields((bit, 1, 1) for bit in (SAMPLE_ID_ALL, *flags))
        attr += bytes(24) + self.words([branches, registers])
        self.attrs.append((attr.ljust(128, b"\0").ljust(size, b"\xff"), fields))
        self.names.append(name)
        if branches and not branches & CALL_STACK:
            self.features[15] = b""

    def group(self, name, first, count):
        self.features[17] = self.pack("I", 1) + self.text(name) + self.pack("II", first, count)

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def add_timed(self, kind, body, misc=0, tid=PID, pid=PID):
        self.time += 1000
        self.add(kind, body + self.pack("IIQQ", pid, tid, self.time, FIRST_ID), misc)

    def comm(self, name, is_exec=False):
        self.add_timed(3, self.pack("II", PID, PID) + padded(name), is_exec << 13)

    def map(self, path, start, size, offset=0, mode=IN_USER):
        pid = PID if mode == IN_USER else -1
        self.add_timed(1, self.pack("iiQQQ", pid, pid, start, size, offset) + padded(path), mode)

    def branch(self, source, target, flags="P", cycles=0, kind=0):
        letters = [(at, 1, letter in flags) for at, letter in enumerate("MPXA")]
        return self.words([source, target]) + self.bit_fields(
            letters + [(4, 16, cycles), (20, 4, kind)])

    def sample(self, ip, event=0, period=1, mode=IN_USER, counters=(), chain=(), branches=(),
               tid=PID, event_id=None, tail=(), pid=PID):
        attr, fields = self.attrs[event]
        self.time += 1000
        body = self.pack("QIIQQQ", ip, pid, tid, self.time, event_id or FIRST_ID + event, period)
        if fields & READ:
            body += self.words([len(counters)] + [
                word for index, count in enumerate(counters) for word in (count, FIRST_ID + index)])
        if fields & CALLCHAIN:
            body += self.words([len(chain), *chain])
        if fields & BRANCH_STACK:
            has_index = struct.unpack_from(self.order + "Q", attr, 72)[0] & HW_INDEX
            body += self.words([len(branches)] + [7] * bool(has_index))
            body += b"".join(self.branch(*branch) for branch in branches)
        self.add(9, body + self.words(tail), mode)

    def all_features(self):
        described = self.pack("II", len(self.attrs), len(self.attrs[0][0]))
        for index, ((attr, _), name) in enumerate(zip(self.attrs, self.names)):
            described += attr + self.pack("I", 1) + self.text(name or "")
            described += self.words([FIRST_ID + index])
        return sorted({**self.features, **({12: described} if any(self.names) else {})}.items())

    def write(self, path="perf.data"):
        features, data = self.all_features(), b"".join(self.records)
        ids = self.words(range(FIRST_ID, FIRST_ID + len(self.attrs)))
        attrs = b"".join(attr + self.words([104 + 8 * index, 8])
                         for index, (attr, _) in enumerate(self.attrs))
        data_at = 104 + len(ids) + len(attrs)
        bits = sum(1 << number for number, _ in features)
        header = self.words([0x32454C4946524550, 104, len(attrs) // len(self.attrs), 104 + len(ids),
                             len(attrs), data_at, len(data), 0, 0,
                             *(bits >> shift & 2**64 - 1 for shift in range(0, 256, 64))])
        table, at = b"", data_at + len(data) + 16 * len(features)
        for _, body in features:
            table += self.words([at, len(body)])
            at += len(body)
        Path(path).write_bytes(
            header + ids + attrs + data + table + b"".join(body for _, body in features))

    def write_pipe(self, path="perf.data"):
        start = Recording(self.order)
        for index, (attr, _) in enumerate(self.attrs):
            start.add(64, attr + self.words([FIRST_ID + index]))
        for number, body in self.all_features():
            start.add(80, self.words([number]) + body)
        Path(path).write_bytes(
            self.words([0x32454C4946524550, 16]) + b"".join(start.records + self.records))


class Program:
    """loop.c, built. Its functions are attributes that give their addresses."""

    def __init__(self, folder):
        self.path = build("loop.c", "-O0", "-no-pie", name=folder / "calls")
        for address, name in re.findall(r"(\w+) T (\w+)", run("nm", self.path).stdout):
            setattr(self, name.lstrip("_"), int(address, 16))
        segment = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E",
                            run("readelf", "-lW", self.path).stdout)
        self.offset, self.address, self.size = (int(number, 16) for number in segment.groups())

    def recording(self, order="<", **event):
        """One event, and a process that has the program and a kernel mapped."""
        recording = Recording(order)
        recording.event("cycles", **event)
        recording.map("[kernel.kallsyms]_text", KERNEL, 1 << 24, KERNEL, IN_KERNEL)
        recording.comm("calls")
        recording.map(self.path, self.address, self.size, self.offset)
        return recording


def tables(tool, *flags):
    """The titles and rows of each table of a report, whatever the spacing and the order of ties."""
    # Left to itself, perf cuts some names short. Told not to group, it calls one event "events".
    widths = ["-w", ",".join(["36"] * 9)] if tool == "perf" else []
    text = run(tool, "report", "--stdio", "-f", *widths, *flags).stdout
    if "  Latency  " in text:  # for a recording with switches; perf 6.1 does not have it
        text = re.sub(r"(?m)^( +[\d.]+%) +[\d.]+%", r"\1", text.replace("  Latency  ", " "))
    text = text.replace(" of events ", " of event ").split("# Branch Statistics:")[0]
    return [sorted(" ".join(line.split()) for line in table.splitlines()
                   if re.search(r"\w", line) and "(Tip:" not in line)
            for table in text.split("# Samples: ")[1:]]
