"""How report's time and memory grow with ten times as much of one thing."""

import os
import random
from collections.abc import Callable, Iterator
from statistics import mean, median

from synthetic import CODE, PID, chain_of, fork, mapping, random_stacks, sample, write_records
from measure import Cost, cost_of

FUNCTIONS, PAGE = 2000, 4096
CHAINS = [chain_of(stack) for stack in random_stacks(1000, 30, FUNCTIONS)]


def samples(count: int) -> Iterator[bytes]:
    for index in range(count):
        yield sample(CHAINS[index % len(CHAINS)], index)


def threads(count: int) -> Iterator[bytes]:
    for index in range(count):
        yield fork(PID, 100 + index)
        yield sample(CHAINS[index % len(CHAINS)], index, tid=100 + index)


def mappings(count: int) -> Iterator[bytes]:
    """In no order of address, and with samples between them."""
    for index, page in enumerate(random.Random(1).sample(range(count), count)):
        yield mapping(2 * CODE + 2 * PAGE * page, PAGE, path=b"/lib%d.so" % index)
        yield sample(CHAINS[index % len(CHAINS)], index)


def processes(count: int) -> Iterator[bytes]:
    """Each inherits 500 mappings, and adds one."""
    yield mapping(CODE, CODE, path=b"/program")  # generated code would be each one's own
    yield from mappings(500)
    for index in range(count):
        yield fork(100 + index, 100 + index)
        yield mapping(4 * CODE, PAGE, 100 + index, b"/own.so")
        yield sample(CHAINS[index % len(CHAINS)], index, 100 + index, 100 + index)


def grow(plumb: str, records: Callable[[int], Iterator[bytes]], count: int) -> None:
    """A machine's speed drifts, so each long run stands between short ones that take as long."""
    def cost(name: str) -> Cost:
        return cost_of([plumb, "report", "--stdio", "--symfs", ".", "-i", name])

    for name, size in (("small.data", count), ("large.data", 10 * count)):
        write_records(records(size), FUNCTIONS)
        os.rename("perf.data", name)
    os.sync()
    ratios = []
    for _ in range(5):
        costs = [cost("large.data" if turn == 5 else "small.data") for turn in range(11)]
        large = costs.pop(5)
        ratios.append(large.seconds / mean(small.seconds for small in costs))
    print(f"  {count:,} {records.__name__}: {median(ratios):.1f} times as long"
          f" ({costs[0]}, then {large})")


def run(plumb: str) -> None:
    print("report on ten times as many as")
    grow(plumb, samples, 300_000)
    for records in (threads, mappings, processes):
        grow(plumb, records, 20_000)
