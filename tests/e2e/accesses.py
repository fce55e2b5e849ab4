"""A recording of loads and stores in which two threads share one cache line falsely."""

import re

from harness import build, run
from synthetic import (ADDR, CALLCHAIN, CPU, FIRST_ID, IN_USER, IP, PERIOD, PID, TID, TIME,
                       USER_PART, Recording, padded)

DATA_SRC, IDENTIFIER, PHYS_ADDR, WEIGHT = 1 << 15, 1 << 16, 1 << 19, 1 << 14
LOAD, STORE, HIT = 2, 4, 2 << 5
L1, FILL_BUFFER, L2, L3, RAM, REMOTE_RAM, _, REMOTE_CACHE = (8 << 5 + bit for bit in range(8))
HITM, HELD = 16 << 19, 4 << 19
HEAP = 0x5000000


class Accesses(Recording):
    def __init__(self, order="<"):
        super().__init__(order)
        program = build("touches.c", "-no-pie", "-w")
        self.symbols = {name: int(address, 16) for address, name in re.findall(
            r"(\w+) \w (\w+)", run("nm", program).stdout)}
        self.event("cpu/mem-loads/P", IDENTIFIER | IP | TID | TIME | ADDR | CPU | PERIOD | CALLCHAIN
                   | WEIGHT | DATA_SRC | PHYS_ADDR, kind=4)
        self.features[7] = self.pack("II", 4, 4)
        self.features[14] = self.pack("I", 2) + b"".join(
            self.pack("IQQ", node, 1 << 20, 1 << 19) + self.text(cpus)
            for node, cpus in enumerate(("0-1", "2-3")))
        # Physical addresses are the virtual ones, and the heap is on the second node.
        self.features[22] = self.words([1, HEAP, 2, 0, 1, 1, 0b1, 1, 2, 2, 0b10])
        self.timed(3, self.pack("II", PID, PID) + padded("bank"))
        for start, size, offset, protection, path in (
                (0x401000, 0x1000, 0x1000, 5, program), (0x404000, 0x100000, 0x3000, 3, program),
                (HEAP, 0x100000, 0, 3, "[heap]")):
            self.timed(10, self.pack("IIQQQ24xII", PID, PID, start, size, offset, protection, 2)
                       + padded(str(path)), IN_USER | (protection == 3) << 13)

    def timed(self, kind, body, misc=0):
        self.time += 1000
        self.add(kind, body + self.pack("IIQIIQ", PID, PID, self.time, 0, 0, FIRST_ID), misc)

    def access(self, count, function, address, source, weight=0, cpu=0):
        ip = self.symbols[function]
        for _ in range(count):
            self.time += 1000
            chain = [USER_PART, ip, self.symbols["main"] + 9, self.symbols["_start"] + 9]
            self.add(9, self.pack("QQIIQQIIQ", FIRST_ID, ip, PID, PID + cpu, self.time, address,
                                  cpu, 0, 1000)
                     + self.words([4, *chain, weight, source, address]), IN_USER)
        return self


def write_false_sharing(order="<"):
    recording = Accesses(order)
    ledger = recording.symbols["ledger"]
    (recording.access(30, "touch_field", ledger, LOAD | HIT | L3 | HITM, 100)
     .access(10, "touch_field", ledger, LOAD | HIT | REMOTE_CACHE | HITM, 300, cpu=2)
     .access(25, "touch_static", ledger + 8, STORE | HIT | L1, cpu=1)
     .access(5, "touch_static", ledger + 8, STORE | 4 << 5 | L1, cpu=1)
     .access(10, "touch_bytes", HEAP + 0x48, LOAD | HIT | L3 | HITM, 90, cpu=3))
    for index, source in enumerate((L1, FILL_BUFFER, L2, L3, RAM, RAM | HELD, REMOTE_RAM,
                                    REMOTE_CACHE | HELD)):
        recording.access(index + 1, "touch_stack", HEAP + 0x1000 * (index + 1),
                         LOAD | HIT | source, 7)
    recording.access(2, "touch_stack", 0, LOAD).access(3, "touch_stack", HEAP, 1).write()
    return ledger
