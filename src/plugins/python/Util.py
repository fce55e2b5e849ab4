"""The names that perf's scripts import from Util."""

import errno
import os  # noqa: F401 (scripts get it from here)
from typing import Any

NSECS_PER_SEC = 10**9

FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME)

_syscall_names: dict[int, str] = {}  # of the recorded machine; the driver fills it in


def avg(total: float, n: int) -> float:
    return total / n


def nsecs(secs: int, nsecs: int) -> int:
    return secs * NSECS_PER_SEC + nsecs


def nsecs_secs(nsecs: int) -> float:
    return nsecs / NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    return "%5u.%09u" % divmod(nsecs, NSECS_PER_SEC)


def add_stats(stats: dict[Any, Any], key: Any, value: float) -> None:
    """Keeps (least, greatest, mean, count) under that key."""
    least, greatest, mean, count = stats.get(key, (value, value, value, 0))
    mean = (mean * count + value) / (count + 1)
    stats[key] = min(least, value), max(greatest, value), mean, count + 1


def clear_term() -> None:
    print("\x1b[H\x1b[2J")


def syscall_name(id: int) -> str:
    return _syscall_names.get(id, str(id))


def strerror(nr: int) -> str:
    return errno.errorcode.get(abs(nr), f"Unknown {nr} errno")
