"""Fuse 100,000 cases of five sources from a file: `python -m tests.benchmarks.cases`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from evidframe.diagnosis import diagnose_cases
from evidframe.io import read_sources

CASES, SOURCES = 100_000, 5
SETS = ["leak", "clog", "wear", "theta"]


def write(path, is_long):
    masses = np.random.default_rng(0).dirichlet([1] * len(SETS), size=CASES * SOURCES)
    with path.open("w") as stream:
        stream.write(f"case,source,{'set,mass' if is_long else ','.join(SETS)}\n")
        for at, row in enumerate(masses):
            names, cells = f"pump {at // SOURCES},s{at % SOURCES}", [f"{mass:.8f}" for mass in row]
            lines = map(",".join, zip(SETS, cells, strict=True)) if is_long else [",".join(cells)]
            stream.writelines(f"{names},{line}\n" for line in lines)


def run_command(path, *options):
    command = [sys.executable, "-m", "evidframe", "fuse", path, *options]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    shown = " ".join(getattr(option, "name", option) for option in options)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{path.name} {shown}: {seconds:.1f} s of CPU, {megabytes:.0f} MB")


def time_stages(path):
    start = time.process_time()
    table = read_sources(path)
    read = time.process_time()
    decisions = diagnose_cases(table).decisions
    fused = time.process_time() - read
    print(f"{path.name}: {read - start:.1f} s to read, {fused:.1f} s for {len(decisions):,} cases")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wide, long = folder / "wide.csv", folder / "long.csv"
        write(wide, is_long=False)
        write(long, is_long=True)
        for options in [], ["-o", folder / "out.csv"], ["-o", folder / "out.xlsx"], ["--json"]:
            run_command(wide, *options)
        run_command(long, "-o", folder / "out.csv")
        time_stages(wide)
