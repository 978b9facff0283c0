"""Events in text, NumPy and HDF5 files, whose columns may be in any order and under many names."""

import logging

import h5py
import numpy as np
import pytest
from helpers import events_of, random_events

from eventreid_data import InputError, read_events, stream_events
from eventreid_data.formats import npy

EVENTS = random_events(3000, 48, 64, 200_000, start_us=5_000_000)
ONE = events_of((1000, 20, 10, 1))


def columns(order, dtype=np.int64):
    return np.stack([EVENTS[name] for name in order], 1).astype(dtype)


def text_file(tmp_path, text):
    (tmp_path / "e.csv").write_text(text)
    return tmp_path / "e.csv"


@pytest.mark.parametrize(
    "text",
    [
        "time,row,col,polarity\n1000,10,20,1\n",
        "row,Y [px],X [px],Time (ms),sign\n0,10,20,1,1\n",
        "# columns: y x p timestamp_ns\n10 20 1 1000000\n",
        "# events as y x p t\n10 20 1 1000\n",
        "time,x,y,p\n[ms],px,px,-\n1,20,10,1\n",
        "t,x,y,p,note\n1000,20,10,1,checked by Ann\n",
        "# time in seconds\n0.001 20 10 1\n",
        "2024-05-01 walk\n3 people in the hall\nt;x;y;polarity (0=off; 1=on)\n1000;20;10;1\n",
        "#note\nt,x,y,p\n#1,2,3,1\n1000,20,10,1\n# the end\n",
        "# height: 48\n# width: 64\nxs\tys\tts\tps\n20\t10\t1000\t1\n",
    ],
)
def test_what_a_text_header_says_is_honoured(tmp_path, text):
    assert np.array_equal(read_events(text_file(tmp_path, text), 48, 64).events, ONE)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("t,x,y,p\n1,2,3,1\n#N/A,11,21,0\n3,1,2,0\n", {}, "line 3: '#N/A"),
        ("t,x,y,p\n#WERT!,11,21,0\n3,1,2,0\n", {}, "line 2"),
        ("t;x;y;p\n1;2;3;1\n#NV;11;21;0", {}, "line 3"),
        ("a,b,c,d\n1,2,3,1\n", {"time_unit": "us"}, "none can be t.*`columns="),
        ("time u v polarity\n1 2 3 1\n", {}, "none can be x"),
        ("t,x,x,y,p\n1,2,2,3,1\n", {}, "several can be x"),
        ("1,2,3,1,0\n", {"time_unit": "us"}, "5 unnamed columns"),
        ("t_s,x,y,p\n1,2,3,1\n", {"time_unit": "ms"}, "contradicts `time_unit=ms`"),
        ("t,x@346,y@260,on\n1,2,3,1\n", {}, "260 high and 346 wide, which contradicts"),
        ("t,x,y,p\n" + "0.0,2,3,1\n" * 5000 + "0.5,2,3,1\n", {}, "`time_unit`"),
        ("t,x,y,p\n1700000000000000000,2,3,1\n", {}, "`time_unit`"),
        ("t,x,y,p,camera\n1,2,3,1,0\n2,2,3,1,1\n", {}, "`stream` 0 or 1"),
        ("t;x;y;p\n1.000.000;2;3;1\n", {}, "line 2"),
        ("time,p,x,y\n2024-05-01 12:00:00,1,20,10\n", {}, "line 2"),
    ],
    ids=range(14),
)
def test_text_that_is_in_doubt_is_refused(tmp_path, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_events(text_file(tmp_path, text), 48, 64, **options)


def test_the_user_settles_columns_and_cameras(tmp_path):
    path = text_file(tmp_path, "a,b,c,d,e\n10,20,7,1000,1\n")
    assert np.array_equal(read_events(path, 48, 64, columns="y,x,-,t,p").events, ONE)
    path = text_file(tmp_path, "t,x,y,p,camera\n1,2,3,1,0\n1000,20,10,1,1\n")
    assert np.array_equal(read_events(path, 48, 64, stream="1").events, ONE)


def test_a_column_that_is_not_read_is_named(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("eventreid_data"), "propagate", True)
    caplog.set_level(logging.INFO, "eventreid_data")
    read_events(text_file(tmp_path, "t,x,y,p,label\n1000,20,10,1,4\n"), 48, 64)
    assert "we do not read label" in caplog.text


ARRAYS = {
    "tonic": EVENTS,
    "big-endian": EVENTS.astype([("x", ">u2"), ("y", ">u2"), ("t", ">u8"), ("polarity", "i1")]),
    "rows": columns("txyp"),
    "xytp": columns("xytp", np.float64),
    "xypt": columns("xypt", np.uint32),
    "column-major": np.asfortranarray(columns("txyp")),
    "four rows": np.ascontiguousarray(columns("txyp").T),
    "a turned view": columns("txyp").T,
}


@pytest.mark.parametrize("layout", ARRAYS)
def test_numpy_arrays(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(npy._StoredArray.items, "__defaults__", (700,))
    np.save(tmp_path / "e.npy", ARRAYS[layout])
    np.savez_compressed(tmp_path / "e.npz", ARRAYS[layout], height=48, width=64)
    assert np.array_equal(read_events(tmp_path / "e.npy", 48, 64).events, EVENTS)
    assert np.array_equal(read_events(tmp_path / "e.npz").events, EVENTS)


def test_an_archive_of_columns_with_its_unit_and_size(tmp_path):
    x, y, t, p = columns("xytp").T
    np.savez(
        tmp_path / "e.npz", x=x, y=y, t=t / 1e6, p=2 * p - 1, time_unit="s", sensor_size=(64, 48, 2)
    )
    assert np.array_equal(read_events(tmp_path / "e.npz").events, EVENTS)
    np.savez(tmp_path / "e.npz", x=x, y=y, t=t[1:], p=p)
    with pytest.raises(InputError, match="differ in length"):
        read_events(tmp_path / "e.npz", 48, 64)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 48, 64)), r"shape \(2, 48, 64\)"),
        (np.zeros(3, [(name, "O") for name in "txyp"]), "Python objects"),
        (np.zeros(3, [(name, "f4") for name in "txywh"]), "boxes, not events"),
        (columns("txyp") / [1e6, 1, 1, 1], "`time_unit`"),
    ],
)
def test_arrays_that_are_refused(tmp_path, array, cause):
    np.save(tmp_path / "e.npy", array)
    with pytest.raises(InputError, match=cause):
        read_events(tmp_path / "e.npy", 48, 64)


