"""Folders that a release wrote still open. The samples are never edited; a new format adds one."""

import shutil
from pathlib import Path

import pytest

SAMPLES = sorted(Path(__file__).with_name("stored").iterdir())
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


@each_sample
def test_a_stored_run_repeats(shared_project, sample):
    assert "The numbers agree" in shared_project.run("run", "--from", sample / "eps=inf")


@each_sample
def test_a_stored_sweep_resumes_with_nothing_lost(shared_project, sample):
    out = shutil.copytree(sample, shared_project.cwd / sample.name)
    (out / "summary.csv").unlink()
    output = shared_project.run("sweep", "toy", "-g", "eps=0.5,inf", "-p", "seed=3", "--out", out)
    assert "Running 0 of 2" in output
    before, after = ((each / "summary.csv").read_text("utf-8") for each in (sample, out))
    assert after == before
