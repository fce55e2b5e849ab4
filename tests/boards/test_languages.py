"""The frames of Python, Java and JavaScript on arm64, with two of Debian's releases."""

import os
import re
import shutil

import guest
import languages
import pytest
from harness import TESTS, WORKLOADS, run, whole_share


def java(version, flags=""):
    return (f"/usr/lib/jvm/java-{version}-openjdk-arm64/bin/java {flags} -cp / Frames shapes",
            languages.JAVA_SHAPES)


def python(version):
    return f"/usr/bin/python{version} /frames.py shapes", languages.PYTHON_SHAPES


def node(flags=""):
    return f"/usr/bin/node {flags} /frames.js shapes", languages.JAVASCRIPT_SHAPES


# An older CPU faults at a forked process's first touch of each page, so BPF cannot read those.
MACHINE = guest.WITH_POINTER_AUTHENTICATION._replace(megabytes=4096)
PACKAGES = {
    "bookworm": ["python3.11", "openjdk-17-jre-headless"],
    "trixie": ["python3.13", "openjdk-21-jre-headless", "openjdk-25-jre-headless", "nodejs"],
}
RUNS = {
    "bookworm": {"python": python("3.11"), "java": java(17), "bytecode": java(17, "-Xint")},
    "trixie": {"python": python("3.13"), "java": java(21), "java-25": java(25),
               "bytecode": java(25, "-Xint"), "node": node(), "ignition": node("--max-opt=0"),
               "sparkplug": node("--always-sparkplug --max-opt=1")},
}
STARTS = 8


def add_packages(root, suite):
    scripts, state = TESTS.parent / "scripts", guest.BUILD / "apt"
    environment = {**os.environ, "SUITE": suite}
    plan = run(scripts / "private-apt", state, "arm64", "apt-get", "install", "--simulate",
               "--no-install-recommends", *PACKAGES[suite], env=environment).stdout
    needed = [name for name in re.findall(r"^Inst (\S+)", plan, re.M)
              if re.match("lib|zlib|python|openjdk|node", name)]
    run(scripts / "unpack-packages", state, "arm64", root, *needed, env=environment)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    booted = {}

    def folder_of(suite):
        if suite in booted:
            return booted[suite]
        folder = booted[suite] = tmp_path_factory.mktemp(suite)
        root = folder / "root"
        guest.make_root(root, MACHINE, "arm64")
        add_packages(root, suite)
        run("javac", "-encoding", "utf8", "--release", 17, "-d", root, WORKLOADS / "Frames.java")
        for script in (languages.FRAMES_PY, languages.FRAMES_JS):
            shutil.copy(script, root)
        job = "".join(f"plumb record -N -g -e cpu-clock -F 199 -o {name}.data {command}\n"
                      for name, (command, _) in RUNS[suite].items())
        job += "".join(f"plumb record -N -g -e cpu-clock -F 199 -o start-{number}.data "
                       f"{RUNS[suite]['python'][0].split()[0]} -c 'import re'\n"
                       for number in range(STARTS))
        guest.boot(folder, MACHINE, f"export SECONDS_EACH=1; ({job}) >messages 2>&1")
        return folder

    return folder_of


@pytest.mark.parametrize("suite, name", [(suite, name) for suite in RUNS for name in RUNS[suite]])
def test_stacks_are_whole_and_true(folders, suite, name):
    folder = folders(suite)
    found = languages.plain_stacks("-i", folder / f"out/{name}.data", "--symfs", folder / "root")
    assert len(found) > 100, (folder / "out/messages").read_text()
    languages.assert_shapes(found, RUNS[suite][name][1], least=3)
    assert whole_share(found) > 0.97


@pytest.mark.parametrize("suite", RUNS)
def test_a_new_python_has_frames_before_its_first_context_switch(folders, suite):
    folder = folders(suite)
    found = [stack for number in range(STARTS) for stack in languages.plain_stacks(
        "-i", folder / f"out/start-{number}.data", "--symfs", folder / "root")]
    assert len(found) > 100 and whole_share(found) > 0.95
