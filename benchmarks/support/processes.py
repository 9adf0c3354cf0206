"""Run the product as a user would, and measure it."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    peak_gb: float


def measure(*arguments: object, home: Path | None = None, **variables: str) -> Measured:
    """Run Python with these arguments. The peak is that of the one process, as Linux reports it."""
    environment = os.environ | {"ANCHORLAB_HOME": str(home or ""), "ANCHORLAB_DATABASE_URL": ""} | variables
    began, before = time.perf_counter(), os.times()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        assert child.stdout
        output, peak = "", 0.0
        # ru_maxrss would start from this process's own size, which the child shares until it runs its program.
        os.set_blocking(child.stdout.fileno(), False)
        while child.poll() is None:
            peak = max(peak, memory_gb(child.pid, "VmHWM"))
            output += (child.stdout.buffer.read() or b"").decode(errors="replace")
            time.sleep(0.02)
        output += (child.stdout.buffer.read() or b"").decode(errors="replace")
    if child.returncode:
        raise RuntimeError(f"{command} failed:\n{output}")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Measured(output, time.perf_counter() - began, cpu, peak)


def seconds_of(action: Callable[[], object]) -> float:
    """How long it takes, by the clock."""
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def memory_gb(pid: int, field: str = "VmRSS") -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0.0
