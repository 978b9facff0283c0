from types import SimpleNamespace

import pytest

from eventreid_data.demo.scenes import record_scenes


@pytest.fixture(scope="session")
def scenes(cli, tmp_path_factory):
    """The guide's recordings, their tracks without and with names, and a run trained on half."""
    folder = tmp_path_factory.mktemp("scenes")
    lab, store, named, run = (folder / name for name in ("lab", "tracks", "people", "run"))
    record_scenes(lab)
    cli("crop", lab / "manifest.csv", "-o", store, "--workers", 1)
    cli("relabel", store, lab / "names.csv", "-o", named)
    cli("train", named, "-o", run, "--model", "spike-lite", "--epochs", 1)
    return SimpleNamespace(lab=lab, store=store, named=named, run=run)
