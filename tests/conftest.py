from importlib.metadata import entry_points
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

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
