import json

import numpy as np
import pytest
from helpers import contents, events_of, plain_counts, random_events
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, open_store, read_events, write_events
from eventreid_data.boxes.cropping import Cropper
from eventreid_data.boxes.manifest import read_manifest
from eventreid_data.boxes.tracks import Track
from eventreid_data.events.array import join_events, sort_events

EVENTS = random_events(20_000, 60, 80, 1_000_000)
MOT = "1,7,11,21,20,30,1\n10,7,29,21,20,30,1\n3,9,41,1,10,50,1\n4,9,41,1,10,50,1\n"


def inside(events, start_us, end_us, left, top, right, bottom):
    x, y, t = events["x"], events["y"], events["t"]
    chosen = (start_us <= t) & (t < end_us) & (left <= x) & (x < right) & (top <= y) & (y < bottom)
    return events[chosen]


@pytest.fixture
def crop(cli, tmp_path_factory):
    def run(boxes, *options, events=EVENTS, name="boxes.txt", fails=False):
        folder = tmp_path_factory.mktemp("crop")
        write_events(folder / "r.h5", events, 60, 80)
        for file, text in (boxes if isinstance(boxes, dict) else {name: boxes}).items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_bytes(text.encode())
        command = ("crop", folder / "r.h5", "--boxes", folder / name, "-o", folder / "store")
        output = cli(*command, *options, fails=fails)
        return output if fails else open_store(folder / "store")

    return run


def test_a_box_becomes_a_frame_with_its_corner_at_zero(crop):
    store = crop("[[10, 20, 30, 60], 0]", events=events_of((5, 10, 20, 1)), name="b.json")
    frames = store.frames("r/1")
    assert (frames.shape, frames[0, 1, 0, 0], frames.sum()) == ((1, 2, 40, 20), 1, 1)


def test_missing_frames_are_interpolated_and_counts_are_kept(crop):
    store = crop(MOT, "--fps", 10, "--window-ms", 100, "--height", 30, "--width", 20)
    for index, frame in enumerate(store.frames("r/7")):
        left = 10 + 2 * index
        expected = inside(EVENTS, index * 10**5, (index + 1) * 10**5, left, 20, left + 20, 50)
        assert np.array_equal(frame, plain_counts(expected, 60, 80)[:, 20:50, left : left + 20])
    assert store.edges_us("r/9").tolist() == [200_000, 300_000, 400_000]
    assert store.frames("r/9").sum() == len(inside(EVENTS, 200_000, 400_000, 40, 0, 50, 50))


boxes = st.tuples(
    st.integers(-20, 90), st.integers(-20, 70), st.integers(1, 50), st.integers(1, 50)
)
tracks = st.tuples(st.integers(-(10**5), 10**6), st.lists(boxes, min_size=1, max_size=4))


@given(st.lists(tracks, min_size=1, max_size=70), st.integers(1, 40), st.integers(1, 40))
def test_the_cropper_equals_a_brute_force_crop(specs, height, width):
    made = [
        Track(
            0,
            start + 70_000 * np.arange(len(rows) + 1),
            np.array([(x, y, x + w, y + h) for x, y, w, h in rows]),
        )
        for start, rows in specs
    ]
    events, found = EVENTS[::10].copy(), {}
    cropper = Cropper(made, (60, 80), (height, width))
    for part in np.array_split(events, 3):
        for place, cropped in cropper.crop(part):
            found.setdefault(place, []).append(cropped)
    for place, track in enumerate(made):
        ours = join_events(found.get(place, []))
        for index, box in enumerate(track.boxes):
            times = track.edges_us[index : index + 2]
            mine, theirs = inside(ours, *times, 0, 0, width, height), inside(events, *times, *box)
            assert mine[["t", "p"]].tolist() == theirs[["t", "p"]].tolist()
            for name, low, high, side in (("x", *box[::2], width), ("y", *box[1::2], height)):
                exact = (theirs[name] - low + 0.5) * side / (high - low)
                assert (np.abs(mine[name] + 0.5 - exact) <= (side / (high - low) + 1) / 2).all()


