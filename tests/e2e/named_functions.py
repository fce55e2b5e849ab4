"""Recordings of generated code, whose functions can have any names."""

from pathlib import Path

from synthetic import CALLCHAIN, IN_USER, PID, PLAIN, USER_PART, Recording, padded

CODE, FUNCTION_SIZE = 0x10000000, 16
SYMFS = ["--symfs", "."]


class NamedFunctions:
    """Events are given by name, and the first is a clock."""

    def __init__(self, events=("cpu-clock",)):
        self.recording = Recording()
        for index, name in enumerate(events):
            self.recording.event(name, PLAIN | CALLCHAIN, kind=1, config=2 * bool(index))
        self.addresses = {}
        self.name_thread(PID, "functions")
        self.recording.map("//anon", CODE, 1 << 28)

    def name_thread(self, tid, name, pid=PID):
        self.recording.add_timed(3, self.recording.pack("II", pid, tid) + padded(name),
                                 tid=tid, pid=pid)
        return self

    def add(self, count, *stack, event=0, tid=PID, period=1000, pid=PID):
        """The stack is leaf first, and gets _start as its root."""
        chain = [self.addresses.setdefault(name, CODE + FUNCTION_SIZE * len(self.addresses)) + 4
                 for name in (*stack, "_start")]
        for _ in range(count):
            self.recording.sample(chain[0], event, period, IN_USER, chain=[USER_PART, *chain],
                                  tid=tid, pid=pid)
        return self

    def save(self, path="perf.data"):
        Path("tmp").mkdir(exist_ok=True)
        Path(f"tmp/perf-{PID}.map").write_text("".join(
            f"{address:x} {FUNCTION_SIZE:x} {name}\n" for name, address in self.addresses.items()))
        self.recording.write(path)
        return self

    def next_run(self):
        """Another recording, of the same functions."""
        functions = NamedFunctions()
        functions.addresses = self.addresses
        return functions
