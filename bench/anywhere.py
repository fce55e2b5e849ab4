"""The costs of recording with ptrace, of the flight recorder and of the agent."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path
from statistics import median

from measure import COMPILE, INTERPRET, WORKLOADS, start_timing_bpf

ROUNDS = 9
AGENT_SECONDS = 60
SHORT_PROCESSES = 20_000


def build(name: str) -> str:
    subprocess.check_call(["gcc", "-O2", "-g", "-pthread", str(WORKLOADS / f"{name}.c"),
                           "-o", name])
    return f"./{name}"


def measure_ptrace(plumb: str) -> None:
    """The time that the program is kept from running, which its own clock shows."""
    print("Recording with --ptrace: the share of its time that a busy thread loses")
    program = build("timed")
    for depth in (10, 1024):
        command = [program, "spin", str(depth)]
        shares = [[float(subprocess.check_output(words)) for _ in range(ROUNDS)]
                  for words in (command, [plumb, "record", "-q", "--ptrace", "--", *command])]
        print(f"  under {depth} frames: {median(shares[1]):.1%}, and alone {median(shares[0]):.1%}")


def measure_flight_recorder(plumb: str) -> None:
    subprocess.check_call([plumb, "record", "-q", "-g", "--overwrite=256K", "--", *COMPILE])
    header = subprocess.check_output([plumb, "report", "--header-only"], text=True)
    seconds = float(re.findall(r"sample duration : +([\d.]+) ms", header)[0]) / 1000
    print(f"The flight recorder: 1 MiB holds {4 * seconds:.0f} s of a C++ compile, at 4,000 Hz")


def usage_of(pid: int) -> tuple[float, float]:
    """CPU seconds, with those of its BPF programs, and resident megabytes."""
    programs = {}
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        try:
            found = re.search(r"prog_id:\t(\d+)\nrun_time_ns:\t(\d+)", path.read_text())
        except OSError:
            continue
        if found:
            programs[found[1]] = int(found[2]) / 1e9
    resident = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return time.clock_gettime(~pid << 3 | 2) + sum(programs.values()), int(resident) / 1024


def watch_agent(plumb: str, title: str, script: str) -> None:
    """The script runs once on each CPU."""
    cpus = len(os.sched_getaffinity(0))
    timing = start_timing_bpf()
    agent = subprocess.Popen([plumb, "agent"], stderr=subprocess.PIPE, text=True)
    assert agent.stderr and agent.stderr.readline()
    jobs = [subprocess.Popen(["sh", "-c", script], stdout=subprocess.DEVNULL) for _ in range(cpus)]
    readings = []
    while any(job.poll() is None for job in jobs):
        readings.append((time.monotonic(), *usage_of(agent.pid)))
        time.sleep(0.5)
    agent.send_signal(signal.SIGTERM)
    said = agent.communicate()[1]
    os.close(timing)
    print(f"  {title}, for {readings[-1][0] - readings[0][0]:.0f} s")
    for third in range(3):
        part = readings[third * len(readings) // 3:(third + 1) * len(readings) // 3]
        share = (part[-1][1] - part[0][1]) / (part[-1][0] - part[0][0]) / cpus
        print(f"    third {third + 1}: {share:.2%} of the CPUs,"
              f" at most {max(each[2] for each in part):.0f} MB")
    print("    " + said.strip().replace("\n", "\n    "))


def run(plumb: str) -> None:
    measure_ptrace(plumb)
    measure_flight_recorder(plumb)
    if os.geteuid() != 0:
        print("The agent: skipped, as it needs root")
        return
    print("The agent, at 99 Hz")
    loop = f"while :; do {shlex.join(COMPILE)}; {shlex.join(INTERPRET)}; done"
    watch_agent(plumb, "C++ compiles and Python", f"timeout {AGENT_SECONDS} sh -c \"{loop}\"")
    flood = f"{build('distinct')} {SHORT_PROCESSES // len(os.sched_getaffinity(0))}"
    watch_agent(plumb, f"{SHORT_PROCESSES} short processes of distinct binaries", f"{flood} keep")
    for path in Path().glob("p[0-9]*-*"):
        path.unlink()
    watch_agent(plumb, "the same, each deleted as it ends", flood)
