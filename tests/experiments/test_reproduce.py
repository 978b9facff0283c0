"""Every experiment, on synthetic figures and with a tiny budget."""

import csv
import io
import shutil
import socket
import subprocess
import sys

import pytest
from helpers import TINY_TRAINING
from test_ready_made import evreid
from test_sources import ilids

from eventreid_data.evaluation.protocols import evaluate
from eventreid_data.experiments.catalogue import EXPERIMENTS
from eventreid_data.training.trainer import Trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*equally far")
TINY = (*TINY_TRAINING, "--splits", 1, "--height", 64, "--width", 64, "--no-pretrained")
BRIEF = (*TINY, "--epochs", 1, "--epoch-steps", 1)
SMALL_CMTC = ("--backbone", "resnet18", "--perceptual-weight", 0)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """One folder for all, so that experiments share their runs."""
    yield (path := tmp_path_factory.mktemp("results"))
    shutil.rmtree(path)  # a gigabyte of weights


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_runs_to_its_table(cli, store, results, name):
    experiment, flags = EXPERIMENTS[name], (*TINY, "--epochs", 0)
    flags += SMALL_CMTC * any(row.label == "CMTC" or "AGW" in row.label for row in experiment.rows)
    said = cli("reproduce", name, "--store", store, "-o", results, *flags, "--format", "csv")
    header, *rows = csv.reader(io.StringIO(said))
    ours = len(experiment.metrics)
    assert [each.endswith("paper's") for each in header[1:]].count(False) == ours
    for cells, row in zip(rows, experiment.rows, strict=True):
        measured = [float(cell) for cell in cells[1 : 1 + ours] if cell]
        assert len(measured) == (0 if row.paper_only else ours)
        assert all(0 <= each <= 100 for each in measured)
        papers = [figure for part in row.paper.values() for figure in part]
        assert [cells[0], *map(float, filter(None, cells[1 + ours :]))] == [row.label, *papers]
    assert "epochs=0" in (results / f"{name}.md").read_text("utf-8")
    assert (results / f"{name}.tex").read_text("utf-8").startswith(r"\begin{tabular}")


def test_a_table_holds_its_runs_scores_and_redoes_nothing(cli, store, tmp_path, monkeypatch):
    store = shutil.copytree(store, tmp_path / "=1+1")
    command = ("reproduce", "s3ce-table3", "--store", store, "-o", tmp_path / "out", *BRIEF)
    assert "first 1" in cli(*command, "--dry-run")
    assert not (tmp_path / "out").exists()
    table = cli(*command, "--format", "csv")
    (run,) = (tmp_path / "out/runs").glob("s3ce-*/split-0")
    assert table.startswith(',"\'=1+1 mAP, ours",')
    assert f'"S³CE-Net, E",{100 * evaluate(run).score.map:.1f},90.1,70.4' in table
    monkeypatch.delattr(Trainer, "epoch")
    assert cli(*command, "--format", "csv") == table


def test_dataset_folders_are_converted_as_needed(cli, tmp_path):
    ilids(tmp_path / "data")
    data = f"ilids={tmp_path / 'data'}"
    said = cli("reproduce", "s3ce-table3", "--data", data, "-o", tmp_path / "out", *BRIEF)
    assert "ilids-blurred mAP, ours" in said
    assert "length_px 9" in cli("info", tmp_path / "out/stores/ilids-blurred")
    assert "pass --data" in cli("reproduce", "s3ce-table2", "-o", tmp_path / "out", fails=True)


def test_a_setting_that_no_model_of_the_table_has_is_refused(cli):
    assert "--backbone" in cli("reproduce", "s3ce-table5", "--backbone", "resnet18", fails=True)
    assert "itself varies --ssam" in cli("reproduce", "s3ce-table5", "--ssam", "off", fails=True)


def test_two_ranks_convert_once_and_make_evreids_table(tmp_path):
    evreid(tmp_path / "data")
    (tmp_path / "go.py").write_text("from eventreid_cli.main import main; main()")
    ranks = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-addr", "127.0.0.1"]
    ranks += ["--master-port", free_port(), tmp_path / "go.py"]
    command = [
        "reproduce",
        "evreid",
        "--data",
        f"evreid={tmp_path / 'data'}",
        "-o",
        tmp_path / "out",
    ]
    line = [sys.executable, *map(str, (*ranks, *command, *BRIEF, "--precision", "bf16"))]
    done = subprocess.run(line, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == (tmp_path / "out/evreid.md").read_text("utf-8").strip()
    assert "one clip of 8 spread frames" in done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