def test_enlarging_leaves_no_grid(crop):
    store = crop(
        "1,1,1,1,8,8\n10,1,1,1,8,8\n",
        "--fps",
        10,
        "--height",
        20,
        "--width",
        20,
        events=random_events(200_000, 8, 8, 10**6),
    )
    total = store.frames("r/1").sum((0, 1))
    assert total.min() > 0.75 * total.max() * 0.9


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffWalk one\r\n\r\nFrame,ID,Left,Top,Width,Height,Conf\r\n" + MOT.replace("\n", "\r\n"),
        MOT.replace(",", ";").replace(";20;", ";20,0;") + ";;;;\n",
        MOT.replace(",", "\t"),
        MOT.replace(",", "  "),
        MOT + "5,3,1,1,9,9,0\n",
        "id,frame,bb_left,bb_top,w,h\n7,1,11,21,20,30\n7,10,29,21,20,30\n9,4,41,1,10,50\n9,3,41,1,10,50",
    ],
    ids=range(6),
)
def test_mot_as_people_save_it(crop, text):
    assert contents(crop(text, "--fps", 10)) == contents(crop(MOT, "--fps", 10))


def test_yolo_json_and_mot_agree(crop):
    expected = contents(crop("1,1,11,16,20,30\n3,1,31,16,20,30\n"))
    yolo = {
        "y/v_1.txt": "0 .25 .5 .25 .5 0.9 1\n2 .1 .1 .1 .1 0.9 2\n",
        "y/v_3.txt": "0 .5 .5 .25 .5 1",
    }
    assert contents(crop(yolo | {"y/classes.txt": "person"}, name="y")) == expected
    text = json.dumps([[[10, 15, 30, 45], 0], [[30, 15, 50, 45], 2]])
    assert contents(crop(text, name="b.json")) == expected


def test_padding_gaps_and_minimum_length(crop):
    text = "".join(f"{frame},1,21,21,10,20\n" for frame in (1, 2, 3, 8, 9))
    store = crop(text, "--fps", 10, "--pad", 0.5, "--max-gap-ms", 300)
    assert ([each.key for each in store.tracklets], store.height, store.width) == (
        ["r/1", "r/1-2"],
        40,
        20,
    )
    store = crop(text, "--fps", 10, "--max-gap-ms", 300, "--min-ms", 250, "--count", 10)
    assert set(store.frames("r/1").sum((1, 2, 3))[:-1]) == {10}
    assert len(store.tracklets) == 1


def test_events_and_boxes_keep_one_origin(crop):
    late = EVENTS.copy()
    late["t"] += 5_000_000
    expected = crop(MOT, "--fps", 10).frames("r/9").sum((1, 2, 3))
    shifted = crop("53,9,41,1,10,50\n54,9,41,1,10,50\n", "--fps", 10, events=late)
    for store in (shifted, crop(MOT, "--fps", 10, "--offset-ms", 5000, events=late)):
        assert np.array_equal(store.frames("r/9").sum((1, 2, 3)), expected)
    assert "--offset-ms 5000" in crop(MOT, "--fps", 10, events=late, fails=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("900,1,1,1,9,9\n", "miss the time span"),
        ("1,1,1,1,9,9\n900,1,1,1,9,9\n", "--trim"),
        ("1,1,500,1,9,9\n", "outside the sensor"),
        ("1,1,1,1,9,9\n1,1,2,2,9,9\n", "two boxes in frame 1"),
        ("1,1,1,1,9,9\n2,1,1,x,9,9\n", "line 2: 'x' is not a number"),
        ("# mine\n#REF!,1,1,1,9,9\n", "line 2: '#REF!' is not a number"),
        ("1,1,1,1,0,9\n", "no area"),
        ('1,1,"1,041",1,9,9\n', "without a sign for thousands"),
        ("-1,1,1,1,9,9\n", "from 1 or from 0"),
        ("frame,id,x,y,size,depth\n1,1,1,1,9,9\n", "columns must be"),
    ],
)
def test_bad_boxes_name_the_cause(crop, text, cause):
    assert cause in crop(text, "--fps", 10, fails=True)


