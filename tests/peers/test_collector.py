"""agent, with the OpenTelemetry Collector's own receiver."""

import json
import socket
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen

from agents import agent, await_that
from harness import needs_root
from test_peers import tool


@contextmanager
def receiver(address, log):
    with open(log, "w") as out, Popen([tool("otlp_receiver"), address], stdout=out) as process:
        try:
            await_that(lambda: "ready" in Path(log).read_text())
            yield
        finally:
            process.kill()


def requests_in(log):
    return [json.loads(line) for line in Path(log).read_text().splitlines() if line.endswith("]")]


@needs_root
def test_each_sample_arrives_once_though_the_receiver_is_killed():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    with agent("--otlp", f"http://{address}", OTEL_RESOURCE_ATTRIBUTES="zone=a%2Cb") as state:
        with receiver(address, "first"):
            await_that(lambda: len(requests_in("first")) > 1)
            time.sleep(0.3)
        time.sleep(3)
        with receiver(address, "second"):
            await_that(lambda: len(requests_in("second")) > 3)
            state.process.terminate()
            state.process.wait()
    samples = sum(requests_in("first") + requests_in("second"), [])
    assert "cannot reach" in state.said and "takes profiles again" in state.said
    assert sum(sample["Count"] for sample in samples) == state.counts["taken"] > 300
    assert samples[0]["Labels"].items() >= {
        "host.name": socket.gethostname(), "process.executable.name": "deep",
        "process.pid": state.pid, "thread.name": "deep", "zone": "a,b"}.items()
    assert abs(samples[0]["Period"] - 1e9 / 99) < 1e5
    assert all(sample["Stack"][-1] == "_start" for sample in samples)
