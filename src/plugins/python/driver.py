"""Runs a script that was written for `perf script -s`. python_script.c calls Driver's methods."""

import ast
import inspect
import linecache
import operator
import os
import re
import struct
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import wraps
from types import ModuleType
from typing import Any, Literal, NamedTuple, Optional

Dictionary = dict[str, Any]
Order = Literal["little", "big"]

IN_PLACE, ELSEWHERE, AHEAD = range(3)
THROTTLE, UNTHROTTLE, SWITCH, SWITCH_CPU_WIDE = 5, 6, 14, 15
SWITCH_OUT, PREEMPTED = 1 << 13, 1 << 14
OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_, ast.LShift: lambda number, by: number << min(by, 64),
}


class Frame(NamedTuple):
    name: Optional[str]
    dso: Optional[str]
    build_id: str
    start: int
    end: int
    binding: int
    offset: int
    file: Optional[str]
    line: int

    def as_caller(self, address: int) -> Dictionary:
        node: Dictionary = {"ip": address}
        if self.name:
            node["sym"] = {"start": self.start, "end": self.end, "binding": self.binding,
                           "name": self.name}
            node["sym_off"] = self.offset
        if self.file:
            node["sym_srcline"] = f"{os.path.basename(self.file)}:{self.line}"
        if self.dso:
            node["dso"] = self.dso
        return node

    def as_branch_end(self) -> str:
        return f"{self.name}+{self.offset:#x}" if self.name else "[unknown]"


class Field(NamedTuple):
    name: str
    offset: int
    size: int
    storage: int
    is_signed: int
    is_array: int
    is_text: int

    def read(self, raw: bytes, order: Order) -> Any:
        data = raw[self.offset:self.offset + self.size]
        if self.storage != IN_PLACE:
            size, start = divmod(int.from_bytes(data, order), 1 << 16)
            start += self.offset + self.size if self.storage == AHEAD else 0
            data = raw[start:start + size]
        if self.is_text:
            return data.partition(b"\0")[0].decode(errors="backslashreplace")
        if self.storage != IN_PLACE or self.is_array:
            return bytearray(data)
        return int.from_bytes(data, order, signed=bool(self.is_signed))


class Event:
    def __init__(self, name: str, attr: bytes, handler_name: Optional[str]) -> None:
        self.name, self.attr, self.handler_name = name, attr, handler_name
        self.fields: list[Field] = []
        self.common: dict[str, Field] = {}


def evaluate(node: ast.AST) -> int:
    if isinstance(node, ast.BinOp):
        return OPERATORS[type(node.op)](evaluate(node.left), evaluate(node.right))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -evaluate(node.operand)
    return operator.index(ast.literal_eval(node))


def named_values(text: str) -> Iterator[tuple[int, str]]:
    """The pairs { 1 << 2, "NAME" } that follow one another in a tracepoint's format."""
    for formula, name in re.findall(r'\{([^{}"]{1,2000}),\s*"([^"]*)"\s*\}', text):
        plain = re.sub(r"\(\s*[A-Za-z_][\w ]*\)|(?<=[0-9a-fA-F])[uUlL]+\b", "", formula).strip()
        try:
            yield evaluate(ast.parse(plain, mode="eval").body), name
        except (SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError):
            continue  # the kernel has left the name of a constant in it


def define_names(event_name: str, text: str) -> None:
    core = sys.modules["Core"]
    for call in text.split("__print_")[1:]:
        field = re.match(r"(flags|symbolic)\w*\([^{]*?REC->(\w+)", call)
        if not field:
            continue
        if field[1] == "flags":
            between = re.search(r'"([^"]*)"\s*,\s*\{', call)
            core.define_flag_field(event_name, field[2], between[1] if between else "|")
        define = core.define_flag_value if field[1] == "flags" else core.define_symbolic_value
        for value, name in named_values(call):
            define(event_name, field[2], value, name)


def takes(handler: Callable[..., Any], count: int) -> bool:
    """Whether it has exactly that many named parameters. The last one is optional in perf."""
    return inspect.isfunction(handler) and handler.__code__.co_argcount == count


