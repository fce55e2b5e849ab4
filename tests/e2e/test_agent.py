"""agent, with a stand-in for the store. tests/peers has the Collector's own receiver."""

import os
import re
import signal
import socket
import time
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import pytest
from agents import agent, await_that, environment
from harness import WORKLOADS, build, needs_root, plumb, run
from stores import otlp_sample_count, pprof_samples, store

pytestmark = needs_root


def profiles(folder="plumb-profiles"):
    return sorted(Path(folder).glob("*.pb.gz"))


def test_by_default_profiles_go_to_a_folder():
    with agent("--label", "zone=north") as state:
        await_that(profiles)
        assert "another agent" in plumb("agent", status=1, env=environment()).stderr
    samples = [each for path in profiles() for each in pprof_samples(path.read_bytes())]
    assert sum(count for count, _, _ in samples) == state.counts["taken"] == state.counts["in"] > 20
    labels = samples[0][1]
    assert (labels["host"], labels["process"], labels["pid"], labels["zone"]) == (
        socket.gethostname(), "deep", state.pid, "north")
    assert any(re.fullmatch(r"burn_\w+( descend){3} \w+ main .* _start", " ".join(names))
               for _, _, names in samples)
    assert all(path.stat().st_mode & 0o77 == 0 for path in profiles())


