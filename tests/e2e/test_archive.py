"""An unpacked archive gives the same report as the files that it was made from."""

import gzip
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import (PLUMB, RECORDINGS, TESTS, WORKLOADS, build, build_id, needs_shared,
                     needs_tracing, perf_record, plumb, record, run)
from synthetic import ANY_BRANCH, BRANCH_STACK, IN_KERNEL, IN_USER, PID, PLAIN, Program
from bare_samples import BareSamples

TEXT = 0xFFFFFFFF81000000


def everything(data, *flags):
    done = plumb("script", "-f", "-F", "ip,sym,dso,srcline", "-i", data, *flags)
    return done.stdout + done.stderr + plumb("report", "-f", "-i", data, *flags).stdout


def unpack(archive="perf.data.tar.bz2"):
    shutil.rmtree(".debug", ignore_errors=True)
    os.mkdir(".debug")
    run("tar", "xf", archive, "-C", ".debug")


def travel(*flags):
    """Archives perf.data, deletes the folder `work`, and gives the unchanged report."""
    before = everything("perf.data", *flags)
    assert "not in the archive" not in plumb("archive", "perf.data", *flags).stderr
    shutil.rmtree("work")
    shutil.rmtree(".debug", ignore_errors=True)
    assert everything("perf.data") != before
    unpack()
    shutil.copy("perf.data", "copy.data")
    assert everything("copy.data") == before
    return before


def samples_of_run(program, with_id):
    """Samples all over a small program. Real ones would bring in the C library's debug file."""
    made = BareSamples().map(program, 0x400000, 0x100000, build_id(program) if with_id else None)
    for offset in range(0x1000, 0x2000, 8):
        made.samples(1, IN_USER, 0x400000 + offset)
    return made


def split_off(program, *flags):
    run("objcopy", "--only-keep-debug", program, "work/shapes.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=work/shapes.debug", *flags, program)


@pytest.fixture
def work():
    os.mkdir("work")


@pytest.mark.parametrize("form, with_id", [
    ("dwz", True), ("dwz", False), ("split", True), ("split", False), ("no id", False)])
def test_debug_info_in_other_files(work, form, with_id):
    flags = {"split": ["-gsplit-dwarf"], "no id": ["-Wl,--build-id=none"]}.get(form, [])
    run("gcc", "-O2", "-g", "-pthread", *flags, WORKLOADS / "shapes.c", "-o", "shapes", cwd="work")
    program = os.path.abspath("work/shapes")
    if form == "dwz":
        run("dwz", "-m", os.path.abspath("work/common"), program, shutil.copy(program, "work/twin"))
    split_off(program)
    samples_of_run(program, with_id).save()
    lines = ["--sort", "sym,srcline"]
    before = plumb("report", *lines).stdout
    assert "shapes.c:" in before and "not found" not in travel()
    assert plumb("report", *lines).stdout == before
    assert "debug-info" not in plumb("doctor", "-i", "perf.data").stdout


@needs_tracing
@pytest.mark.parametrize("recorder", ["plumb", "perf"])
def test_a_real_recording(work, recorder):
    program = build("shapes.c", "-static", name="work/shapes")
    split_off(program)
    in_kernel = ("-e", "sched:sched_process_exec")  # the clock may never find it there
    if recorder == "plumb":
        record(program, 0.15, flags=("-g", *in_kernel))
    else:
        perf_record("-e", "cpu-clock", *in_kernel, "--call-graph", "dwarf", program, 0.15)
    # Under other names, the kernel's symbols cannot have come from this machine.
    with open("/proc/kallsyms") as symbols, open("work/kallsyms", "w") as renamed:
        for number, line in enumerate(symbols):
            if line.endswith(" _text\n"):
                renamed.write(line)
            elif number % 50 == 0:
                renamed.write(line.replace("\n", "_elsewhere\n"))
    report = travel("--kallsyms", "work/kallsyms")
    assert "inner_a (inlined)" in report and "_elsewhere" in report


def test_perf_reads_an_archive(work):
    samples_of_run(build("shapes.c", name="work/shapes"), True).save()
    travel()
    assert "in_handler" in run("perf", "report", "--stdio").stdout


def test_generated_code_modules_and_a_vdso_without_ids(work):
    os.makedirs("work/tmp")
    Path(f"work/tmp/perf-{PID}.map").write_text("7f0000000000 100 from_the_map\n")
    Path("work/kallsyms").write_text(
        f"{TEXT:x} T _text\n{TEXT + 64:x} T in_kernel\nffffffffc0000000 t in_module\t[mod]\n"
        "ffffffffc0100000 t bpf_prog_1\t[bpf]\n")
    build("library.c", "-shared", "-fPIC", name="work/[vdso]")
    made = BareSamples().map_kernel(TEXT).map_kernel(0xFFFFFFFFC0000000, 4096, "[mod]")
    made.map("//anon", 0x7F0000000000, 4096).map("[vdso]", 0x7F1000000000, 0x4000)
    for address in (TEXT + 65, 0xFFFFFFFFC0000001, 0xFFFFFFFFC0100001):
        made.samples(1, IN_KERNEL, address)
    for offset in range(0x1000, 0x1200, 8):
        made.samples(1, IN_USER, 0x7F1000000000 + offset)
    made.samples(1, IN_USER, 0x7F0000000001).save()
    report = travel("--symfs", "work", "--kallsyms", "work/kallsyms")
    for name in ("from_the_map", "in_kernel", "in_module", "bpf_prog_1", "[.] work"):
        assert name in report
    # The same process id in another recording is another process.
    made.samples(1, IN_USER, 0x7F0000000002).save()
    assert "from_the_map" not in plumb("report").stdout