def test_hdf5_with_named_fields_anywhere(tmp_path):
    with h5py.File(path := tmp_path / "e.h5", "w") as file:
        file["data/walk"] = ARRAYS["big-endian"]
        file["data"].attrs["sensor_resolution"] = (48, 64)
        file["boxes"] = np.ones((5, 4))
    assert np.array_equal(read_events(path).events, EVENTS)


def test_hdf5_with_two_cameras(tmp_path):
    with h5py.File(path := tmp_path / "e.h5", "w") as file:
        file["davis/left/events"] = columns("xytp") / [1, 1, 1e6, 1]
        for name in "xytp":
            file[f"davis/right/{name}s"] = EVENTS[name][::2] * (1000 if name == "t" else 1)
        file["davis/right/ts"].attrs["units"] = "nanoseconds"
    with pytest.raises(InputError, match="`stream` davis/left/events or davis/right"):
        read_events(path, 48, 64)
    assert np.array_equal(read_events(path, 48, 64, "s", stream="left").events, EVENTS)
    assert np.array_equal(read_events(path, 48, 64, stream="right").events, EVENTS[::2])


def test_prophesee_hdf5_triggers(tmp_path):
    with h5py.File(path := tmp_path / "e.hdf5", "w") as file:
        file["CD/events"] = EVENTS
        fields = [("p", "i2"), ("t", "i8"), ("id", "i2")]
        file["EXT_TRIGGER/events"] = np.array([(1, 50, 0), (0, 90, 0)], fields)
    assert stream_events(path, 48, 64).triggers().tolist() == [(50, True, 0), (90, False, 0)]