def test_a_flood_of_processes_does_not_wake_it_and_keeps_its_names():
    """The program is in a mount namespace, and has ended by the time that the agent looks."""
    flood = 100 * os.cpu_count() + 1000
    os.mkfifo("turn")
    os.mkdir("own")
    script = f"""mount -t tmpfs none own; cp {build("distinct.c")} own/brief; read word <turn
        for i in $(seq {flood}); do /bin/true; done; touch flooded; read word <turn
        for i in $(seq 50); do own/brief; done; touch done; read word <turn"""
    with agent("-F", 999, target=("unshare", "-m", "sh", "-c", script)) as state:
        Path("turn").write_text("go\n")
        await_that(Path("flooded").exists)
        status = Path(f"/proc/{state.process.pid}/status").read_text()
        state.process.send_signal(signal.SIGSTOP)
        Path("turn").write_text("go\n")
        await_that(Path("done").exists)
        state.process.send_signal(signal.SIGCONT)
    assert int(re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", status)[1]) < 2 * flood
    stacks = [" ".join(names) for path in profiles() for _, labels, names in
              pprof_samples(path.read_bytes()) if labels["process"] == "brief"]
    assert any("work_briefly main" in stack for stack in stacks)
    assert not any("binary missing" in stack for stack in stacks)


def test_in_a_flood_of_new_binaries_some_samples_stand_for_the_others():
    flood = 450 * os.cpu_count()
    os.mkfifo("turn")
    script = f"""read word <turn
        for i in $(seq {os.cpu_count()}); do {build("distinct.c")} 450 keep & done; wait
        touch done; read word <turn"""
    with agent("-F", 999, target=("sh", "-c", script)):
        Path("turn").write_text("go\n")
        await_that(Path("done").exists)
    samples = [(count, labels["pid"], " ".join(names)) for path in profiles()
               for count, labels, names in pprof_samples(path.read_bytes())]
    working = [(count, pid) for count, pid, stack in samples if "work_briefly main" in stack]
    assert len({pid for _, pid in working}) < 0.8 * flood < sum(count for count, _ in working)
    assert not any("binary missing" in stack for _, _, stack in samples)


def test_past_its_memory_it_starts_afresh_and_goes_on():
    """It idles through its first interval, and then needs the symbols of a compiler."""
    os.mkfifo("turn")
    script = f"""read word <turn; clang++ -fsyntax-only {WORKLOADS}/compile.cpp
        read word <turn; exec {build("deep.c")} 3 99"""
    with agent("--max-memory", "1M", target=("sh", "-c", script)) as state:
        time.sleep(1.2)
        Path("turn").write_text("go\n")
        await_that(lambda: Path("said").read_text().count("profiles go to") == 2)
        earlier = set(profiles())
        Path("turn").write_text("go\n")
        await_that(lambda: any("descend" in names for path in set(profiles()) - earlier
                               for _, _, names in pprof_samples(path.read_bytes())))
    assert "so it starts afresh" in state.said


def test_otlp_is_retried_as_the_protocol_says():
    with store((503, {"Retry-After": "2"}), (400, {})) as server, agent(
            OTEL_EXPORTER_OTLP_ENDPOINT=server.url.replace("//", "//me:hush@") + "/",
            OTEL_EXPORTER_OTLP_HEADERS="x-token = hush%20now,b=2") as state:
        await_that(lambda: len(server.requests) > 2)
        assert "hush" not in Path(f"/proc/{state.process.pid}/cmdline").read_text()
    first, again, *taken = server.requests
    assert first.body == again.body and again.time - first.time >= 2
    assert (first.path, first.headers["x-token"], first.headers["Content-Type"]) == (
        "/v1development/profiles", "hush now", "application/x-protobuf")
    assert state.counts["refused"] == otlp_sample_count(again.body)
    assert state.counts["sent"] == sum(otlp_sample_count(each.body) for each in taken)
    assert state.counts["sent"] + state.counts["refused"] == state.counts["taken"]
    assert "hush" not in state.said and not profiles("plumb-profiles/spool")


@pytest.mark.threaded
def test_the_spool_is_bounded_and_outlasts_the_agent():
    with store(*[(503, {"Retry-After": "99"})] * 9) as server, agent(
            "--otlp", server.url, "--max-size", "1B") as before:
        await_that(lambda: "is full" in Path("said").read_text())
    assert before.counts["dropped"] > 0
    assert before.counts["dropped"] + before.counts["in"] == before.counts["taken"]
    Path("plumb-profiles/spool/20200101T000000.000Z-7.pb.gz").write_text("damaged")
    with store() as server, agent("--otlp", server.url) as after:
        await_that(lambda: server.requests)
    assert "is damaged" in after.said and after.counts["refused"] == 7
    assert sum(otlp_sample_count(each.body) for each in server.requests) == (
        before.counts["in"] + after.counts["taken"])


def test_pyroscope_gets_a_name_for_each_frame_of_a_stripped_program():
    with store() as server, agent("--pyroscope", server.url,
                                  target=(build("deep.c", "-s", name="bare"), 3, 100)):
        await_that(lambda: server.requests)
    assert any(re.fullmatch(r"\S+ (\[bare\+0x\w+\]) \1 \1 .* \[bare\+0x\w+\]", " ".join(names))
               for _, _, names in pprof_samples(server.requests[0].body))


def test_pyroscope_over_tls_gets_only_its_own_headers():
    run("openssl", *"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(),
        *"-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert".split())
    Path("both").write_text(Path("cert").read_text() + Path("key").read_text())
    Path("headers").write_text("\ufeff# ours\r\n\r\n X-Scope-OrgID :  team:1 \r\n")
    with store(certificate="both") as server:
        flags = ["--pyroscope", server.url, *"--cert cert --key key --headers headers".split()]
        with agent(*flags) as doubting:
            time.sleep(0.3)
        assert "cannot reach" in doubting.said and not server.requests
        with agent(*flags, "--cacert", "cert", OTEL_EXPORTER_OTLP_HEADERS="secret=1"):
            await_that(lambda: server.requests)
    request = server.requests[0]
    query = {name: value for name, [value] in parse_qs(urlparse(request.path).query).items()}
    assert request.path.startswith("/ingest?") and query["format"] == "pprof" and query["name"]
    assert time.time() - 60 < int(query["from"]) < int(query["until"]) < time.time() + 1
    assert request.headers["X-Scope-OrgID"] == "team:1" and "secret" not in request.headers
    assert sum(count for count, _, _ in pprof_samples(request.body)) == doubting.counts["taken"]


def test_a_redirection_is_not_followed():
    with store() as other, store((307, {"Location": other.url})) as server, agent(
            "--otlp", server.url) as state:
        time.sleep(0.3)
    assert "status 307" in state.said and not other.requests


@pytest.mark.parametrize("flags, settings, cause", [
    ("--otlp http://me:hush@127.0.0.1:1", {}, "no password"),
    ("--otlp file:///hush", {}, "http://"),
    ("--headers x", {}, "none is named"),
    ("--label zone", {}, "a value"),
    ("--otlp http://127.0.0.1:1", {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "http/protobuf"),
    ("--otlp http://127.0.0.1:1", {"OTEL_EXPORTER_OTLP_HEADERS": "hush"}, "NAME=VALUE"),
    ("--otlp http://127.0.0.1:1", {"OTEL_EXPORTER_OTLP_HEADERS": "a=hush%0Ab"}, "in a header"),
])
def test_mistakes_are_told_without_their_secrets(flags, settings, cause):
    said = plumb("agent", *flags.split(), env=environment(**settings), status=1).stderr
    assert cause in said and "hush" not in said and not Path("plumb-profiles").exists()
