"""What is asked of a debuginfod server, and when."""

import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest
from harness import SHAPES, assert_true, build, build_id, plumb, record, run, stacks
from synthetic import Program


@pytest.fixture
def server(monkeypatch):
    """It has the files in `served`, by build id, and lists what it is `asked` for."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            identity, kind = self.path.split("/")[-2:]
            server.asked.append((identity, kind))
            server.answers.wait()
            contents = server.served.get(identity, b"")
            self.send_response(200 if contents else 404)
            self.send_header("Content-Length", str(len(contents)))
            self.end_headers()
            self.wfile.write(contents)

        def log_message(self, *arguments):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.served, server.answers = [], {}, threading.Event()
    server.handle_error = lambda *arguments: None
    server.answers.set()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.answers.set()
    server.shutdown()
    server.server_close()


def test_own_programs_are_asked_for_only_when_told(server):
    program = build("shapes.c")
    run("objcopy", "--only-keep-debug", program, "debug")
    run("strip", program)
    server.served[build_id(program)] = Path("debug").read_bytes()
    record(program, 0.2)
    assert not server.asked and "in_handler" not in plumb("script").stdout
    assert build_id(program) not in dict(server.asked)
    assert_true(stacks("--debuginfod"), SHAPES)
    assert "in_handler" in plumb("script", "--debuginfod", "--no-inline").stdout
    assert server.asked.count((build_id(program), "debuginfo")) == 1


@pytest.fixture
def system_program(tmp_path):
    """A recording in /usr/bin/calls, which has symbols but no DWARF under the folder `root`."""
    program = Program(tmp_path)
    os.makedirs("root/usr/bin")
    run("strip", "-g", shutil.copy(program.path, "root/usr/bin/calls"))
    program.path = "/usr/bin/calls"
    recording = program.recording()
    recording.sample(program.main)
    recording.write()
    return ["report", "--symfs", "root"]


def test_only_what_would_change_the_output_and_only_once(server, system_program):
    assert "main" in plumb(*system_program).stdout
    plumb(*system_program, "--sort", "srcline", "--no-debuginfod")
    assert not server.asked
    plumb(*system_program, "--sort", "srcline")
    shutil.rmtree(".cache/debuginfod_client")
    plumb(*system_program, "--sort", "srcline")
    assert server.asked == [(build_id("root/usr/bin/calls"), "debuginfo")]


def test_a_silent_server_is_given_up_and_remembered(server, system_program):
    server.answers.clear()
    said = plumb(*system_program, "--sort", "srcline").stderr
    asked = len(server.asked)  # newer versions of the library try twice
    assert "did not answer" in said and 1 <= asked <= 2
    assert "did not answer" in plumb(*system_program, "--sort", "srcline").stderr
    assert len(server.asked) == asked
