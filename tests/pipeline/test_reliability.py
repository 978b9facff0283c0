"""Kills, full disks, damage and rivals: each ends in a message, and loses nothing finished."""

import errno
import os
import resource
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import cv2
import numpy as np
import psutil
import pytest
from helpers import EVENTREID, contents, flip_byte, noise, save_images, save_people
from hypothesis import given
from hypothesis import strategies as st
from numba.core import caching

from eventreid_data import InputError, open_store
from eventreid_data._support.compiled import kernel
from eventreid_data._support.files import sole_writer
from eventreid_data.pipeline.executors import run_with_progress
from eventreid_data.pipeline.settings import WorkOptions
from eventreid_data.store.chunks import Appender
from eventreid_data.store.writer import new_hdf5

SLOW = ("--upsample", 64, "--workers", 2)


@pytest.fixture
def copy(store, tmp_path):
    return shutil.copytree(store, tmp_path / "store")


@pytest.fixture
def again(cli, pictures, copy):
    """The command that made the store."""
    flags = ("--height", 64, "--width", 64, "--keep-events", "--keep-rgb")
    return lambda **how: cli("convert", "folder", pictures, "-o", copy, *flags, **how)


def finished(store):
    shards = (each.with_suffix(".h5") for each in store.glob("shards/[0-9]*.json"))
    return {each.name: each.stat().st_mtime_ns for each in shards}


@contextmanager
def under_way(store, *arguments):
    """A command that has finished one shard of its store."""
    command = [*EVENTREID, *map(str, arguments), "-o", store]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while not finished(store):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "kill a worker"])
def test_a_stopped_conversion_leaves_nobody_behind_and_resumes(cli, pictures, tmp_path, how):
    command, store = ("convert", "folder", pictures, *SLOW), tmp_path / "store"
    with under_way(store, *command) as process:
        workers = process.children()
        if how == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            (process if how == "kill" else workers[0]).kill()
        said = process.communicate(timeout=20)[1]  # which waits for all that hold the pipe
    assert len(workers) == 2
    assert "Traceback" not in said
    assert how != "kill a worker" or "a worker was killed" in said

    before = finished(store)
    assert "unfinished" in cli("train", store, "-o", tmp_path / "run", fails=True)
    assert "UNFINISHED" in cli("info", store)
    cli(*command, "-o", store)
    cli(*command, "-o", tmp_path / "undisturbed")
    assert contents(store) == contents(tmp_path / "undisturbed")
    assert before.items() < finished(store).items()
    assert not list(store.rglob(".partial-*"))


@pytest.mark.parametrize("name", ["00003.h5", "00003.json"])
@pytest.mark.parametrize("damage", [flip_byte, os.remove, lambda path: os.truncate(path, 100)])
def test_a_damaged_shard_is_named_and_rebuilt_alone(cli, store, copy, again, name, damage):
    before = finished(copy)
    damage(copy / "shards" / name)
    assert "00003." in cli("verify", copy, fails=True)
    again()
    assert [shard for shard, time in finished(copy).items() if time != before[shard]] == [
        "00003.h5"
    ]
    assert contents(copy) == contents(store)


def test_a_flipped_byte_anywhere_in_a_shard_never_reads_as_other_data(store, copy):
    shard, expected = copy / "shards/00000.h5", contents(store)
    refusals = []
    for place in np.random.default_rng(0).integers(0, shard.stat().st_size, 40):
        flip_byte(shard, place)
        try:
            assert contents(copy) == expected  # much of HDF5's own structure is padding
        except InputError as error:
            refusals.append(str(error))
        flip_byte(shard, place)
    assert len(refusals) > 20
    assert all("00000.h5: damaged" in message for message in refusals)


def test_a_second_writer_is_refused(copy, again):
    with sole_writer(copy):
        assert "another command is writing here" in again(fails=True)


