"""What every format must do, a user's own included, and one format written as another."""

import multiprocessing
import resource
import signal
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import dv_processing as dv
import faery
import numpy as np
import pytest
from helpers import events_of, random_events

from eventreid_data import InputError, read_events, stream_events, write_events
from eventreid_data.formats import registry
from eventreid_data.formats.contents import Contents
from eventreid_data.formats.registry import register_format, writable_endings
from eventreid_data.formats.writers import export_recording

EVENTS = random_events(3000, 48, 64, 200_000, start_us=5_000_000)
RECORD = np.dtype([("t", "<i8"), ("x", "<u2"), ("y", "<u2"), ("p", "u1")])
ENDINGS = (*writable_endings(), ".bin")


def read_bin(path, options):
    return Contents("mine", None, lambda: [np.fromfile(path, RECORD)])


def write_bin(path, parts, height, width):
    path.write_bytes(b"".join(part[[*"txyp"]].astype(RECORD).tobytes() for part in parts))


@pytest.fixture(autouse=True)
def _own_format(monkeypatch):
    monkeypatch.setattr(registry, "ADDED", {})
    register_format("BIN", read_bin, write_bin)


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_contract(tmp_path, ending):
    path = tmp_path / f"walk{ending.upper()}"
    write_events(path, np.split(EVENTS, 3), 48, 64)
    assert [each.name for each in tmp_path.iterdir()] == [path.name]
    stream = stream_events(path, *((48, 64) if ending in (".npy", ".bin") else ()))
    assert (stream.height, stream.width, len(stream.triggers())) == (48, 64, 0)
    for _ in range(2):
        assert np.array_equal(np.concatenate(list(stream)), EVENTS)
    with pytest.raises(InputError, match=path.name):
        read_events(path, 8, 8)
    if ending != ".bin":
        write_events(path, EVENTS[:0], 48, 64, overwrite=True)
        assert not len(read_events(path, 48, 64).events)


@pytest.mark.parametrize("ending", [".raw", ".dat", ".es", ".aedat4", ".npy", ".npz"])
def test_other_tools_read_what_we_write(tmp_path, ending):
    write_events(path := tmp_path / f"r{ending}", EVENTS, 48, 64)
    if ending == ".aedat4":
        theirs = dv.io.MonoCameraRecording(str(path)).getNextEventBatch().numpy()
        assert theirs.tolist() == EVENTS[[*"txyp"]].tolist()
    elif ending.startswith(".np"):
        assert np.array_equal(np.load(path)["events" if ending == ".npz" else ...], EVENTS)
    else:
        theirs = faery.events_stream_from_file(path).to_array()
        assert all(np.array_equal(theirs[name], EVENTS[name]) for name in "txyp")


def test_a_taken_ending_is_replaced_only_on_request():
    with pytest.raises(InputError, match="`replace=True`"):
        register_format(".dat", read_bin)
    register_format(".dat", read_bin, replace=True)
    assert ".dat" not in writable_endings()


def test_a_registered_format_reaches_a_spawned_worker(tmp_path):
    register_format(".other", lambda path, options: None)
    write_events(tmp_path / "r.bin", EVENTS, 48, 64)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (part,) = pool.submit(list, stream_events(tmp_path / "r.bin", 48, 64)).result()
    assert np.array_equal(part, EVENTS)


@contextmanager
def disk_of(byte_count):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_full_disk_leaves_a_message_and_no_file(tmp_path, ending):
    write_events(path := tmp_path / f"r{ending}", EVENTS, 48, 64)
    size = path.stat().st_size
    path.unlink()
    for room in (size // 2, size - 500, size - 5, size - 1):
        with pytest.raises(OSError, match=f"r{ending}: cannot be written"), disk_of(room):
            write_events(path, EVENTS, 48, 64)
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", [".h5", ".raw", ".dat", ".es"])
def test_a_stray_time_is_refused_where_silence_takes_room(tmp_path, ending):
    stray = events_of((0, 1, 1, 1), (1_700_000_000_000_000, 1, 1, 1))
    with pytest.raises(InputError, match=f"r{ending}: .*stray timestamp"):
        write_events(tmp_path / f"r{ending}", stray, 4, 4)
    assert not list(tmp_path.iterdir())


def test_a_stretch_of_a_recording_is_exported(tmp_path):
    write_events(source := tmp_path / "r.aedat4", EVENTS, 48, 64)
    expected = EVENTS[(EVENTS["t"] >= 5_050_000) & (EVENTS["t"] < 5_100_000)]
    count = export_recording(source, tmp_path / "a.h5", start_s=5.05, stop_s=5.1)
    assert count == len(expected) > 0
    assert np.array_equal(read_events(tmp_path / "a.h5").events, expected)
    export_recording(source, tmp_path / "b.raw", start_s=5.05, stop_s=5.1, from_zero=True)
    assert np.array_equal(read_events(tmp_path / "b.raw").events["t"], expected["t"] - 5_050_000)
    with pytest.raises(InputError, match=r"clock runs from 5\.0000.. s to 5\.199... s"):
        export_recording(source, tmp_path / "c.h5", stop_s=0.1)
    with pytest.raises(InputError, match="the recording itself"):
        export_recording(source, source, overwrite=True)
    assert not (tmp_path / "c.h5").exists()


def test_exporting_takes_no_more_memory_for_a_longer_recording(tmp_path):
    peaks = []
    for seconds in (1, 4, 12):
        parts = (random_events(300_000, 48, 64, 10**6, start_us=s * 10**6) for s in range(seconds))
        write_events(tmp_path / "r.dat", parts, 48, 64, overwrite=True)
        tracemalloc.start()
        export_recording(tmp_path / "r.dat", tmp_path / "r.npz", overwrite=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
