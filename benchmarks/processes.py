"""Run the product and the baseline as a user would, and measure them."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    peak_gb: float


@dataclass(frozen=True)
class Baseline:
    indexing_seconds: float
    quality: dict[str, tuple[float, float]]  # by task: AUC-PR on all patients, and on the unanchored
    seconds: dict[str, float]  # by task


def measure(*arguments: object, home: Path | None = None) -> Measured:
    """Run Python with these arguments. The peak is that of the one process, as Linux reports it."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "ANCHORLAB_HOME": str(home or ""), "ANCHORLAB_DATABASE_URL": ""}
    began, before = time.perf_counter(), os.times()
    command = [sys.executable, "-B", *map(str, arguments)]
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


def memory_gb(pid: int, field: str = "VmRSS") -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0.0


def task_lines(output: str) -> dict[str, list[float]]:
    """The figures on each line that begins with a task's name, as both shared tools print them."""
    lines = re.findall(r"^(\w+) +(\d\.\d{3} \d\.\d{3}(?: +[\d.]+)?)", output, re.MULTILINE)
    return {task: [float(figure) for figure in figures.split()] for task, figures in lines if task != "mean"}


@cache
def baseline(shared: Path, name: str) -> Baseline:
    output = measure(shared / "tools" / "baseline.py", shared / "data" / name).output
    tasks = task_lines(output)
    return Baseline(
        float(re.findall(r"indexing took ([\d.]+)", output)[0]),
        {task: (figures[0], figures[1]) for task, figures in tasks.items()},
        {task: figures[2] for task, figures in tasks.items()},
    )
