"""How quickly the page and the terminal browser answer, on recordings that are made up for it."""

import os
import random
import struct
import subprocess
import time
from pathlib import Path

CODE, PID = 0x10000000, 41
USER_PART = 2**64 - 512
Stack = list[int]


def write_recording(stacks: list[Stack], samples: int, functions: int) -> None:
    """A pipe of generated code, with its map under the working folder."""
    def record(kind: int, body: bytes) -> bytes:
        return struct.pack("IHH", kind, 2, 8 + len(body)) + body

    ip_thread_time_chain = 1 | 2 | 4 | 32
    attr = struct.pack("IIQQQ", 1, 64, 0, 250_000, ip_thread_time_chain).ljust(64, b"\0")
    chains = [struct.pack(f"{len(stack) + 2}Q", len(stack) + 1, USER_PART,
                          *(CODE + 16 * function + 4 for function in stack)) for stack in stacks]
    with open("perf.data", "wb") as out:
        out.write(b"PERFILE2" + struct.pack("Q", 16) + record(64, attr))
        out.write(record(1, struct.pack("IIQQQ8s", PID, PID, CODE, 1 << 28, 0, b"//anon")))
        for index in range(samples):
            chain = chains[index % len(chains)]
            ip, thread_and_time = chain[16:24], struct.pack("IIQ", PID, PID, index * 250_000)
            out.write(record(9, ip + thread_and_time + chain))
    Path("tmp").mkdir(exist_ok=True)
    Path(f"tmp/perf-{PID}.map").write_text("".join(
        f"{CODE + 16 * function:x} 10 {f'function_{function}' if function else '_start'}\n"
        for function in range(functions)))


def random_stacks(count: int, depth: int, functions: int) -> list[Stack]:
    """Each keeps the root and most frames of an earlier one, as a program's do."""
    chance = random.Random(1)
    stacks = [[chance.randrange(1, functions) for _ in range(depth - 1)] + [0]]
    while len(stacks) < count:
        changed = chance.randrange(1, 8)
        stacks.append([chance.randrange(1, functions) for _ in range(changed)]
                      + chance.choice(stacks)[changed:])
    return stacks


def seconds_to_open_page(plumb: str) -> float:
    """From the start of loading to the end of the first drawing, by the page's own clock."""
    subprocess.check_call([plumb, "flamegraph", "-q", "-i", "perf.data", "--symfs", "."])
    with open("flamegraph.html", "a") as page:
        page.write("<script>graph.canvas.toDataURL();"
                   "document.documentElement.innerHTML = `took ${performance.now()} ms`</script>")
    text = subprocess.check_output(
        ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1400,900",
         "--dump-dom", f"file://{os.getcwd()}/flamegraph.html"],
        stderr=subprocess.DEVNULL, text=True)
    return float(text.split("took ")[1].split()[0]) / 1000


def page(plumb: str) -> None:
    for samples, distinct, depth in ((1_000_000, 100_000, 40), (50_000, 5_000, 1024)):
        write_recording(random_stacks(distinct, depth, 20_000), samples, 20_000)
        seconds = sorted(seconds_to_open_page(plumb) for _ in range(3))[1]
        print(f"  {samples:,} samples of {distinct:,} stacks, {depth} deep:"
              f" opens in {seconds:.2f} s ({os.path.getsize('flamegraph.html') / 1e6:.0f} MB)")


def browser(plumb: str) -> None:
    write_recording([[function, 0] for function in range(1, 100_001)], 100_000, 100_001)
    tmux = ["tmux", "-f", os.devnull, "-S", os.path.abspath("tmux")]

    def seconds_until(text: str, *command: str) -> float:
        start = time.perf_counter()
        subprocess.check_call([*tmux, *command])
        while text not in subprocess.check_output([*tmux, "capture-pane", "-p"], text=True):
            if time.perf_counter() - start > 60:
                raise TimeoutError(text)
        return time.perf_counter() - start

    try:
        times = [seconds_until("function_1", "new-session", "-d", plumb, "report", "--symfs", "."),
                 seconds_until("function_99999", "send-keys", "End"),
                 seconds_until("- ", "send-keys", "Enter"),
                 seconds_until("Filter: 5", "send-keys", "/5")]
    finally:
        subprocess.check_call([*tmux, "kill-server"])
    print("  100,000 symbols: starts in {:.2f} s, moves in {:.2f} s, opens a row in {:.2f} s,"
          " searches in {:.2f} s".format(*times))
