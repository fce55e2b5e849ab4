"""Recordings in which only the mappings, and each sample's mode and address, matter."""

from synthetic import FIRST_ID, IN_KERNEL, IN_USER, PID, Recording

HYPERVISOR, GUEST_KERNEL, GUEST_USER = 3, 4, 5
CYCLES, CPU_CLOCK, PAGE_FAULTS, TRACEPOINT = (0, 0), (1, 0), (1, 2), (2, 300)
EXCLUDE_KERNEL, PRECISE = 5, 16

LOST, THROTTLE, MMAP2 = 2, 5, 10
MMAP_HAS_BUILD_ID = 1 << 14


class BareSamples:
    """An event is a type, a config and any flags. Calls can be chained."""

    def __init__(self, arch="x86_64", events=(CPU_CLOCK,), order="<"):
        self.recording = Recording(order, arch)
        for kind, config, *flags in events:
            self.recording.event(kind=kind, config=config, flags=flags)

    def map(self, path, start, size, build_id=None, mode=IN_USER):
        pack, name = self.recording.pack, path if isinstance(path, bytes) else path.encode()
        file = pack("B3x20s", 20, bytes.fromhex(build_id)) if build_id else bytes(24)
        place = pack("iiQQQ", PID, PID, start, size, start if mode == IN_KERNEL else 0)
        self.recording.add_timed(
            MMAP2, place + file + pack("II", 5, 2) + name + bytes(8 - len(name) % 8),
            mode | (MMAP_HAS_BUILD_ID if build_id else 0))
        return self

    def map_kernel(self, start, size=0x1000000, path="[kernel.kallsyms]_text", text=None):
        self.recording.map(path, start, size, start if text is None else text, IN_KERNEL)
        return self

    def samples(self, count, mode, address, event=0):
        for _ in range(count):
            self.recording.sample(address, event, mode=mode)
        return self

    def lose(self, count):
        self.recording.add_timed(LOST, self.recording.words([FIRST_ID, count]))
        return self

    def throttle(self, count):
        for _ in range(count):
            self.recording.add_timed(THROTTLE, self.recording.words([0, FIRST_ID, FIRST_ID]))
        return self

    def save(self):
        self.recording.write()
        return "perf.data"
