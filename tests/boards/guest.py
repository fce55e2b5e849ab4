"""Boots a real kernel in QEMU, runs a script there, and brings back the files that it wrote."""

import re
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

from harness import PLUMB, build, build_go, run

BUILD = Path(PLUMB).parent
TRIPLETS = {
    "armhf": "arm-linux-gnueabihf", "arm64": "aarch64-linux-gnu", "powerpc": "powerpc-linux-gnu",
}

HOST = "x86_64"  # its programs and its plumb are built here, and have this machine's libraries

# `arch` names the kernel's folder, and `uname` what that calls itself.
Machine = namedtuple("Machine", "arch uname qemu kernel_flags megabytes", defaults=[1024])

CORTEX_A9 = Machine(
    "armhf", "armv7l",
    "qemu-system-arm -M vexpress-a9 -dtb vexpress-v2p-ca9.dtb -device virtio-blk-device,drive=out "
    "-audiodev none,id=silent -global pl041.audiodev=silent",
    "console=ttyAMA0",
)
CORTEX_A57 = Machine(
    "arm64", "aarch64",
    "qemu-system-aarch64 -M virt -cpu cortex-a57 -device virtio-blk-device,drive=out",
    "console=ttyAMA0",
)
# QEMU's own way of signing pointers is much faster than the architecture's.
WITH_POINTER_AUTHENTICATION = CORTEX_A57._replace(
    qemu=CORTEX_A57.qemu.replace("cortex-a57", "max,pauth-impdef=on,sve=off,sme=off")
)
WITH_SVE = CORTEX_A57._replace(
    qemu=CORTEX_A57.qemu.replace("cortex-a57", "max,pauth=off,sve512=on,sme=off")
)
# QEMU lacks this CPU's counters, and the kernel's driver for them would crash.
E500MC = Machine(
    "powerpc", "ppc",
    "qemu-system-ppc -M ppce500 -cpu e500mc -device virtio-blk-pci,drive=out",
    "console=ttyS0 initcall_blacklist=init_e500_pmu",
)


def pc(suite):
    """With Debian's kernel of that suite."""
    return Machine(f"x86-{suite}", HOST,
                   "qemu-system-x86_64 -cpu Nehalem -device virtio-blk-pci,drive=out",
                   "console=ttyS0")


def add_libraries_of(root, program):
    for library in re.findall(r"/\S+", run("ldd", program).stdout):
        copy = root / library.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, copy)


def make_root(root, machine, plumb_arch):
    """All that the guest has but programs to profile. A board has no libraries."""
    parts = BUILD / "guests" / machine.arch
    for name in ("bin", "dev", "out", "proc", "sys"):
        (root / name).mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("init"), root)
    shutil.copy(parts / "busybox", root / "bin")
    shutil.copy(PLUMB if plumb_arch == HOST else BUILD / plumb_arch / "plumb", root / "bin")
    if plumb_arch == HOST:
        add_libraries_of(root, PLUMB)
    for module in parts.glob("*.ko"):
        shutil.copy(module, root)


def add_libc(root, arch):
    source, lib = Path("/usr", TRIPLETS[arch], "lib"), root / "lib"
    (lib / TRIPLETS[arch]).mkdir(parents=True, exist_ok=True)
    for name in ("libc.so.6", "libgcc_s.so.1"):
        shutil.copy(source / name, lib / TRIPLETS[arch])
    for loader in source.glob("ld*.so.*"):
        shutil.copy(loader, lib)


def add_program(root, name, source, arch, cflags):
    if source.endswith(".go"):
        build_go("-ldflags=-s -w", name=root / name, GOARCH="amd64" if arch == HOST else arch)
    elif arch == HOST:
        add_libraries_of(root, build(source, *cflags.split(), name=root / name))
    else:
        add_libc(root, arch)
        build(source, *cflags.split(), cc=f"{TRIPLETS[arch]}-gcc", name=root / name)


def boot(folder, machine, script):
    """Runs `script` with folder/root as the root. Its files end up in folder/out."""
    root, out, initrd, disk = (folder / name for name in ("root", "out", "initrd", "disk"))
    (root / "job").write_text(script)
    with initrd.open("wb") as archive:
        names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        run("cpio", "-o", "-H", "newc", "-R", "0:0", input=names, stdout=archive, cwd=root)
    with disk.open("wb") as image:
        image.truncate(512 << 20)
    with (folder / "console").open("wb") as console:
        subprocess.run(
            [*machine.qemu.split(), *"-nographic -monitor none -nic none -no-reboot".split(),
             *"-accel tcg -smp 2 -kernel kernel".split(), "-initrd", initrd,
             "-m", str(machine.megabytes),
             "-append", f"{machine.kernel_flags} panic=-1 quiet",
             "-drive", f"if=none,id=out,format=raw,file={disk}"],
            cwd=BUILD / "guests" / machine.arch, stdin=subprocess.DEVNULL, stdout=console,
            stderr=subprocess.STDOUT, timeout=1200, check=True,
        )
    out.mkdir()
    run("tar", "-xf", disk, "-C", out)
    initrd.unlink()
    disk.unlink()
    assert (out / "kallsyms").exists(), (folder / "console").read_text(errors="replace")
