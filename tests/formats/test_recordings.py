import json
from pathlib import Path

import faery
import h5py
import hdf5plugin
import numpy as np
import pytest
from evutils.io import EventWriter
from evutils.types import Event_dtype
from helpers import events_of, random_events
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, read_events, stream_events, write_events
from eventreid_data.events.array import join_events
from eventreid_data.formats import ecf, event_text
from eventreid_data.formats.options import ReadOptions
from eventreid_data.formats.readers import in_time_order

EVENTS = random_events(3000, 48, 64, 200_000, start_us=5_000_000)
EVT3_HEADER = b"% evt 3.0\n% geometry 64x48\n% end\n"


def recast(events, dtype):
    theirs = np.zeros(len(events), dtype)
    for name in "txyp":
        theirs[name] = events[name]
    return theirs


def by_faery(path, events=EVENTS, **options):
    stream = faery.events_stream_from_array(recast(events, faery.EVENTS_DTYPE), (64, 48))
    stream.to_file(path, zero_t0=False, **options)
    return path


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("road-evt3.raw", (720, 1280)),
        ("spinner-evt2.raw", (480, 640)),
        ("person.aedat4", (240, 320)),
    ],
)
def test_real_files_decode_as_faery_does(shared, name, size):
    path = shared / "data/recordings" / name
    recording = read_events(path)
    theirs = faery.events_stream_from_file(path, dimensions_fallback=size[::-1]).to_array()
    assert (recording.height, recording.width) == size
    assert all(np.array_equal(recording.events[field], theirs[field]) for field in "xyp")
    late_us = theirs["t"].astype(np.int64) - recording.events["t"]
    assert np.ptp(late_us) <= (11 if "evt3" in name else 0)
    if "evt3" in name:
        evt3 = pytest.importorskip("evt3")  # it has no wheel for some machines
        assert np.array_equal(recording.events["t"], evt3.decode_file(str(path)).t)


def test_a_real_dat_file_decodes_as_its_bits_say(shared):
    path = shared / "data/recordings/ncars.dat"
    events = read_events(path, 100, 120).events
    words = np.frombuffer(path.read_bytes().split(b"\n", 3)[3][2:], "<u4").reshape(-1, 2)
    t, address = words.T
    expected = {"t": t, "x": address & 0x3FFF, "y": address >> 14 & 0x3FFF, "p": address >> 28}
    assert all(np.array_equal(events[name], column) for name, column in expected.items())


@pytest.mark.parametrize("part_events", [512, 1 << 18])
def test_ecf_reads_from_time_zero(monkeypatch, part_events):
    """The fixture is these random events, packed by Prophesee's own encoder."""
    monkeypatch.setattr(ecf, "PART_EVENTS", part_events)
    recording = read_events(Path(__file__).parents[1] / "fixtures/random-ecf.hdf5")
    assert np.array_equal(recording.events, random_events(1200, 48, 64, 20_000))


@pytest.mark.parametrize(
    ("words", "times"),
    [
        ("8000 6FFF 0000 2000 8001 6000 2000", [4095, 4096]),
        ("8FFF 6FFF 0000 2000 8000 6000 2000", [16_777_215, 16_777_216]),
        ("8E00 6000 0000 2000 8100 6000 2000", [0xE00000, 0x1100000]),
        ("8000 6005 0000 3010 5003 2001", [5, 5, 5]),
    ],
)
def test_evt3_words(tmp_path, words, times):
    payload = np.array([int(word, 16) for word in words.split()], "<u2").tobytes()
    (tmp_path / "r.raw").write_bytes(EVT3_HEADER + payload)
    assert read_events(tmp_path / "r.raw").events["t"].tolist() == times


