import os
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import TINY_TRAINING, save_people
from hypothesis import settings

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # the test processes already fill the cores

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture(scope="session")
def cli():
    """Run `eventreid` through its entry point. `fails=True` expects one line of error instead."""
    (entry_point,) = entry_points(group="console_scripts", name="eventreid")

    def run(*arguments, fails=False):
        result = CliRunner().invoke(
            entry_point.load(), list(map(str, arguments)), catch_exceptions=False
        )
        if not fails:
            assert result.exit_code == 0, result.output
            return result.stdout
        assert result.exit_code != 0, result.output
        assert result.stderr.splitlines()[-1].startswith("Error: ")
        return result.stderr.splitlines()[-1]

    return run


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    """Eight synthetic people in two cameras, seven images each."""
    return save_people(tmp_path_factory.mktemp("data") / "pictures", range(1, 9), length=7)


@pytest.fixture(scope="session")
def store(cli, pictures, tmp_path_factory):
    path = tmp_path_factory.mktemp("stores") / "store"
    size = ("--height", 64, "--width", 64)
    cli("convert", "folder", pictures, "-o", path, *size, "--keep-events", "--keep-rgb")
    return path


@pytest.fixture(scope="session")
def run(cli, store, tmp_path_factory):
    """S³CE-Net, trained for a few steps."""
    path = tmp_path_factory.mktemp("runs") / "run"
    cli("train", store, "-o", path, *TINY_TRAINING, "--epochs", 10)
    return path
