"""Time `marginbook grade` on a Canvas zip of solved notebooks, and nbgrader's autograder beside it.

    python benchmarks/grading.py [--students 100] [--peer-students 5]

nbgrader runs the same solutions with their self-checks. It has no counterpart to the hidden
checks, the sandbox or the feedback pages here, so it does less for each notebook.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil

NAME = "linear-tradeoff"
AUTOMATIC_POINTS = "28"


def run(module: str, *arguments: object, folder: Path) -> tuple[float, float]:
    """Return a command's time on the clock, and the processor time of all its processes."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # for alembic
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-m", module, *map(str, arguments)]
    started, used = time.perf_counter(), {}
    with (folder / "log.txt").open("wb") as log:
        child = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        # A sandbox's time never reaches its parent's account, so each process is sampled.
        while child.poll() is None:
            try:
                for process in (child, *child.children(recursive=True)):
                    used[process.pid, process.create_time()] = sum(process.cpu_times()[:2])
            except psutil.Error:
                continue
            time.sleep(0.1)
    if child.returncode:
        sys.stderr.write((folder / "log.txt").read_text(encoding="utf-8"))
        raise subprocess.CalledProcessError(child.returncode, command)
    return time.perf_counter() - started, sum(used.values())


def solution(folder: Path, student: str) -> Path:
    return folder / "course" / "solutions" / NAME / student / f"{NAME}.ipynb"


def time_ours(folder: Path, students: list[str]) -> list[tuple[str, int, float, float]]:
    roster = "id,name\n" + "".join(f"{student},Student {student}\n" for student in students)
    (folder / "roster.csv").write_text(roster, encoding="utf-8")
    course = "--course", "course"
    assigning = run("marginbook", "assign", NAME, "--roster", "roster.csv", *course, folder=folder)
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, student in enumerate(students, start=5000):
            name = f"{student}student_{number}_9{number}_{NAME}.ipynb"
            archive.write(solution(folder, student), name)
    command = "grade", NAME, "download.zip", *course, "--jobs", 2, "--sandbox", "require"
    grading, regrading = (run("marginbook", *command, folder=folder) for _ in range(2))
    with (folder / "course" / "grades" / f"{NAME}.csv").open(encoding="utf-8") as stream:
        outcomes = [(row["status"], row["score"]) for row in csv.DictReader(stream)]
    if outcomes != [("graded", AUTOMATIC_POINTS)] * len(students):
        raise SystemExit(f"some solutions lost points: {set(outcomes)}")
    return [
        ("`marginbook assign`", len(students), *assigning),
        ("`marginbook grade --jobs 2`", len(students), *grading),
        ("the same again, nothing changed", len(students), *regrading),
    ]


def time_nbgrader(folder: Path, students: list[str]) -> tuple[str, int, float, float]:
    """nbgrader has no variants, so every student hands in the first one."""
    peer, content = folder / "peer", solution(folder, students[0]).read_bytes()
    for place in ("source", *(f"submitted/{student}" for student in students)):
        (peer / place / NAME).mkdir(parents=True)
        (peer / place / NAME / f"{NAME}.ipynb").write_bytes(content)
    run("nbgrader", "generate_assignment", NAME, folder=peer)
    return "`nbgrader autograde`", len(students), *run("nbgrader", "autograde", NAME, folder=peer)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the grading of linear-tradeoff.")
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--peer-students", type=int, default=5)
    options = parser.parse_args()
    students = [f"{number:04}" for number in range(options.students)]
    with tempfile.TemporaryDirectory() as scratch:
        rows = time_ours(Path(scratch), students)
        if options.peer_students:
            rows.append(time_nbgrader(Path(scratch), students[: options.peer_students]))
    print("| Command | Notebooks | Clock (s) | Processor (s) | Processor, each (s) |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for command, count, clock, processor in rows:
        print(f"| {command} | {count} | {clock:.0f} | {processor:.0f} | {processor / count:.2f} |")


if __name__ == "__main__":
    main()