def guarded(method: Callable[..., None]) -> Callable[..., bool]:
    """Makes it return whether the script goes on."""
    @wraps(method)
    def call(driver: "Driver", *arguments: Any) -> bool:
        try:
            method(driver, *arguments)
        except SystemExit as ending:
            if not isinstance(ending.code, (int, type(None))):
                print(ending.code, file=sys.stderr)
            driver.status = ending.code if isinstance(ending.code, int) else int(bool(ending.code))
        except BrokenPipeError:
            driver.status = 0
        except BaseException as cause:
            trace = cause.__traceback__
            while trace and trace.tb_frame.f_globals is globals():
                trace = trace.tb_next
            traceback.print_exception(type(cause), cause, trace)
            driver.status = 1
        return driver.status is None
    return call


class Driver:
    """It is also the context that handlers are given."""

    def __init__(self) -> None:
        self.script = sys.modules["__main__"].__dict__
        self.status: Optional[int] = None
        self.order: Order = sys.byteorder
        self.events: list[Event] = []
        self.frames: list[Frame] = []
        self.config: dict[str, str] = {}
        # These three are the latest sample's.
        self.frame = Frame(None, None, "", 0, 0, 0, 0, None, 0)
        self.event, self.raw = Event("", b"", None), b""
        self.instruction = b""
        self.wants_instructions = False
        sys.argv = []

    @guarded
    def add_module(self, name: str, source: str) -> None:
        sys.modules[name] = module = ModuleType(name)
        exec(compile(source, f"<plumb's {name}>", "exec"), module.__dict__)

    @guarded
    def add_argument(self, argument: bytes) -> None:
        sys.argv.append(os.fsdecode(argument))

    @guarded
    def add_setting(self, key: bytes, value: bytes) -> None:
        self.config[os.fsdecode(key)] = os.fsdecode(value)

    @guarded
    def add_syscall(self, number: int, name: str) -> None:
        sys.modules["Util"].__dict__["_syscall_names"][number] = name

    @guarded
    def start(self, is_big_endian: int) -> None:
        self.order = "big" if is_big_endian else "little"
        os.environ.setdefault("PERF_EXEC_PATH", "/usr/lib/perf-core")
        with open(sys.argv[0], "rb") as file:
            source = file.read()
        self.wants_instructions = b"perf_sample_insn" in source
        sys.modules["perf_trace_context"].__dict__["perf_script_context"] = self
        self.script.update(__file__=sys.argv[0], perf_script_context=self)
        exec(compile(source, sys.argv[0], "exec"), self.script)
        if self.script.get("perf_db_export_mode"):
            sys.exit("plumb: perf_db_export_mode is perf's, and plumb does not have it\n"
                     "  Fill the tables from process_event, or see: plumb data convert --to-json")
        self.call("trace_begin")

    def needs_instructions(self) -> bool:
        return self.wants_instructions

    def call(self, name: str, *arguments: Any) -> None:
        if name in self.script:
            self.script[name](*arguments)

    @guarded
    def add_event(self, name: str, attr: bytes, system: Optional[str], tracepoint: Optional[str],
                  text: bytes) -> None:
        handler_name = system and f"{system}__{tracepoint}"
        self.events.append(Event(name, attr, handler_name))
        if handler_name:
            define_names(handler_name, text.decode(errors="replace"))

    @guarded
    def add_field(self, *facts: Any) -> None:
        field = Field(*facts)
        if field.name.startswith("common_"):
            self.events[-1].common[field.name] = field
        else:
            self.events[-1].fields.append(field)

    @guarded
    def add_frame(self, *facts: Any) -> None:
        self.frames.append(Frame(*facts))

    def common_field(self, name: str) -> int:
        field = self.event.common.get(name)
        return int(field.read(self.raw, self.order)) if field else -1

    def source_line(self) -> tuple[Optional[str], int, Optional[str]]:
        file, line = self.frame.file, self.frame.line
        text = linecache.getline(file, line) if file and os.path.isfile(file) else ""
        return file, line, text.rstrip("\n") or None

    def describe_branches(self, packed: bytes) -> Dictionary:
        by_address, by_name = [], []
        for source, target, first, second, cycles, flags in struct.iter_unpack("6Q", packed):
            mispredicted, predicted, in_transaction, aborted = (
                bool(flags >> n & 1) for n in range(4))
            start, end = self.frames[first], self.frames[second]
            by_address.append({
                "from": source, "to": target, "mispred": mispredicted, "predicted": predicted,
                "in_tx": in_transaction, "abort": aborted, "cycles": cycles,
                "from_dsoname": start.dso or "[unknown]", "to_dsoname": end.dso or "[unknown]"})
            by_name.append({
                "from": start.as_branch_end(), "to": end.as_branch_end(),
                "pred": "P" if predicted else "M" if mispredicted else "-",
                "in_tx": "X" if in_transaction else "-", "abort": "A" if aborted else "-"})
        return {"brstack": by_address, "brstacksym": by_name}

    @guarded
    def take_sample(self, event: int, frame: int, comm: str, sample: Dictionary, more: Dictionary,
                    raw: bytes, stack: bytes, branches: bytes, instruction: bytes) -> None:
        self.event, self.frame = self.events[event], self.frames[frame]
        self.raw, self.instruction = raw, instruction
        callers = [self.frames[number].as_caller(address)
                   for address, number in struct.iter_unpack("2Q", stack)]
        whole: Dictionary = {
            "ev_name": self.event.name, "attr": self.event.attr, "sample": sample, "raw_buf": raw,
            "comm": comm, "callchain": callers, **self.describe_branches(branches)}
        if self.frame.dso:
            whole.update(dso=self.frame.dso, dso_bid=self.frame.build_id)
        if self.frame.name:
            whole.update(symbol=self.frame.name, symoff=self.frame.offset)
        whole.update((key, value) for key, value in more.items()
                     if value != "" and (self.frame.dso or "regs" in key))
        if self.event.handler_name:
            self.handle_tracepoint(self.event.handler_name, whole)
        else:
            self.call("process_event", whole)

    def handle_tracepoint(self, name: str, whole: Dictionary) -> None:
        sample = whole["sample"]
        seconds, nanoseconds = divmod(sample["time"], 10**9)
        fields = {"common_cpu": sample["cpu"], "common_s": seconds, "common_ns": nanoseconds,
                  "common_pid": self.common_field("common_pid"), "common_comm": whole["comm"],
                  "common_callchain": whole["callchain"]}
        fields.update((field.name, field.read(self.raw, self.order)) for field in self.event.fields)
        if name in self.script:
            handler, arguments = self.script[name], [name, self, *fields.values()]
        elif "trace_unhandled" in self.script:
            handler, arguments = self.script["trace_unhandled"], [name, self, fields]
        else:
            return
        handler(*arguments, *([whole] if takes(handler, len(arguments) + 1) else []))

    @guarded
    def take_record(self, kind: int, misc: int, time: int, cpu: int, pid: int, tid: int,
                    body: bytes) -> None:
        order = "<" if self.order == "little" else ">"
        if kind in (THROTTLE, UNTHROTTLE):
            self.call("throttle" if kind == THROTTLE else "unthrottle",
                      *struct.unpack(order + "3Q", body[:24].ljust(24, b"\0")), cpu, pid, tid)
            return
        other = (struct.unpack(order + "2i", body[:8].ljust(8, b"\0"))
                 if kind == SWITCH_CPU_WIDE else (-1, -1))
        self.call("context_switch", time, cpu, pid, tid, *other, -1, bool(misc & SWITCH_OUT),
                  bool(misc & SWITCH_OUT and misc & PREEMPTED), 0, -1)

    @guarded
    def take_count(self, event: int, *facts: int) -> None:
        self.call("stat__" + self.events[event].name.replace(":", "_"), *facts)

    @guarded
    def end_round(self, time: int) -> None:
        self.call("stat__interval", time)

    @guarded
    def end(self) -> None:
        self.call("trace_end")

    def exit_status(self) -> int:
        return self.status or 0


driver = Driver()