def test_a_changed_source_is_refused(cli, tmp_path):
    pictures = save_people(tmp_path / "pictures")
    cli(*(command := ("convert", "folder", pictures, "-o", tmp_path / "store")))
    before = contents(tmp_path / "store")
    save_images(pictures / "2/cam1", noise(1, 128, 64))
    assert "the source of 2/cam1 has changed" in cli(*command, fails=True)
    shutil.rmtree(pictures / "2/cam1")
    assert "2/cam1 is gone" in cli(*command, fails=True)
    assert contents(tmp_path / "store") == before


@pytest.mark.parametrize("workers", [1, 2])
def test_a_full_disk_is_named_and_the_run_resumes(cli, pictures, tmp_path, workers):
    command = ("convert", "folder", pictures, "--keep-rgb", "--workers", workers, "-o")
    cli(*command, tmp_path / "undisturbed")
    full = subprocess.run(
        [*EVENTREID, *map(str, command), tmp_path / "store"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert ".h5: cannot be written" in full.stderr.splitlines()[-1]
    cli(*command, tmp_path / "store")
    assert contents(tmp_path / "store") == contents(tmp_path / "undisturbed")


def test_a_read_only_output_is_named_and_a_read_only_store_opens(pictures, copy, tmp_path):
    def as_user(*arguments):
        """Root would write anywhere, unless it gives up that right."""
        plain = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
        return subprocess.run([*plain, *EVENTREID, *arguments], capture_output=True, text=True)

    subprocess.run(["chmod", "-R", "a-w", copy], check=True)
    refused = as_user("convert", "folder", pictures, "-o", copy, "--overwrite").stderr
    shown = as_user("show", copy, "-o", tmp_path / "sheet.png")
    subprocess.run(["chmod", "-R", "u+w", copy], check=True)
    if "setpriv" in refused:
        pytest.skip("root cannot give up its rights here")
    assert refused.count("\n") == 1
    assert all(part in refused for part in ("Permission denied", str(copy)))
    assert shown.returncode == 0


@pytest.mark.parametrize("fault", ["ensure_cache_path", "_save_data"])
def test_kernels_run_where_no_cache_can_be_written(tmp_path, monkeypatch, fault):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    (tmp_path / "kernels.py").write_text("def double(value):\n    return 2 * value\n")
    owner = caching.IndexDataCacheFile if fault == "_save_data" else caching._CacheLocator
    monkeypatch.setattr(owner, fault, refuse)
    assert kernel(runpy.run_path(str(tmp_path / "kernels.py"))["double"])(21) == 42
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize("workers", [1, 2])
def test_opencv_out_of_memory_is_a_memory_error(workers):
    def enlarge(advance):
        cv2.resize(np.zeros((2, 2), np.uint8), (1 << 30, 1 << 30))

    with pytest.raises(MemoryError):
        run_with_progress([enlarge, enlarge], 2, WorkOptions(workers=workers))


def test_a_missing_extra_gives_its_command(cli, pictures, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    message = cli("convert", "folder", pictures, "-o", tmp_path, "--ray", "local", fails=True)
    assert message.endswith('pip install "eventreid[ray]"')


def test_odd_paths_and_names_survive_a_move(cli, tmp_path):
    pictures = save_people(tmp_path / "мои 写真 [1]", ("Zoë B", "李"), ("cam #1", "%2F"))
    cli("convert", "folder", pictures, "-o", tmp_path / "хранилище 1")
    expected = contents(tmp_path / "хранилище 1")
    shutil.rmtree(pictures)
    moved = (tmp_path / "хранилище 1").rename(tmp_path / "elsewhere")
    assert contents(moved) == expected
    assert {each.key for each in open_store(moved).tracklets} >= {"李/%2F", "Zoë B/cam #1"}


@given(st.lists(st.lists(st.integers(0, 2**40), max_size=9), max_size=6), st.integers(1, 5))
def test_stored_arrays_read_back_whatever_their_parts(tmp_path_factory, parts, chunk_rows):
    with new_hdf5(tmp_path_factory.getbasetemp() / "arrays.h5") as file:
        appender = Appender(file, "array", (), np.uint8, chunk_rows)
        for part in parts:
            appender.append(np.array(part, np.uint64))
        appender.close()
        assert file["array"][()].tolist() == [value for part in parts for value in part]