@pytest.mark.parametrize("with_id", [True, False])
def test_a_vmlinux_and_a_jitdump(work, with_id):
    Path("work/kernel.s").write_text(
        ".text\n_text: nop\n.type all, %function\nall: .skip 64\n.size all, . - all\n")
    run("gcc", "-nostdlib", "-static", "work/kernel.s", "-Wl,--build-id,-e,0", "-o", "work/vmlinux")
    dump = shutil.copy(TESTS / "fuzz/inputs/jitdump/little", os.path.abspath("work/jit-1.dump"))
    made = BareSamples().map("[kernel.kallsyms]_text", TEXT, 4096,
                             with_id and build_id("work/vmlinux"), IN_KERNEL)
    made.map("//anon", 0x1000, 0x2000).map(dump, 0x9000, 4096)
    made.samples(1, IN_KERNEL, TEXT + 8).samples(1, IN_USER, 0x2001).save()
    report = travel("--vmlinux", "work/vmlinux")
    assert "[k] all" in report and "[.] first" in report


@needs_shared
@pytest.mark.parametrize("board, name", [("armhf", "dwarf"), ("ppc32be", "pipe")])
def test_a_board(board, name):
    folder = RECORDINGS / "boards" / board
    data = folder / f"shapes-{name}.data"
    Path("kallsyms").write_bytes(gzip.decompress((folder / "kallsyms.gz").read_bytes()))
    flags = ["--symfs", folder / "sysroot", "--kallsyms", "kallsyms", "--buildid-dir",
             folder / "buildids"]
    before = everything(data, *flags)
    plumb("archive", "-f", data, "-o", "board.tar.bz2", *flags)
    unpack("board.tar.bz2")
    assert everything(data) == before and "inner_a (inlined)" in before


def test_a_folder_with_a_binary_that_only_branches_are_in(work):
    program = Program(Path("work"))
    recording = program.recording(fields=PLAIN | BRANCH_STACK, branches=ANY_BRANCH)
    recording.sample(0x10, branches=[(program.main, program.main + 1)])
    os.mkdir("perf.data")
    recording.write("perf.data/data")
    before = plumb("report", "-b").stdout
    plumb("archive", "perf.data/")
    shutil.rmtree("work")
    unpack()
    assert plumb("report", "-b").stdout == before and "main" in before


def test_it_names_what_it_lacks():
    made = BareSamples().map_kernel(TEXT).samples(1, IN_KERNEL, TEXT)
    for number, path in enumerate(["/gone", "[vdso]", "//anon"], 1):
        made.map(path, number << 40, 4096).samples(1, IN_USER, number << 40)
    made.save()
    said = plumb("archive", status=1).stderr
    for lacking in ("/gone", "[vdso]", f"/tmp/perf-{PID}.map", "kernel's symbols"):
        assert any(lacking in line and "not in the archive" in line for line in said.split("\n"))
    assert os.listdir() == ["perf.data"]
    made.map(build("library.c", "-shared"), 0x1000, 4096).samples(1, IN_USER, 0x1000).save()
    done = plumb("archive")
    assert "1 binary, and lacks" in done.stdout and "/gone" in done.stderr


def test_no_path_leads_out_of_the_cache():
    os.makedirs("a/root/.build-id")
    made = BareSamples()
    paths = ["/../outside", "/../root/./x", "/.build-id/ab", "//y", "/ü\x1b-plain"]
    program = Path(build("library.c", "-shared", "-Wl,--build-id=0x" + "ab" * 20)).read_bytes()
    for number, path in enumerate(paths, 1):
        identity = f"{number:02}" * 20
        Path("a/root" + path).write_bytes(program.replace(b"\xab" * 20, bytes.fromhex(identity)))
        made.map(path, number << 32, 4096, build_id=identity).samples(1, IN_USER, number << 32)
        made.map(path, number << 40, 4096).samples(1, IN_USER, number << 40)
    said = plumb("archive", "--symfs", "a/root", made.save()).stderr
    assert said.count("not in the archive") == len(paths) - 1
    with tarfile.open("perf.data.tar.bz2") as archive:
        members = archive.getmembers()
    links = [member for member in members if member.issym()]
    assert len(links) == len(paths)
    for member in members:
        assert not {"", ".", ".."} & set(member.name.split("/"))
        assert member.issym() == member.name.startswith(".build-id/")
    for link in links:
        assert link.name.count("/") == 2 and link.linkname.startswith("../../")
        assert link.linkname[len("../../"):] + "/elf" in [member.name for member in members]


def test_what_it_cannot_write():
    samples_of_run(build("library.c", "-shared"), True).save()
    assert "recording itself" in plumb("archive", "-o", "./perf.data", status=1).stderr
    assert "absent/x" in plumb("archive", "-o", "absent/x", status=1).stderr
    assert "one recording" in plumb("archive", "perf.data", "perf.data", status=129).stderr
    Path("perf.data.tar.bz2").write_text("earlier")
    limited = 'trap "" XFSZ; ulimit -f 1; exec "$0" archive'
    assert "too large" in run("sh", "-c", limited, PLUMB, status=1).stderr
    assert sorted(os.listdir()) == ["library", "perf.data", "perf.data.tar.bz2"]
    assert Path("perf.data.tar.bz2").read_text() == "earlier"
