"""libplumb as it is installed, plugins, and filters built for perf."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    PLUMB, TESTS, build, needs_root, parse_stacks, perf_record, plumb, record, run, stacks,
)
from synthetic import Program

EXAMPLES = TESTS.parent / "examples"
SANITIZE = [f"-fsanitize={kinds}" for kinds in os.getenv("PLUMB_SANITIZERS", "").split()]


@pytest.fixture(scope="module")
def examples(prefix):
    folder = prefix.with_name("examples")
    run("cmake", "-S", EXAMPLES, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DCMAKE_C_FLAGS={' '.join(['-Wall', '-Wextra', '-Werror', *SANITIZE])}")
    run("cmake", "--build", folder)
    return folder


def pkg_config(prefix, *flags):
    [folder] = prefix.glob("lib*/**/pkgconfig")
    return run("pkg-config", *flags, "plumb",
               env=os.environ | {"PKG_CONFIG_PATH": str(folder)}).stdout.split()


def inspector(*flags):
    return build("inspector.c", "-shared", "-fPIC", f"-I{TESTS.parent}/include", *flags,
                 name="inspector.so")


def test_only_what_the_header_declares_is_exported(prefix):
    declared = set(re.findall(r"\b(plumb_\w+)\(", (prefix / "include/plumb/plumb.h").read_text()))
    for pattern, flag in (("lib*/**/libplumb.so", "-D"), ("lib*/**/libplumb.a", "-g")):
        [library] = prefix.glob(pattern)
        symbols = run("nm", flag, "--defined-only", library).stdout
        assert set(re.findall(r"^\w+ \w (\S+)", symbols, re.M)) == declared
    assert declared <= set(run("nm", "-D", "--defined-only", PLUMB).stdout.split())


def test_the_headers_are_c99_and_c_plus_plus(prefix):
    for compiler, language, standard in (("gcc", "c", "c99"), ("g++", "c++", "c++11")):
        run(compiler, "-x", language, f"-std={standard}", "-Wall", "-Wextra", "-pedantic-errors",
            "-Werror", "-fsyntax-only", *pkg_config(prefix, "--cflags"), "-",
            input="#include <plumb/plugin.h>\n")


def test_the_library_gives_script_s_stacks_however_it_is_linked(prefix, examples):
    record(build("shapes.c"), 0.03, flags=["-g", "--no-unwind"])
    static = [word.replace("-lplumb", "-l:libplumb.a")
              for word in pkg_config(prefix, "--cflags", "--libs", "--static")]
    run("gcc", *SANITIZE, EXAMPLES / "print_stacks.c", *static, "-o", "by_pkg_config")
    text = run(examples / "print_stacks").stdout
    assert text == run(examples / "print_stacks_static").stdout == run("./by_pkg_config").stdout
    as_script = re.sub(r"^\t(.*?)( at /.*| at \.\.?/.*)?$", r"\t0 \1", text, flags=re.M)
    assert parse_stacks(re.sub(r"^(?=\S)", "\n", as_script, flags=re.M)) == stacks()
    assert re.search(r"\tinner_a \(inlined\) at \S+/shapes\.c:\d+\n\touter \(inlined\) at", text)
    times = [int(time) for time in re.findall(r"^shapes \d+ (\d+) cpu-clock", text, re.M)]
    assert times == sorted(times) and len(times) > 50


def test_the_library_reports_errors_and_warnings(examples):
    program = examples / "print_stacks"
    assert "cannot open perf.data" in run(program, status=1).stderr
    record(build("deep.c"), 2, 0.05)
    whole = Path("perf.data").read_bytes()
    Path("perf.data").write_bytes(whole[: len(whole) // 2])
    assert "cut short" in run(program).stderr
    assert "not a perf.data" in run(program, "-", input="x" * 100, status=1).stderr


@needs_root
def test_the_example_plugin_reads_fields_and_frames(examples):
    plumb("record", "-g", "-e", "syscalls:sys_enter_read", build("traced.c"), "copy", 20)
    assert plumb("script", "-s", examples / "field_sum.so", "count", "main").stdout == (
        "count is 10 in all, in 10 samples under main\n")
    assert "failed to start" in plumb("script", "-s", examples / "field_sum.so", status=1).stderr


@needs_root
def test_a_plugin_sees_all_fields_and_script_s_filters_apply():
    plumb("record", "-e", "sched:sched_process_exec", "sh", "-c", "/bin/true; /bin/echo")
    text = plumb("script", "--comms", "true", "-s", Path(inspector()).name).stdout
    [sample] = re.findall(r"sample (\d+) .* common_pid=\d+ filename=(\S+) pid=", text)
    assert sample[1] == "/bin/true" and "event sched:sched_process_exec of type 2" in text


def test_a_plugin_on_the_other_byte_order_can_stop_early_or_fail(tmp_path):
    program = Program(tmp_path)
    recording = program.recording(">")
    for period in (5, 6, 7):
        recording.sample(program.main, period=period)
    recording.write()
    place = f"{program.main - program.address + program.offset:x} 0 {program.path}"
    assert plumb("script", "-s", inspector(), "--", "-x", 2).stdout.splitlines() == [
        "3 arguments on x86_64", "event cycles of type 0",
        f"sample 41 [-01] 5 {program.main:x} 0, record 9 of 48, swapped 1:", f"\t{place}",
        f"sample 41 [-01] 6 {program.main:x} 0, record 9 of 48, swapped 1:", f"\t{place}",
        "finished"]
    done = plumb("script", "-s", "./inspector.so", "--", -3, status=1)
    assert "with -3" in done.stderr and done.stdout.endswith("finished\n")


def test_what_is_no_plugin_is_refused():
    plumb("record", "-e", "cpu-clock", "true")
    other = build("library.c", "-shared", "-fPIC", name="other.so")
    for flags, said in (
        (["-s", inspector("-DVERSION=2")], "version 2"), (["-s", other], "is not a plugin"),
        (["-s", "absent.so"], "cannot load absent.so"), (["-s", "x.pl"], "Perl"),
        (["--dlfilter", other], "is not a filter"), (["--dlarg", "x"], "--dlfilter"),
    ):
        done = subprocess.run([PLUMB, "script", *flags], capture_output=True, text=True)
        assert done.returncode in (1, 129) and said in done.stderr


def test_a_filter_learns_from_plumb_what_it_learns_from_perf():
    if not Path("/usr/include/perf/perf_dlfilter.h").exists():
        pytest.skip("perf's header is not installed")
    library = build("filter.c", "-shared", "-fPIC", name="filter.so")
    perf_record("-e", "cpu-clock:u", "-g", "--sample-cpu", "--sample-identifier",
                build("deep.c"), 2, 0.03)
    times = re.findall(r"([\d.]+):", plumb("script", "-G", "-F", "time").stdout)
    flags = ["script", "-i", "perf.data", "-G", "-F", "ip,sym", "--time", f"{times[5]},",
             "--dlfilter", library, "--dlarg", "burn_left", "--dlarg", "second"]
    ours = plumb(*flags).stdout
    assert ours == run("perf", *flags).stdout
    assert "= start 2 second" in ours and f"= stop {len(times)}" in ours and "/deep.c:" in ours
    assert "with -5" in plumb("script", "--dlfilter", "filter.so", "--dlarg", "fail",
                              status=1).stderr
