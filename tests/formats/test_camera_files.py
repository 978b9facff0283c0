"""Cameras' own formats, in files that other tools wrote or that are built from their specs."""

import struct

import dv_processing as dv
import faery
import numpy as np
import pytest
from evutils.io import EventReader
from helpers import events_of, random_events

from eventreid_data import InputError, read_events, stream_events

EVENTS = random_events(3000, 48, 64, 200_000, start_us=5_000_000)
CONFIG = dv.io.MonoCameraWriter


def dv_store(events):
    store = dv.EventStore()
    for x, y, t, p in events.tolist():
        store.push_back(t, x, y, p)
    return store


def rising(t_us):
    return dv.Trigger(t_us, dv.TriggerType.EXTERNAL_SIGNAL_RISING_EDGE)


def as_faery(events):
    theirs = np.zeros(len(events), faery.EVENTS_DTYPE)
    for name in "txyp":
        theirs[name] = events[name]
    return theirs


@pytest.mark.parametrize("compression", ["NONE", "LZ4", "ZSTD_HIGH"])
def test_aedat4_goes_on_past_triggers_frames_and_motion_samples(tmp_path, compression):
    config = CONFIG.DAVISConfig("DAVIS", (64, 48), getattr(dv.CompressionType, compression))
    writer = CONFIG(str(path := tmp_path / "r.aedat4"), config)
    writer.setPackagingCount(1)
    for part in np.split(EVENTS, 3):
        t_us = int(part[0]["t"])
        writer.writeTrigger(rising(t_us))
        writer.writeTrigger(dv.Trigger(t_us + 1, dv.TriggerType.APS_FRAME_START))
        writer.writeTrigger(dv.Trigger(t_us + 2, dv.TriggerType.EXTERNAL_SIGNAL_FALLING_EDGE))
        writer.writeFrame(dv.Frame(t_us, np.zeros((48, 64), np.uint8)))
        writer.writeImu(dv.IMU(t_us, *[0.0] * 10))
        writer.writeEvents(dv_store(part))
    del writer
    assert np.array_equal(read_events(path).events, EVENTS)
    triggers = stream_events(path).triggers()
    assert triggers["t"][triggers["rising"]].tolist() == EVENTS["t"][::1000].tolist()
    assert len(triggers) == 6


def test_a_real_davis_file_reads_as_dv_reads_it(shared):
    path = shared / "data/recordings/davis-triggers.aedat4"
    reader = dv.io.MonoCameraRecording(str(path))
    theirs = np.concatenate([each.numpy() for each in iter(reader.getNextEventBatch, None)])
    events = read_events(path).events
    assert len(events) == 117_667
    assert events[["t", "x", "y", "p"]].tolist() == theirs.tolist()


def test_the_user_picks_a_camera_of_a_stereo_file(tmp_path):
    cameras = CONFIG.DAVISConfig("DVX_1", (64, 48)), CONFIG.DAVISConfig("DVX_2", (80, 60))
    writer = dv.io.StereoCameraWriter(str(path := tmp_path / "r.aedat4"), *cameras)
    writer.left.writeEvents(dv_store(EVENTS[::2]))
    writer.right.writeEvents(dv_store(EVENTS[1::2]))
    writer.right.writeTrigger(rising(7))
    del writer
    with pytest.raises(InputError, match=r"2 streams.*`stream` DVX_1 or DVX_2"):
        read_events(path)
    with pytest.raises(InputError, match="must be DVX_1 or DVX_2, not 'DVX'"):
        read_events(path, stream="DVX")
    right = read_events(path, stream="dvx_2")
    assert (right.height, right.width) == (60, 80)
    assert np.array_equal(right.events, EVENTS[1::2])
    assert [len(stream_events(path, stream=name).triggers()) for name in "12"] == [0, 1]


