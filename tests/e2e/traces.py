"""Recordings of hardware traces, made of a program that is stepped through: see trace_writer.c."""

import re
import struct
from pathlib import Path

from synthetic import (CPU, FIRST_ID, IN_KERNEL, IN_USER, IP, KERNEL, PID, TID, TIME, Recording,
                       padded)

IDENTIFIER = 1 << 16
PT, BTS, PMU = 1, 2, 8
CYC, TSC, NORETCOMP, BRANCH = 1 << 1, 1 << 10, 1 << 11, 1 << 13
EXCLUDE_KERNEL, EXCLUDE_HV, CONTEXT_SWITCH = 5, 6, 26
FIRST_TSC, TICKS_EACH = 1_000_000_000, 2  # and a tick is a nanosecond
PSB = b"\x02\x82" * 8


def read_path(folder):
    data = Path(folder, "path").read_bytes()
    return list(struct.unpack(f"{len(data) // 8}Q", data))


class Trace(Recording):
    """Of one thread, or with `per_cpu` of whichever threads the switches name."""

    def __init__(self, kind=PT, config=TSC, per_cpu=False, snapshot=False):
        super().__init__()
        self.per_cpu, self.offsets, self.buffers = per_cpu, {}, []
        fields = IDENTIFIER | IP | TID | TIME | CPU * per_cpu
        self.event("intel_pt//u" if kind == PT else "intel_bts//u", fields, PMU,
                   (config | BRANCH | 1) * (kind == PT),
                   flags=[EXCLUDE_KERNEL, EXCLUDE_HV] + [CONTEXT_SWITCH] * per_cpu)
        self.event("dummy:u", fields, 1, 9)
        info = [PMU, 0, 1, 0, 1]
        info += [TSC, NORETCOMP, 3 * per_cpu, snapshot, per_cpu, 1 << 9, 15 << 14, 0, 0, CYC, 20, 0
                 ] if kind == PT else [snapshot]
        self.features[7] = self.pack("II", 4, 4)
        self.add(70, self.pack("II", kind, 0) + self.words(info))
        self.add(1, self.pack("iiQQQ", -1, 0, KERNEL, 1 << 24, KERNEL)
                 + padded("[kernel.kallsyms]_text") + self.origin(0, 0, 0), IN_KERNEL)

    def origin(self, pid, time, cpu):
        return (self.pack("IIQ", pid, pid, time) + self.pack("II", cpu, 0) * self.per_cpu
                + self.words([FIRST_ID]))

    def process(self, folder, pid=PID, name="flow", time=1000):
        self.add(3, self.pack("II", pid, pid) + padded(name) + self.origin(pid, time, 0), 1 << 13)
        for start, end, offset, path in re.findall(r"(?m)^(\w+)-(\w+) ..x. (\w+) \S+ \d+ +(/.*)$",
                                                   Path(folder, "maps").read_text()):
            start, end, offset = (int(number, 16) for number in (start, end, offset))
            self.add(1, self.pack("IIQQQ", pid, pid, start, end - start, offset) + padded(path)
                     + self.origin(pid, time + 1, 0), IN_USER)
        return self

    def switch_to(self, pid, time, cpu=0):
        self.add(15, self.pack("II", 0, 0) + self.origin(pid, time, cpu))
        return self

    def buffer(self, data, cpu=0, is_truncated=False):
        offset, padding = self.offsets.get(cpu, 0), bytes(-len(data) % 8)
        self.offsets[cpu] = offset + len(data)
        self.add(11, self.words([offset, len(data), is_truncated]) + self.origin(PID, 2000, cpu))
        self.buffers.append(len(self.records))
        self.add(71, self.words([len(data + padding), offset, 1000 * FIRST_TSC])
                 + self.pack("IiiI", cpu, PID, cpu if self.per_cpu else -1, 0))
        self.records.append(data + padding)
        return self

    def finish(self, path="perf.data"):
        end = 2000 * FIRST_TSC
        self.add(4, self.pack("IIIIQ", PID, PID, PID, PID, end) + self.origin(PID, end, 0))
        start = 104 + sum(len(attr) + 24 for attr, _ in self.attrs)
        self.features[18] = self.words([len(self.buffers)]) + b"".join(
            self.words([start + sum(map(len, self.records[:index])), 48]) for index in self.buffers)
        self.write(path)


def make_sysfs(**changes):
    """An Intel CPU's, for intel_kernel.c. Returns the folder."""
    files = {"intel_pt/type": 11, "intel_bts/type": 12, "cpu/type": 4,
             "intel_pt/max_nonturbo_ratio": 20, "cpu/caps/max_precise": 3,
             "cpu/events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
             "cpu/events/mem-stores": "event=0xd0,umask=0x82", "cpu/format/event": "config:0-7",
             "cpu/format/umask": "config:8-15", "cpu/format/ldlat": "config1:0-15"}
    files |= {f"intel_pt/format/{name}": f"config:{bits}" for name, bits in dict(
        pt=0, cyc=1, pwr_evt=4, mtc=9, tsc=10, noretcomp=11, ptw=12, branch=13, mtc_period="14-17",
        cyc_thresh="19-22", psb_period="24-27").items()}
    files |= {f"intel_pt/caps/{name}": value for name, value in (dict(
        mtc=1, mtc_periods=249, psb_cyc=1, psb_periods="3f", cycle_thresholds="3fff",
        topa_multiple_entries=1) | changes).items()}
    for name, text in files.items():
        path = Path("sys/bus/event_source/devices", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    if not Path("sys/devices").exists():
        Path("sys/devices").symlink_to("/sys/devices")
    return Path("sys").absolute()
