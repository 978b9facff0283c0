from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from box_scenes import BOX_HEIGHT, BOX_WIDTH, HEIGHT, WIDTH, Scene, events_in, said
from helpers import events_of, random_events
from hypothesis import given, settings
from hypothesis import strategies as st

from eventreid_data import InputError, write_events
from eventreid_data.boxes import placement
from eventreid_data.boxes.labelled import LabelledRecording
from eventreid_data.boxes.placement import place_boxes
from eventreid_data.media.video import read_video
from eventreid_data.pipeline.crop import crop


@pytest.fixture
def cropped(tmp_path):
    def run(scene, boxes=None, noise=0, **keywords):
        recording = tmp_path / "r.h5"
        if not recording.exists():
            scene.record(recording, noise)
        boxes = boxes or scene.mot(tmp_path / "gt.txt")
        return crop(recording, tmp_path / "store", boxes=boxes, overwrite=True, **keywords)

    return run


@settings(max_examples=12)
@given(st.sampled_from([5, 10, 24, 25, 30, 60]), st.integers(0, 16_800), st.integers(0, 99))
def test_an_unstated_rate_and_origin_are_found(tmp_path_factory, fps, start_ms, seed):
    folder = tmp_path_factory.mktemp("scene")
    scene = Scene.walking(fps=fps, start_us=1000 * start_ms * (start_ms > 300), seed=seed)
    labelled = LabelledRecording(scene.record(folder / "r.h5"), scene.mot(folder / "gt.txt"))
    starts_us = place_boxes(labelled).clock.starts_us(np.arange(121))
    assert starts_us.tolist() == scene.starts_us.tolist()


def test_what_was_found_is_said_with_the_share_of_events(cli, tmp_path):
    scene = Scene.walking(fps=25, start_us=2_000_000)
    recording, boxes = scene.record(tmp_path / "r.h5"), scene.mot(tmp_path / "gt.txt", only=0)
    with said() as lines:
        crop(recording, tmp_path / "a", boxes=boxes)
    assert "fit its events with `fps=25` and `offset_ms=2000`" in lines[0]
    summary = cli("crop", recording, "--boxes", boxes, "-o", tmp_path / "b")
    assert "50.0% of the events (2,400 of 4,801)" in summary


@pytest.mark.parametrize(
    ("stated", "fitting"),
    [
        ({"fps": 30}, "`fps=10`"),
        ({"fps": 5, "trim": True}, "`fps=10`"),
        ({"fps": 10, "offset_ms": 0}, "`offset_ms=3000`"),
        ({"image_height": 480, "image_width": 640}, "`image_height=240` and `image_width=320`"),
    ],
)
def test_a_false_statement_is_refused_with_what_fits(cropped, stated, fitting):
    with pytest.raises(InputError, match=fitting):
        cropped(Scene.walking(fps=10, start_us=3_000_000), **stated)


def test_the_check_can_be_turned_off(cropped):
    store = cropped(Scene.walking(fps=10), fps=30, check_boxes=False)
    assert store.edges_us("r/1")[-1] == 4_000_000


def test_any_offset_is_found_on_request_and_named_otherwise(cropped, tmp_path):
    scene = Scene.walking(frames=240)
    later = replace(scene, places=scene.places[81:], starts_us=scene.starts_us[81:])
    boxes = later.mot(tmp_path / "later.txt")
    with pytest.raises(InputError, match=r"`offset_ms=(269\d|270\d)`"):
        cropped(scene, boxes, fps=30)
    assert events_in(cropped(scene, boxes, offset_ms="auto")) > 0.97 * later.event_count


