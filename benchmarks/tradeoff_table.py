"""Time `marginbook tradeoff` on a large CSV file against pandas merely reading it.

Run: python benchmarks/tradeoff_table.py [--rows N] [--repeats K]

Both are timed on the clock as fresh processes, imports included, since both use several cores.
pandas' call to ``read_csv`` is also timed alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS = 20

# In a process of its own, since a child's peak memory starts from its parent's.
WRITE = f"""
import sys, numpy as np
path, rows, classes = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "two classes"
rng = np.random.default_rng(0)
mix, theta = rng.standard_normal(({COLUMNS}, {COLUMNS})), rng.standard_normal({COLUMNS})
with open(path, "w", encoding="utf-8") as stream:
    print(*(f"x{{j}}" for j in range({COLUMNS})), "y", sep=",", file=stream)
    for start in range(0, rows, 50_000):
        X = rng.standard_normal((min(50_000, rows - start), {COLUMNS})) @ mix
        y = X @ theta + 5 * rng.standard_normal(len(X))
        formats = ["%.6f"] * {COLUMNS} + ["%d" if classes else "%.6f"]
        np.savetxt(stream, np.column_stack([X, y > 0 if classes else y]), formats, ",")
"""
READ = """
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1])
print(time.perf_counter() - start)
"""


def run(*arguments: str) -> tuple[str, float, float]:
    """Return what a Python process prints, its seconds, and its peak memory in megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read().decode("utf-8")
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: python {' '.join(arguments)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return output, time.perf_counter() - start, usage.ru_maxrss * unit / 1e6


def measure(path: Path, rows: int, target: str, repeats: int) -> str:
    """Return one row of the table, from the best of `repeats` alternating runs."""
    run("-c", WRITE, str(path), str(rows), target)
    command = ["-m", "marginbook", "tradeoff", str(path), "--target", "y", "--eps", "0.1", "--json"]
    calls, reading, ours, memory = [], [], [], []
    for _ in range(repeats):
        output, seconds, _ = run("-c", READ, str(path))
        calls.append(float(output))
        reading.append(seconds)
        output, seconds, peak = run(*command)
        if json.loads(output)["rows"] != rows:
            sys.exit("tradeoff did not use every row.")
        ours.append(seconds)
        memory.append(peak)
    return (
        f"| {target} | {rows:,} | {min(reading):.2f} s | {min(calls):.2f} s | {min(ours):.2f} s "
        f"| {min(ours) / min(reading):.1f} | {max(memory):.0f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the largest table")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("| Target | Rows | pandas | Its call alone | `tradeoff` | Ratio | Peak memory |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        for target, tenths in (("number", (1, 3, 10)), ("two classes", (1, 10))):
            for share in tenths:
                rows = options.rows * share // 10
                print(measure(Path(folder, "table.csv"), rows, target, options.repeats), flush=True)


if __name__ == "__main__":
    main()
