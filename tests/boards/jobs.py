"""What is recorded on each board, and the true stacks."""

from collections import namedtuple

import guest
from harness import AWKWARD, GO_STACKS, SHAPES, SHAPES_WITHOUT_INLINES, descent

# `whole` stacks must be true to the root. `true_so_far` ones may also be marked as cut.
Job = namedtuple(
    "Job", "arch source arguments whole true_so_far cflags flags environment",
    defaults=("", "-g", ""),
)
Board = namedtuple("Board", "machine plumb_arch jobs")

BIG_FRAME = ["in_big_frame big_frame main"]  # more than the kernel copies
FRAME_POINTERS = {
    "armhf": "-marm -mapcs-frame -fno-omit-frame-pointer",
    "arm64": "-fno-omit-frame-pointer",
    "powerpc": "",  # every frame starts with a link to the next
}
TO_A_PIPE = "-g -o -"


def shapes(arch, cflags="", flags="-g", bpf=False):
    truths = SHAPES_WITHOUT_INLINES if "-g0" in cflags else SHAPES
    if bpf:
        return Job(arch, "shapes.c", "2", truths + BIG_FRAME, [], cflags, flags)
    return Job(arch, "shapes.c", "2", truths, BIG_FRAME, cflags, flags)


def deep(arch, depth, cflags="", flags="-g"):
    return Job(arch, "deep.c", f"{depth} 1.5", descent(depth), [], cflags, flags)


def system_calls(arch, **settings):
    return Job(arch, "system_calls.c", "", [], [], **settings)


def awkward(arch):
    """These need BPF, and are judged by the kind that their arguments start with."""
    kinds = [kind for kind in AWKWARD if arch == guest.HOST or "switch_by" not in AWKWARD[kind]]
    in_c = {f"awkward-{kind}": Job(arch, "awkward.c", f"{kind} 30", [], [], "-g0")
            for kind in kinds}
    in_go = {f"go-{kind}": Job(arch, "goroutines.go", f"{kind} {500 if kind == 'fault' else 100}",
                               [], [], flags="-g -F 999") for kind in GO_STACKS}
    return in_c | in_go


def on_a_pc(suite, bpf=True):
    jobs = {"shapes": shapes(guest.HOST, bpf=bpf), "deep": deep(guest.HOST, 300),
            "system": system_calls(guest.HOST)}
    if bpf:
        jobs |= awkward(guest.HOST) | {"bpf-deep": deep(guest.HOST, 4000, flags="-g -F 49")}
    return Board(guest.pc(suite), guest.HOST, jobs)


def on_every_board(arch, bpf=False):
    return {
        "shapes": shapes(arch, bpf=bpf),
        "static": shapes(arch, "-static", bpf=bpf),
        "no-unwind": shapes(arch, flags="-g --no-unwind"),
        "deep": deep(arch, 300),
        "too-deep": Job(arch, "deep.c", "2000 1.5", [], descent(2000),
                        flags="--call-graph dwarf,65528"),
        "fp": deep(arch, 50, FRAME_POINTERS[arch], "--call-graph fp"),
        "fp-shapes": Job(arch, "shapes.c", "2", [], SHAPES + BIG_FRAME, FRAME_POINTERS[arch],
                         "--call-graph fp"),
        "zstd": deep(arch, 100, flags="-g -z --no-unwind"),
        "pipe": deep(arch, 100, flags=TO_A_PIPE),
        "system": system_calls(arch),
        "system-no-unwind": system_calls(arch, flags="-g --no-unwind"),
        "lazy-binder": system_calls(arch, flags="-g --no-unwind", environment="LD_BIND_NOT=1"),
    }


ARM_TABLES = {
    f"{code}-{table}": shapes("armhf", f"-m{code} {cflags}")
    for code in ("thumb", "arm")
    for table, cflags in (("exidx", "-g0 -funwind-tables"), ("debug-frame", "-fno-unwind-tables"))
}
SIGNED = "-mbranch-protection=standard"

BOARDS = {
    "armhf": Board(guest.CORTEX_A9, "armhf", on_every_board("armhf") | ARM_TABLES),
    "armhf-small": Board(guest.CORTEX_A9._replace(megabytes=64), "armhf", {
        # Small rings lose the start, so it runs longer. Its files must fit in the memory too.
        "deep": deep("armhf", 100, flags="-g -F 79")._replace(arguments="100 4"),
    }),
    "arm64": Board(guest.CORTEX_A57, "arm64", on_every_board("arm64", bpf=True) | {
        "bpf-deep": deep("arm64", 4000, flags="-g -F 49"),
        "cycles": shapes("arm64", flags="-g -e cycles", bpf=True),
        "32-bit": shapes("armhf", bpf=True),
        "32-bit-no-unwind": shapes("armhf", flags="-g --no-unwind"),
    }),
    "arm64-signed": Board(guest.WITH_POINTER_AUTHENTICATION, "arm64", {
        "shapes": shapes("arm64", SIGNED, bpf=True),
        "no-unwind": shapes("arm64", SIGNED, "-g --no-unwind"),
        "fp": deep("arm64", 50, f"{SIGNED} -fno-omit-frame-pointer", "--call-graph fp"),
    }),
    "arm64-awkward": Board(guest.CORTEX_A57, "arm64", awkward("arm64")),
    "arm64-sve": Board(guest.WITH_SVE, "arm64", {
        name: Job("arm64", "sve_frame.c", "", ["spin under_vectors main"], [],
                  "-march=armv8.2-a+sve", flags)
        for name, flags in {"bpf": "-g", "counter": "-g --no-unwind -e cycles"}.items()
    }),
    "armhf-on-arm64": Board(guest.CORTEX_A57, "armhf", {
        "shapes": shapes("armhf"),
        "64-bit": shapes("arm64"),
        "system": system_calls("armhf"),
    }),
    "powerpc": Board(guest.E500MC, "powerpc", on_every_board("powerpc") | {
        # Each sample takes 64 KiB of the ring, so this goes past where its positions wrap.
        "4-gib": Job("powerpc", "deep.c", "1 70", descent(1), [], flags="-g -F 4000"),
    }),
    "x86-bullseye": on_a_pc("bullseye", bpf=False),  # Linux 5.10
    "x86-bookworm": on_a_pc("bookworm"),  # 6.1
    "x86-trixie": on_a_pc("trixie"),  # 6.12
    "x86-backports": on_a_pc("trixie-backports"),
}
