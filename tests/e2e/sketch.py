"""Writes recordings of machines, and of faults, that are not at hand."""

import struct
from pathlib import Path

KERNEL, USER, HYPERVISOR, GUEST_KERNEL, GUEST_USER = 1, 2, 3, 4, 5
CYCLES, CPU_CLOCK, PAGE_FAULTS, TRACEPOINT = (0, 0), (1, 0), (1, 2), (2, 300)
EXCLUDE_KERNEL, PRECISE = 1 << 5, 2 << 15
PID = 4194000

IP_TID_AND_IDENTIFIER = 1 | 2 | 1 << 16
MMAP, LOST, THROTTLE, SAMPLE, MMAP2, ATTR, FEATURE = 1, 2, 5, 9, 10, 64, 80
MMAP_HAS_BUILD_ID = 1 << 14
OS_RELEASE, ARCH = 4, 6


def padded(text):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(8 - len(data) % 8)


class Sketch:
    """A recording in the form of a pipe. An event is a type and config, and optionally flags."""

    def __init__(self, arch="x86_64", events=(CPU_CLOCK,), order="<"):
        self.order = order
        self.data = bytearray(self.pack("QQ", int.from_bytes(b"PERFILE2", "little"), 16))
        for index, (kind, config, *flags) in enumerate(events):
            bits = sum(flags)
            assert not bits or order == "<"
            self.add(ATTR, 0, self.pack("IIQQQQQ16xQ", kind, 64, config, 1,
                                        IP_TID_AND_IDENTIFIER, 0, bits, index + 1))
        for feature, text in ((OS_RELEASE, padded("0.1-made-up")), (ARCH, padded(arch))):
            self.add(FEATURE, 0, self.pack("QI", feature, len(text) + 4) + text + bytes(4))

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, misc, body, count=1):
        self.data += (self.pack("IHH", kind, misc, len(body) + 8) + body) * count
        return self

    def map(self, path, start, size, offset=0, build_id=None):
        place = self.pack("iiQQQ", PID, PID, start, size, offset)
        if not build_id:
            return self.add(MMAP, USER, place + padded(path))
        identity = bytes.fromhex(build_id)
        rest = self.pack("B3x20sII", len(identity), identity, 5, 2)
        return self.add(MMAP2, USER | MMAP_HAS_BUILD_ID, place + rest + padded(path))

    def map_kernel(self, start, size=0x1000000, path="[kernel.kallsyms]_text", text=None):
        place = self.pack("iiQQQ", -1, 0, start, size, start if text is None else text)
        return self.add(MMAP, KERNEL, place + padded(path))

    def samples(self, count, mode, address, event=0):
        return self.add(SAMPLE, mode, self.pack("QQii", event + 1, address, PID, PID), count)

    def lose(self, count):
        return self.add(LOST, 0, self.pack("QQ", 1, count))

    def throttle(self, count):
        return self.add(THROTTLE, 0, self.pack("QQQ", 0, 1, 1), count)

    def save(self, path="perf.data"):
        Path(path).write_bytes(self.data)
        return path
