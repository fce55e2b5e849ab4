"""Recordings of generated code, of any size. Read them with `--symfs .`."""

import random
import struct
from collections.abc import Iterable
from pathlib import Path

CODE, PID, FUNCTION_SIZE = 0x10000000, 41, 16
USER_PART = 2**64 - 512
PERIOD = 250_000
Stack = list[int]


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("IHH", kind, 2, 8 + len(body)) + body


def mapping(start: int, size: int, pid: int = PID, path: bytes = b"//anon") -> bytes:
    return record(1, struct.pack("IIQQQ16s", pid, pid, start, size, 0, path))


def comm(name: bytes) -> bytes:
    return record(3, struct.pack("II16s", PID, PID, name))


def fork(pid: int, tid: int) -> bytes:
    return record(7, struct.pack("IIIIQ", pid, PID, tid, PID, 0))


def chain_of(stack: Stack) -> bytes:
    return struct.pack(f"{len(stack) + 2}Q", len(stack) + 1, USER_PART,
                       *(CODE + FUNCTION_SIZE * function + 4 for function in stack))


def sample(chain: bytes, index: int, pid: int = PID, tid: int = PID) -> bytes:
    return record(9, chain[16:24] + struct.pack("IIQ", pid, tid, index * PERIOD) + chain)


def write_records(records: Iterable[bytes], functions: int) -> None:
    ip_thread_time_chain = 1 | 2 | 4 | 32
    attr = struct.pack("IIQQQ", 1, 64, 0, PERIOD, ip_thread_time_chain).ljust(64, b"\0")
    with open("perf.data", "wb") as out:
        out.write(b"PERFILE2" + struct.pack("Q", 16) + record(64, attr))
        out.write(comm(b"synthetic") + mapping(CODE, 1 << 28))
        out.writelines(records)
    Path("tmp").mkdir(exist_ok=True)
    Path(f"tmp/perf-{PID}.map").write_text("".join(
        f"{CODE + FUNCTION_SIZE * function:x} {FUNCTION_SIZE:x}"
        f" {f'function_{function}' if function else '_start'}\n"
        for function in range(functions)))


def write_recording(stacks: list[Stack], samples: int, functions: int) -> None:
    chains = [chain_of(stack) for stack in stacks]
    write_records((sample(chains[index % len(chains)], index) for index in range(samples)),
                  functions)


def random_stacks(count: int, depth: int, functions: int) -> list[Stack]:
    """Each keeps the root and most frames of an earlier one, as a program's do."""
    chance = random.Random(1)
    stacks = [[chance.randrange(1, functions) for _ in range(depth - 1)] + [0]]
    while len(stacks) < count:
        changed = chance.randrange(1, 8)
        stacks.append([chance.randrange(1, functions) for _ in range(changed)]
                      + chance.choice(stacks)[changed:])
    return stacks
