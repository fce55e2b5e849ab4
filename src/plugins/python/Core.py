"""The names that perf's scripts import from Core."""

from collections import defaultdict
from typing import Any

_TASK_STATES = {0: "R", 1: "S", 2: "D", 64: "DEAD"}

trace_flags = {0: "NONE", 1: "IRQS_OFF", 2: "IRQS_NOSUPPORT", 4: "NEED_RESCHED", 8: "HARDIRQ",
               16: "SOFTIRQ"}


def autodict() -> "defaultdict[Any, Any]":
    return defaultdict(autodict)


flag_fields = autodict()
symbolic_fields = autodict()


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name]["delim"] = delim


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"][value] = field_str


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name][field_name].setdefault("values", autodict())


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"][value] = field_str


def _set_flags(names: dict[int, str], value: int) -> list[str]:
    if not value:
        return [names[0]] if 0 in names else []
    found = []
    for bits in sorted(filter(None, names)):
        if value & bits == bits:
            found.append(names[bits])
            value &= ~bits
    return found


def flag_str(event_name: str, field_name: str, value: int) -> str:
    field = flag_fields[event_name][field_name]
    separator = f" {field['delim']} " if field["delim"] else ""
    return separator.join(_set_flags(field["values"], value))


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    return str(symbolic_fields[event_name][field_name]["values"].get(value, ""))


def trace_flag_str(value: int) -> str:
    return " | ".join(_set_flags(trace_flags, value))


def taskState(state: int) -> str:
    return _TASK_STATES.get(state, "Unknown")


class EventHeaders:
    def __init__(self, common_cpu: int, common_secs: int, common_nsecs: int, common_pid: int,
                 common_comm: str, common_callchain: list[Any]) -> None:
        self.cpu, self.secs, self.nsecs = common_cpu, common_secs, common_nsecs
        self.pid, self.comm, self.callchain = common_pid, common_comm, common_callchain

    def ts(self) -> int:
        return self.secs * 10**9 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000}"
