"""What the benchmarks share: repeated timing, whole commands and a table to print."""

import json
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
SCENARIOS = ROOT / "scenarios"
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
DIAGSIM = Path(sys.executable).with_name("diagsim")


def once(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def seconds(job, repeats=3):
    """The least wall time of a few calls, after one that warms the caches."""
    return side_by_side(job, repeats=repeats)[0]


def process(*command):
    """The wall time in seconds and the peak memory in MB of a whole process."""
    # A child starts with its parent's peak memory, so a small process stands between.
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)], check=True, stdout=subprocess.PIPE
    )
    return tuple(map(float, done.stdout.split()))


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def side_by_side(*jobs, repeats=5):
    """Each job's least time. They take turns, so that all meet the same load on the machine."""
    rounds = [[once(job) for job in jobs] for _ in range(repeats + 1)]
    return [min(times) for times in zip(*rounds[1:], strict=True)]


def write_scenario(path, **keys):
    """JSON is YAML."""
    path.write_text(json.dumps(keys))
    return path