def test_a_rate_that_cannot_be_right_is_asked_for(crop):
    assert "--fps" in crop(MOT, events=random_events(999, 60, 80, 9 * 10**6), fails=True)


def test_trimming_drops_boxes_past_the_end(crop):
    text = "".join(f"{frame},1,1,1,9,9\n" for frame in range(1, 90))
    assert crop(text, "--fps", 10, "--trim").edges_us("r/1")[-1] == 1_000_000


def test_hot_pixels_and_lone_events_go(crop):
    edge = [(1000 * x + y, x, y, 1) for x in range(10, 30) for y in range(10, 20)]
    hot, lone = [(100 * t, 50, 50, 0) for t in range(300)], [(9, 70, 5, 0), (20_000, 60, 30, 0)]
    events = sort_events(events_of(*edge, *hot, *lone))
    for options, expected in (
        ((), [302, 200]),
        (("--hot-pixels",), [2, 200]),
        (("--denoise-ms", 5), [0, 199]),
    ):
        frames = crop("1,1,1,1,80,60\n", *options, events=events).frames("r/1")
        assert frames.sum((0, 2, 3)).tolist() == expected


@pytest.fixture
def manifest(cli, tmp_path):
    (tmp_path / "my data").mkdir()
    for seed, name in enumerate("ab"):
        write_events(
            tmp_path / f"my data/{name}.h5", random_events(9000, 60, 80, 10**6, seed), 60, 80
        )
    (tmp_path / "gt.txt").write_text(MOT)

    def run(text, name="store", fails=False):
        (tmp_path / "m.csv").write_bytes(text.encode())
        output = cli("crop", tmp_path / "m.csv", "-o", tmp_path / name, "--fps", 10, fails=fails)
        return output if fails else open_store(tmp_path / name)

    return run


MANIFEST = """recording,camera,boxes,track,person
my data/a.h5,hall,gt.txt,7,Ann
my data/a.h5,hall,gt.txt,9,4
my data/b.h5,2,gt.txt,9,Ann
"""


def test_a_track_id_is_never_a_person_across_recordings(manifest):
    store = manifest(MANIFEST)
    assert [(each.person, each.camera) for each in store.tracklets] == [
        ("Ann", "hall"),
        (4, "hall"),
        ("my data/b.h5#7", 2),
        ("Ann", 2),
    ]
    split = store.split(0)
    assert {each.person for each in split.train + split.gallery} == {"Ann", 4}


def test_a_manifest_as_a_spreadsheet_saves_it(manifest):
    text = (
        "\ufeffOur recordings;;;;\r\n;;;;\r\nPerson; Track ;RECORDING;Camera;Boxes;Remarks\r\n"
        'Ann;7;"my data\\a.h5";hall;gt.txt;"two\r\nlines"\r\n4,0;9,0;my data\\a.h5;;\r\n'
        "Ann ;9;my data/b.h5;2;gt.txt\r\n;;;;"
    )
    assert contents(manifest(text, "saved")) == contents(manifest(MANIFEST))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("my data/a.h5,hall,gt.txt,7,Bo", "already person Ann"),
        ("my data/b.h5,3,gt.txt,7,Bo", "already has camera 2"),
        ("my data/b.h5,2,gt.txt,8,Bo", "no track 8"),
        ("my data/b.h5,2,gt.txt,7,ann", "differ only in case"),
        ("c.h5,2,gt.txt,7,Bo", "c.h5: no such file"),
    ],
)
def test_a_contradictory_manifest_is_refused(manifest, row, cause):
    assert cause in manifest(MANIFEST + row, fails=True)