@pytest.mark.parametrize("described", [True, False])
def test_boxes_from_larger_images_are_scaled(cropped, tmp_path, described):
    scene = Scene.walking()
    boxes = scene.mot(tmp_path / "gt/gt.txt", scale=2)
    if described:
        (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=30\nimWidth=640\nimHeight=480")
    assert events_in(cropped(scene, boxes)) == scene.event_count


@pytest.mark.parametrize(
    "name",
    [
        "frame_{:06d}.txt".format,
        "walk_{}.txt".format,
        lambda frame: f"frame_{frame + 1:06d}.txt",
        lambda frame: f"walk_{frame + 1}.txt",
        lambda frame: f"walk_mp4-{frame:04d}_jpg.rf.{hash(str(frame)) % 9**9:032x}.txt",
    ],
    ids=["cvat", "from 0", "like cvat from 1", "ultralytics", "roboflow"],
)
def test_yolo_frames_count_from_where_the_events_say(cropped, tmp_path, name):
    scene = Scene.walking()
    store = cropped(scene, scene.yolo(tmp_path / "labels", name, first_frame=20), fps=30)
    assert (len(store.tracklets), events_in(store)) == (2, scene.event_count * 100 // 120)


@pytest.mark.parametrize("first_frame", [0, 20])
def test_mot_frames_may_count_from_zero(cropped, tmp_path, first_frame):
    scene = Scene.walking()
    boxes = scene.mot(tmp_path / "gt.txt", first_frame=first_frame, first_number=0)
    assert (
        events_in(cropped(scene, boxes, fps=30)) == scene.event_count * (120 - first_frame) // 120
    )


@pytest.mark.parametrize("start_us", [0, 800_000])
@pytest.mark.parametrize(
    ("speed", "noise", "only"),
    [(0, 0, None), (4, 300_000, None), (4, 0, 1)],
    ids=["still", "busy", "one"],
)
def test_good_input_passes(cropped, tmp_path, speed, noise, only, start_us):
    scene = Scene.walking(people=3, speed=speed, start_us=start_us)
    store = cropped(scene, scene.mot(tmp_path / "gt.txt", only=only), noise, fps=30)
    assert store.edges_us("r/2")[[0, -1]].tolist() == scene.starts_us[[0, -1]].tolist()


def test_a_rate_that_the_events_cannot_tell_is_asked_for(cropped):
    with pytest.raises(InputError, match=r"cannot be timed.*`fps=25`"):
        cropped(Scene.walking(speed=0, fps=25))


@pytest.mark.parametrize("start_us", [0, 5_000_000])
def test_a_handful_of_events_passes(tmp_path, start_us):
    rows = [(start_us + 100 + 40_000 * frame, 4 + 10 * frame, 9, 1) for frame in range(5)]
    write_events(tmp_path / "r.h5", events_of(*rows), 48, 64)
    (tmp_path / "b.txt").write_text(
        "".join(f"{n} 1 {10 * n + 1} 5 9 20 -1 -1 -1 -1\n" for n in range(5))
    )
    assert events_in(crop(tmp_path / "r.h5", tmp_path / "s", boxes=tmp_path / "b.txt", fps=25)) == 5


def test_a_tracklet_without_events_is_named(cropped, tmp_path):
    scene = Scene.walking(people=1)
    boxes = scene.mot(tmp_path / "gt.txt")
    boxes.write_text(boxes.read_text() + "5,9,200,150,20,50,1,-1,-1,-1\n")
    with said() as lines:
        cropped(scene, boxes, fps=30)
    assert "1 tracklet of 2 got no events: r/9" in lines[-1]


def test_a_long_recording_is_judged_early_and_again_at_its_end(cropped, tmp_path, monkeypatch):
    monkeypatch.setattr(placement, "_FIRST_LOOK_EVENTS", 1000)
    scene = Scene.walking(frames=9000, people=3, fps=30_000 / 1001)
    labelled = LabelledRecording(scene.record(tmp_path / "r.h5"), scene.mot(tmp_path / "gt.txt"))
    events = scene.events()
    monkeypatch.setattr(
        type(labelled.open()),
        "in_time_order",
        lambda _: (part for part in np.array_split(events, 50)),
    )
    assert place_boxes(labelled).clock.period_us == pytest.approx(1001e6 / 30_000)
    assert place_boxes(replace(labelled, fps=30)).pending
    with pytest.raises(InputError, match=r"`fps=29\.97`"):
        cropped(scene, fps=30)


UNEVEN_US = 3_000_000 + np.cumsum([0, *np.random.default_rng(0).integers(30_000, 44_000, 120)])


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{t_us / 1e6:.6f}\n" for t_us in UNEVEN_US),
        "Hall, day 2\n\nframe;time (ms)\n"
        + "".join(f"{n};{t_us / 1000}\n".replace(".", ",") for n, t_us in enumerate(UNEVEN_US)),
        "".join(f"{t_us - 3_000_000} images/{n}.png\n" for n, t_us in enumerate(UNEVEN_US)),
        "#timestamp [ns]\n" + "".join(f"{1_700_000_000 * 10**9 + 1000 * t}\n" for t in UNEVEN_US),
    ],
    ids=["seconds", "spreadsheet", "from its own start", "from 1970"],
)
def test_boxes_are_timed_by_a_file(cropped, tmp_path, text):
    scene = replace(Scene.walking(), starts_us=UNEVEN_US)
    (tmp_path / "times.txt").write_text(text)
    assert events_in(cropped(scene, frame_times=tmp_path / "times.txt")) == scene.event_count


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\n40\n80\n", "only 3 frames"),
        ("0\n40\n30\n", "line 3"),
        ("0 5\n40 9\n", "one column"),
        ("frame,time\n1,NaN\n2,40\n3,80", "line 2"),
        ("frame,time\n1,0\n3,80", "every frame"),
    ],
)
def test_bad_frame_times_name_the_cause(cropped, tmp_path, text, cause):
    (tmp_path / "times.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        cropped(Scene.walking(), frame_times=tmp_path / "times.txt")


def test_boxes_are_timed_by_the_triggers_that_another_tool_wrote(tmp_path):
    dv = pytest.importorskip("dv_processing")
    scene = replace(Scene.walking(), starts_us=UNEVEN_US)
    config = dv.io.MonoCameraWriter.EventOnlyConfig("camera", (WIDTH, HEIGHT))
    config.addTriggerStream()
    writer, events = dv.io.MonoCameraWriter(str(tmp_path / "r.aedat4"), config), dv.EventStore()
    for x, y, t_us, p in scene.events().tolist():
        events.push_back(t_us, x, y, p)
    writer.writeEvents(events)
    for t_us in UNEVEN_US.tolist():
        writer.writeTrigger(dv.Trigger(t_us, dv.TriggerType.EXTERNAL_SIGNAL_RISING_EDGE))
        writer.writeTrigger(dv.Trigger(t_us + 900, dv.TriggerType.EXTERNAL_SIGNAL_FALLING_EDGE))
    del writer
    boxes = scene.mot(tmp_path / "gt.txt")
    store = crop(tmp_path / "r.aedat4", tmp_path / "s", boxes=boxes, frame_times="triggers")
    assert events_in(store) == scene.event_count
    with pytest.raises(InputError, match="no rising trigger"):
        crop(scene.record(tmp_path / "r.h5"), tmp_path / "t", boxes=boxes, frame_times="triggers")


def test_prophesee_boxes_keep_their_own_times_and_pauses(cropped, tmp_path):
    starts_us = 40_000 * np.arange(121) + 3_000_000 * (np.arange(121) > 60)
    scene = replace(Scene.walking(people=1), starts_us=starts_us)
    fields = [
        ("ts", "<u8"),
        *((name, "<f4") for name in "xywh"),
        ("class_id", "u1"),
        ("track_id", "<u4"),
    ]
    rows = [(starts_us[n], x, y, BOX_WIDTH, BOX_HEIGHT, 0, 7) for n, _, x, y in scene.boxes()]
    np.save(tmp_path / "r_bbox.npy", np.array(rows, fields))
    store = cropped(scene, tmp_path / "r_bbox.npy")
    spans = {each.key: store.edges_us(each.key)[[0, -1]].tolist() for each in store.tracklets}
    assert spans == {"r/7": [0, 2_440_000], "r/7-2": [5_440_000, 7_800_000]}


@pytest.mark.parametrize(("fps", "on_the_person"), [(10, True), (30, False)])
def test_show_draws_boxes_even_if_they_do_not_fit(cli, tmp_path, fps, on_the_person):
    scene = Scene.walking(frames=60, people=1, fps=10, speed=8)
    recording, boxes = scene.record(tmp_path / "r.h5"), scene.mot(tmp_path / "gt.txt")
    options = ("--boxes", boxes, "--fps", fps, "--window-ms", 100)
    cli("show", recording, *options, "-o", tmp_path / "a.gif")
    film = PIL.Image.open(tmp_path / "a.gif")
    film.seek(15)
    left, top = scene.places[15, 0]
    bottom_edge = np.asarray(film.convert("RGB"))[top + BOX_HEIGHT - 1, left : left + BOX_WIDTH]
    assert (bottom_edge.max() < 40) == on_the_person


def test_show_skips_the_silence_of_a_long_recording(cli, tmp_path):
    write_events(
        tmp_path / "r.h5", events_of(*((t_us, 5, 5, 1) for t_us in (0, 10**9, 2 * 10**9))), 48, 64
    )
    cli("show", tmp_path / "r.h5", "-o", tmp_path / "a.mp4")
    cli("show", tmp_path / "r.h5", "-o", tmp_path / "a.png")
    assert len(list(read_video(tmp_path / "a.mp4"))) == 3 + 2 * 30
    assert (np.asarray(PIL.Image.open(tmp_path / "a.png")) == (255, 140, 140)).all(2).sum() == 3


@given(st.integers(1, 20_000), st.integers(0, 999), st.integers(1, 60), st.integers(1, 30))
def test_pure_noise_contradicts_nothing(tmp_path_factory, count, seed, left, side):
    folder = tmp_path_factory.mktemp("noise")
    write_events(folder / "r.h5", random_events(count, 40, 80, 10**6, seed), 40, 80)
    (folder / "gt.txt").write_text(f"1,4,11,11,{side},10\n10,4,{left},11,20,{side}\n")
    clock = place_boxes(LabelledRecording(folder / "r.h5", folder / "gt.txt", fps=10)).clock
    assert (clock.period_us, clock.offset_us) == (100_000, 0)
