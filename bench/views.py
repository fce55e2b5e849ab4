"""How quickly the page and the terminal browser answer, on recordings that are synthetic for it."""

import os
import subprocess
import time

from synthetic import random_stacks, write_recording


def seconds_to_open_page(plumb: str) -> float:
    """From the start of loading to the end of the first drawing, by the page's own clock."""
    subprocess.check_call([plumb, "flamegraph", "-q", "-i", "perf.data", "--symfs", "."])
    with open("flamegraph.html", "a") as page:
        page.write("<script>graph.canvas.toDataURL();"
                   "document.documentElement.innerHTML = `took ${performance.now()} ms`</script>")
    text = subprocess.check_output(
        ["chromium", "--headless", "--disable-gpu", "--window-size=1400,900",
         *(["--no-sandbox"] if os.geteuid() == 0 else []),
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


def run(plumb: str) -> None:
    print("The flame graph's page")
    page(plumb)
    print("The terminal browser")
    browser(plumb)