@pytest.mark.parametrize(
    ("name", "version"),
    [("r.raw", "evt2"), ("r.raw", "evt3"), ("r.dat", "dat2"), ("r.aedat4", None), ("r.csv", None)],
)
def test_files_written_by_faery(tmp_path, name, version):
    path = by_faery(tmp_path / name, version=version).rename(tmp_path / name.upper())
    recording = read_events(path)
    assert (recording.height, recording.width) == (48, 64)
    assert np.array_equal(recording.events, EVENTS)


def test_evt21_in_the_word_order_of_both_sensors(tmp_path):
    with EventWriter(path := tmp_path / "r.raw", width=64, height=48, format="evt21") as writer:
        writer.write(recast(EVENTS, Event_dtype))
    assert np.array_equal(read_events(path).events, EVENTS)
    words = np.array([8 << 60 | 2 << 32, 1 << 60 | 5 << 54 | 32 << 43 | 7 << 32 | 0b101], "<u8")
    header = b"% endianness little\n% format EVT21;height=48;width=64\n% end\n"
    path.write_bytes(header + words.tobytes())
    assert np.array_equal(read_events(path).events, events_of((133, 32, 7, 1), (133, 34, 7, 1)))


@pytest.mark.parametrize("layout", ["prophesee", "dsec", "v2e"])
def test_hdf5_layouts(tmp_path, layout):
    with h5py.File(path := tmp_path / "r.h5", "w") as file:
        if layout == "prophesee":
            file["CD/events"] = recast(EVENTS, [("x", "u2"), ("y", "u2"), ("p", "i2"), ("t", "i8")])
            file.attrs["geometry"] = "64x48"
        elif layout == "dsec":
            file["t_offset"] = 4_000_000
            for name in "xytp":
                column = (EVENTS[name] - 4_000_000 * np.int64(name == "t")).astype(np.uint32)
                file.create_dataset(f"events/{name}", data=column, **hdf5plugin.Blosc())
        else:
            file["events"] = np.stack([EVENTS[name] for name in "txyp"], 1).astype(np.uint32)
    hint = () if layout == "prophesee" else (48, 64)
    assert np.array_equal(read_events(path, *hint).events, EVENTS)