def test_a_damaged_aedat4_packet_is_named(tmp_path):
    writer = CONFIG(str(path := tmp_path / "r.aedat4"), CONFIG.EventOnlyConfig("DVX", (64, 48)))
    writer.writeEvents(dv_store(EVENTS))
    del writer
    path.write_bytes(path.read_bytes().replace(b"\x04\x22\x4d\x18", b"none", 1))
    with pytest.raises(InputError, match=r"r\.aedat4: packet at byte .*damaged"):
        read_events(path)


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ("% format EVT21;endianness=little;height=320;width=320", "little"),
        ("% format EVT21;endianness=legacy;height=320;width=320\n% endianness little", "legacy"),
        ("% endianness little\n% evt 2.1\n% geometry 320x320", "little"),
        ("% format EVT21;height=320;width=320\n% system_ID 64", "little"),
        ("% evt 2.1\n% system_ID 49", "legacy"),
        ("% format EVT21;height=320;width=320", "little"),
        ("% format EVT21;height=320;width=320", "legacy"),
    ],
)
def test_evt21_word_orders(tmp_path, header, order):
    time_high, pixels = (8 << 28 | 100, 0), (1 << 28 | 5 << 22 | 32 << 11 | 6, 1 << 31 | 1)
    words = np.array([time_high, pixels, (0xA << 28 | 9 << 22 | 3 << 8 | 1, 0)], "<u4")
    payload = (words if order == "legacy" else words[:, ::-1]).tobytes()
    (path := tmp_path / "r.raw").write_bytes(f"{header}\n% end\n".encode() + payload)
    assert np.array_equal(read_events(path).events, events_of((6405, 32, 6, 1), (6405, 63, 6, 1)))
    assert stream_events(path).triggers().tolist() == [(6409, True, 3)]


@pytest.mark.parametrize(
    ("header", "format", "size"),
    [
        ("% system_ID 40", "EVT3", (480, 640)),
        ("% system_ID 41", "EVT2", (480, 640)),
        ("% system_ID 41\n% evt 3.0", "EVT3", (480, 640)),
        ("% integrator_name Prophesee\n% system_ID 49", "EVT3", (720, 1280)),
        ("% evt 2.0\n% format EVT3\n% sensor_name IMX637", "EVT3", (512, 640)),
        ("% evt 2.0\n% plugin_name hal_plugin_gen31_fx3", "EVT2", (480, 640)),
        ("% evt 2.0\r\n% Width 30\r\n% Height 20\r\n% system_ID 49", "EVT2", (20, 30)),
    ],
)
def test_raw_headers(tmp_path, header, format, size):
    (path := tmp_path / "r.raw").write_text(header + "\n")
    stream = stream_events(path)
    assert (stream.format, stream.height, stream.width) == (format, *size)


@pytest.mark.parametrize(
    ("data", "size", "cause"),
    [
        (b"% integrator_name Other\n% system_ID 49\n", (), "no format or known camera"),
        (b"% format HISTO3D;height=8;width=8\n", (), "the format HISTO3D"),
        (b"% format EVT3;height=8;width=8\n% geometry 9x9\n", (), "two different sizes"),
        (b"% format EVT21;endianness=big\n", (8, 8), "unknown word order"),
        (b"% evt 3.0\n% geometry 9x8\n", (9, 8), "8 high and 9 wide, which contradicts"),
        (b"% evt 3.0\n\x01\x00\x02\x28", (8, 8), "no timestamp"),
    ],
)
def test_raw_headers_that_are_refused(tmp_path, data, size, cause):
    (tmp_path / "r.raw").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_events(tmp_path / "r.raw", *size)


@pytest.mark.parametrize("version", ["evt2", "evt3"])
def test_raw_triggers_read_as_faery_reads_them(tmp_path, version):
    words = []
    for tick in range(3000):
        trigger = 5 << 8 | tick % 2
        if version == "evt3":
            words += [0x8000 | tick, 0x6009, 0xA000 | trigger, 0x0001, 0x2002]
        else:
            words += [8 << 28 | tick, 0xA << 28 | 9 << 22 | trigger, 9 << 22 | 2 << 11 | 1]
    payload = np.array(words, "<u2" if version == "evt3" else "<u4").tobytes()
    header = f"% evt {version[3]}.0\n% geometry 64x48\n"
    (path := tmp_path / "r.raw").write_bytes(header.encode() + payload)
    with faery.extension.evt.Decoder(path, None, None) as decoder:
        theirs = np.concatenate([each["triggers"] for each in decoder if "triggers" in each])
    triggers = stream_events(path).triggers()
    assert len(read_events(path).events) == len(triggers) == 3000
    assert triggers[["t", "channel", "rising"]].tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("name", "version"),
    [("r.raw", "evt2"), ("r.raw", "evt3"), ("r.dat", "dat1"), ("r.dat", "dat2")],
)
def test_the_time_that_faery_moves_into_the_header_is_added_back(tmp_path, name, version):
    faery.events_stream_from_array(as_faery(EVENTS), (64, 48)).to_file(tmp_path / name, version)
    assert np.array_equal(read_events(tmp_path / name).events, EVENTS)