def test_a_misspelled_column_is_not_ignored(manifest):
    assert "perhaps to track" in manifest(MANIFEST.replace("track", "trak"), fails=True)
    late = MANIFEST.replace("person", "person,start_ms")
    assert "perhaps to offset_ms" in manifest(late, fails=True)


@pytest.mark.parametrize("name", ["id", "Track ID"])
def test_the_track_column_has_other_names(manifest, name):
    assert contents(manifest(MANIFEST.replace("track", name), "other")) == contents(
        manifest(MANIFEST)
    )


def test_one_person_cannot_be_in_two_places(manifest):
    assert "cannot both be Ann" in manifest(MANIFEST.replace("9,4", "9,Ann"), fails=True)
    everyone = "recording,camera,boxes,person\nmy data/a.h5,1,gt.txt,Bo\n"
    assert "cannot both be Bo" in manifest(everyone, fails=True)


def test_cells_mean_what_people_mean_by_them(tmp_path):
    path = tmp_path / "m.csv"
    path.write_text(
        "person,recording,camera,boxes,offset_ms,Frame rate,notes\n# Left out:\n"
        '#12,a.h5,1,a.txt,"2,000",25,red coat; hat\nAnn,b.h5,2,b.txt,auto,,one; two\n'
    )
    a, b = read_manifest(path).values()
    assert (a.people, a.offset_ms, a.fps, b.offset_ms) == ({None: "#12"}, 2000, 25, "auto")
    path.write_text("recording;camera;offset_ms;fps\na.h5;1;2,000;29,97\n")
    with pytest.raises(InputError, match="may be 2000 or 2"):
        read_manifest(path)


def test_a_recording_that_is_added_is_the_only_one_cropped(manifest, tmp_path):
    manifest(MANIFEST.replace("my data/b.h5,2,gt.txt,9,Ann\n", ""))
    first = tmp_path / "store/shards/00000.h5"
    written = first.stat()
    grown = manifest(MANIFEST)
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    assert contents(grown) == contents(manifest(MANIFEST, "at-once"))


def test_unlabelled_tracks_are_in_no_split(crop):
    store = crop(MOT, "--fps", 10)
    assert (store.split_count, [store.is_labelled(each) for each in store.tracklets]) == (
        0,
        [False] * 2,
    )
    declared = crop(MOT, "--fps", 10, "--test-people", 9).split(0)
    assert ([each.person for each in declared.train], declared.query[0].person) == ([7], 9)


def test_pets_from_video_to_its_nineteen_tracks(cli, shared, tmp_path):
    pets, raw = shared / "data/pets", tmp_path / "pets.raw"
    cli(
        "simulate",
        pets / "vtest.avi",
        "-o",
        raw,
        "--upsample",
        1,
        "--pos-thres",
        0.5,
        "--neg-thres",
        0.5,
    )
    cli(
        "crop",
        raw,
        "--boxes",
        pets / "gt.txt",
        "--fps",
        10,
        "--window-ms",
        100,
        "-o",
        tmp_path / "s",
    )
    store, events = open_store(tmp_path / "s"), read_events(raw).events
    assert len(store.tracklets) == 19
    cuts = np.ascontiguousarray(events["t"]).searchsorted(np.arange(796) * 10**5)
    sums = {each.person: iter(store.frames(each.key).sum((1, 2, 3))) for each in store.tracklets}
    for frame, track, *box in np.loadtxt(pets / "gt.txt", delimiter=",")[:, :6]:
        left, top, width, height = np.floor(np.array(box) - [1, 1, 0, 0] + 0.5)
        window = events[cuts[int(frame) - 1] : cuts[int(frame)]]
        assert next(sums[track]) == len(
            inside(window, 0, 1e9, left, top, left + width, top + height)
        )