def rows(pattern):
    return "".join(
        pattern.format(t=t, s=t / 1e6, x=x, y=y, p=int(p), on=p, sign=2 * p - 1, row=row)
        for row, (x, y, t, p) in enumerate(EVENTS.tolist())
    )


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("64 48\n" + rows("{s} {x} {y} {p}\n"), "s"),
        ("\ufeffWalk 3\r\n\r\nT,X,Y,P\r\n" + rows("{t},{x},{y},{sign}\r\n") + ",,,\r\n", None),
        ("time [s];x;y;polarity\n" + rows("{s:.6f};{x};{y};{p}\n").replace(".", ","), None),
        ('"x"\t"y"\t"t_us"\t"p"\r' + rows('"{x}"\t"{y}"\t"{t}"\t"{p}"\r'), None),
        (",x,y,t,p\n" + rows("{row},{x},{y},{t},{on}\n").rstrip(), None),
        (rows("{s:.18e} {x:.18e} {y:.18e} {p:.18e}\n"), "s"),
        ("%geometry:64,48\n" + rows("{x},{y},{p},{t}\n"), None),
        (rows("{x},{y},{p},{t}\n"), "us"),
        (
            "#!events.txt\n# Format is time (float s), x, y, polarity\n"
            + rows("{s} {x} {y} {p}\n"),
            None,
        ),
        (rows("  {t}000   {x} {y} {p} \n\n"), "ns"),
    ],
    ids=range(10),
)
def test_text_as_people_save_it(tmp_path, monkeypatch, text, unit):
    monkeypatch.setattr(event_text, "_BLOCK_BYTES", 1000)
    (tmp_path / "e.txt").write_bytes(text.encode())
    assert np.array_equal(read_events(tmp_path / "e.txt", 48, 64, unit).events, EVENTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("64 48\n1 2 3 1\n", "`time_unit`"),
        ("64 48\nt,x,y,p\n0.5,2,3,1\n", "`time_unit`"),
        ("t,x,y,p\n1,2,3,1\n", "`sensor_height`"),
        ("64 48\nt x y p\n1 2 3 1\n2 5", "line 4.*truncated"),
        ("64 48\nt x y p\n1 2 3 1\n2 5 nan 1\n3 1 1 1\n", "line 4"),
        ("64 48\nt,x,y,p\nn/a,2,3,1\n3,1,1,1\n", "line 3"),
        ("64 48\nt x y p\n1 64 3 1\n", "x=64.*outside a sensor"),
        ("64 48\nt x y p\n1 2.5 3 1\n", "whole pixels"),
        ("64 48\nt x y p\n1 2 3 7\n", "p one of"),
        ("64 48\n".encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_bad_text_names_the_cause(tmp_path, text, cause):
    (tmp_path / "e.txt").write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match=f"e.txt.*{cause}"):
        read_events(tmp_path / "e.txt")


@pytest.mark.parametrize("name", ["r.raw", "r.dat", "r.aedat4", "r.h5"])
@pytest.mark.parametrize("cut", [1, 1001, 4001])
def test_truncated_files_are_named(cli, tmp_path, name, cut):
    path = tmp_path / name
    write_events(path, EVENTS, 48, 64) if name == "r.h5" else by_faery(path)
    if name == "r.aedat4" and cut == 1:
        cut = 500  # the last bytes are only its index
    path.write_bytes(path.read_bytes()[:-cut])
    assert f"{path}: truncated" in cli("info", path, fails=True)


def test_an_unnamed_sensor_is_asked_for(cli, tmp_path):
    (path := tmp_path / "r.raw").write_bytes(b"% evt 3.0\n\x00\x80\x05\x60\x01\x00\x02\x28")
    assert "--sensor-height" in cli("info", path, fails=True)
    facts = json.loads(cli("info", path, "--sensor-height", 4, "--sensor-width", 6, "--json"))
    assert [facts[name] for name in ("events", "on_events", "first_us", "width")] == [1, 1, 5, 6]


def test_evt3_is_written_across_wraps_but_not_long_silences(tmp_path):
    sparse = events_of(*[(t * 9_000_000, 1, 1, 1) for t in range(8)])
    write_events(tmp_path / "r.raw", sparse, 4, 4)
    assert np.array_equal(read_events(tmp_path / "r.raw").events, sparse)
    with pytest.raises(InputError, match="15 s without events"):
        write_events(tmp_path / "long.raw", sparse[::2], 4, 4)


@given(st.integers(0, 99), st.integers(20, 400))
def test_small_steps_backwards_are_sorted_out(seed, size):
    events = EVENTS.copy()
    events["t"] += np.random.default_rng(seed).integers(0, 50, len(events))
    parts = [events[first : first + size] for first in range(0, len(events), size)]
    expected = events[np.argsort(events["t"], kind="stable")]
    assert np.array_equal(join_events(list(in_time_order(parts, "it"))), expected)


def test_a_stray_timestamp_is_refused(tmp_path):
    (tmp_path / "e.txt").write_text("4 4\nt x y p\n1 0 0 1\n9000000000 0 0 1\n3 0 0 1\n")
    with pytest.raises(InputError, match="stray"):
        list(stream_events(tmp_path / "e.txt").in_time_order())


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=9), st.sampled_from(["", ".3f", ".18e"])
)
def test_numbers_parse_as_python_parses_them(tmp_path_factory, values, style):
    texts = [format(value, style) for value in values]
    (path := tmp_path_factory.mktemp("n") / "e.txt").write_text(
        "".join(f"{t} 1 1 1\n" for t in texts)
    )
    assert event_text.text_table(path, ReadOptions()).times() == pytest.approx(
        [*map(float, texts)], rel=1e-15, abs=1e-290
    )