def test_a_row_that_is_set_before_the_first_timestamp_still_holds(tmp_path):
    """expelliarmus writes the row first. An event that comes so early has no time."""
    words = np.array([0x002A, 0x2001, 0x8001, 0x6005, 0x280D], "<u2")
    (path := tmp_path / "r.raw").write_bytes(b"% evt 3.0\n" + words.tobytes())
    assert np.array_equal(read_events(path, 48, 64).events, events_of((4101, 13, 42, 1)))


def test_a_dat_clock_that_starts_over_runs_on(tmp_path):
    rows = np.array([(2**32 - 5, 1), (5, 2)], "<u4")
    (path := tmp_path / "r.dat").write_bytes(b"% Version 2\n\x0c\x08" + rows.tobytes())
    assert read_events(path, 4, 4).events["t"].tolist() == [2**32 - 5, 2**32 + 5]


def test_event_stream_files_read_whole_or_not_at_all(tmp_path):
    path = tmp_path / "r.es"
    faery.events_stream_from_array(as_faery(EVENTS), (64, 48)).to_file(path, zero_t0=False)
    assert np.array_equal(read_events(path).events, EVENTS)
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(InputError, match="truncated"):
        read_events(path)


def aedat2(path, chip, rows):
    header = f"#!AER-DAT2.0\r\n# Timestamps tick is 1 us\r\n# AEChip: eu.seebetter.{chip}\r\n"
    path.write_bytes(header.encode() + np.array(rows, ">u4").tobytes())
    return path


def test_aedat2_from_a_davis_is_turned_upright(tmp_path):
    begins_like_a_comment = (140 << 22 | 5 << 12 | 1 << 11, 2**32 - 10)
    grey_sample, trigger = (1 << 31 | 9 << 12, 2**32 - 9), (1 << 10 | 4, 2**32 - 8)
    path = aedat2(
        tmp_path / "r.aedat", "Davis346B", [begins_like_a_comment, grey_sample, trigger, (0, 10)]
    )
    recording = read_events(path)
    assert (recording.height, recording.width) == (260, 346)
    expected = events_of((2**32 - 10, 340, 119, 1), (2**32 + 10, 345, 259, 0))
    assert np.array_equal(recording.events, expected)
    assert stream_events(path).triggers()["t"].tolist() == [2**32 - 8]


def test_aedat2_from_other_cameras(tmp_path):
    path = aedat2(tmp_path / "r.aedat", "DVS128", [(12 << 8 | 3 << 1, 7), (1, 8)])
    assert np.array_equal(read_events(path).events, events_of((7, 124, 115, 1), (8, 127, 127, 0)))
    with pytest.raises(InputError, match="is from a CochleaAMS1c"):
        read_events(aedat2(path, "CochleaAMS1c", [(1, 1)]))


def aedat3_packet(events, source=1, kind=1, laps=0):
    x, y, on = (events[name].astype(np.uint32) for name in "xyp")
    rows = np.stack([x << 17 | y << 2 | on << 1 | 1, events["t"]], 1).astype("<u4")
    count = len(events)
    return struct.pack("<2h6i", kind, source, 8, 4, laps, count, count, count) + rows.tobytes()


def test_aedat3_reads_as_evutils_reads_it_and_keeps_cameras_apart(tmp_path):
    header = b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"
    packets = [aedat3_packet(EVENTS[:9], kind=3), *(aedat3_packet(EVENTS, laps=n) for n in (0, 1))]
    (path := tmp_path / "r.aedat").write_bytes(header + b"".join(packets))
    recording = read_events(path)
    with EventReader(path) as reader:
        theirs = reader.read_all()
    assert (recording.height, len(recording.events)) == (128, 6000)
    assert all(np.array_equal(recording.events[name], theirs[name]) for name in "txyp")

    path.write_bytes(path.read_bytes() + aedat3_packet(EVENTS[:5], source=2))
    with pytest.raises(InputError, match="`stream` 1 or 2"):
        read_events(path)
    assert np.array_equal(read_events(path, 48, 64, stream="2").events, EVENTS[:5])
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(InputError, match="truncated"):
        read_events(path, stream="1")
