import json

import numpy as np
import pytest
from box_scenes import said
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError
from eventreid_data.boxes.box import Box, by_track
from eventreid_data.boxes.files import read_boxes
from eventreid_data.boxes.files.mot import mot_text
from eventreid_data.boxes.tracker import link

PERSON = Box(0, 7, 10, 20, 30, 70)


@pytest.fixture
def read(tmp_path):
    def run(files, name="b.txt", **keywords):
        for file, text in (files if isinstance(files, dict) else {name: files}).items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)
        return read_boxes(tmp_path / name, 100, 200, **keywords).boxes

    return run


@pytest.mark.parametrize(
    "text",
    [
        "frame_id,track_id,class_id,x,y,w,h\n1,7,0,11,21,20,50\n1,8,2,5,5,9,9\n",
        "frame_id,track_id,x,y,w,h,class_id\n1,7,11,21,20,50,0\n1,8,5,5,9,9,2\n",
        "Label;Frame;ID;xmin;ymin;xmax;ymax\nperson;1;7;11;21;31;71\ncar;1;8;5;5;9;9\n",
        "# frame id cx cy w h\n1 7 21 46 20 50\n",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n1,7,11,21,20,50,1,3,4,0\n",
        "1,7,11,21,20,50,1,3,4,0\n",
        "1,7,11,21,20,50,1,1,0.8\n1,8,5,5,9,9,1,3,1\n1,9,5,5,9,9,0,1,1\n",
        "1 7 11 21 20 50 1 0 -1\n1 8 5 5 9 9 1 1 -1\n",
        "0,7,11,21,20,50\n",
    ],
    ids=range(9),
)
def test_every_layout_gives_the_person_alone(read, text):
    assert read(text) == [PERSON]


def test_what_is_left_out_is_said(read):
    with said() as lines:
        read(
            "frame,id,x,y,w,h,conf,class,mood\n1,7,1,1,9,9,1,0,ok\n2,7,1,1,9,9,0,0\n1,8,1,1,9,9,1,2"
        )
    for left_out in ("1 column: mood", "1 box of class 2", "1 box of confidence 0"):
        assert left_out in "\n".join(lines)


def test_confidences_that_are_all_zero_are_named(read):
    with pytest.raises(InputError, match="every box has a confidence of 0"):
        read("1,7,11,21,20,50,0,-1,-1,-1\n")


def test_a_list_of_classes_says_which_is_the_person(read):
    files = {
        "gt/gt.txt": "1,8,5,5,9,9,1,1,1\n1,7,11,21,20,50,1,2,1",
        "gt/labels.txt": "car\nPerson",
    }
    assert read(files, ".") == [PERSON]
    assert [box.track for box in read(files, "gt/gt.txt", person_class="car")] == [8]
    with pytest.raises(InputError, match=r"1 \(car\) and 2 \(bike\).*person_class"):
        read(files | {"gt/labels.txt": "car\nbike"}, "gt/gt.txt")


@pytest.mark.parametrize(
    ("names", "folder"),
    [
        ({"y/classes.txt": "bag\nperson\n"}, "y"),
        ({"y/obj.names": "bag\nperson\n", "y/train.txt": "data/frame_1.png"}, "y/obj_train_data"),
        (
            {"y/data.yaml": "names: ['bag', 'person']", "y/README.roboflow.txt": ""},
            "y/train/labels",
        ),
    ],
)
def test_yolo_datasets_name_their_classes(read, names, folder):
    files = names | {f"{folder}/v_1.txt": "0 .5 .5 .1 .1 8\n1 .1 .45 .1 .5 7\n"}
    for given_folder in ("y", folder):
        (box,) = read(files, given_folder)
        assert box == pytest.approx(PERSON)


@pytest.mark.parametrize(
    ("sixths", "tracks"),
    [(["0.9", "1"], [None, None]), (["1", "1"], [None, None]), (["1", "2"], [1, 2])],
)
def test_a_sixth_number_is_read_alike_in_a_whole_folder(read, sixths, tracks):
    rows = "".join(f"0 {0.2 + 0.5 * n} .5 .1 .1 {sixth}\n" for n, sixth in enumerate(sixths))
    assert [box.track for box in read({"y/v_1.txt": rows}, "y")] == tracks


def test_two_videos_in_one_folder_are_refused(read):
    with pytest.raises(InputError, match="not two frames of one video"):
        read({"y/a_1.txt": "0 .5 .5 .1 .1", "y/b_2.txt": "0 .5 .5 .1 .1"}, "y")


def test_event_reid_labels_count_from_one(read):
    text = json.dumps({"bounding_boxes": [[[10, 20, 30, 70], 1]]})
    assert read(text, "label.json") == [PERSON._replace(track=1)]


def test_prophesee_classes_follow_the_sensor(tmp_path):
    fields = [(name, "<i8") for name in ("t", "x", "y", "w", "h", "class_id", "track_id")]
    np.save(tmp_path / "b.npy", np.array([(5, 1, 1, 9, 9, 0, 3), (5, 1, 1, 9, 9, 1, 4)], fields))
    assert [box.track for box in read_boxes(tmp_path / "b.npy", 240, 304).boxes] == [4]
    assert [box.track for box in read_boxes(tmp_path / "b.npy", 720, 1280).boxes] == [3]
    with pytest.raises(InputError, match="person_class"):
        read_boxes(tmp_path / "b.npy", 480, 640)


@given(st.lists(st.tuples(*[st.integers(0, 999)] * 4, *[st.integers(1, 99)] * 2), min_size=1))
def test_mot_text_is_read_back(tmp_path_factory, rows):
    boxes = [Box(frame, track, x, y, x + w, y + h) for frame, track, x, y, w, h in rows]
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text(mot_text(boxes))
    assert read_boxes(path, 100, 100).boxes == boxes


def test_boxes_without_ids_are_linked_by_their_motion():
    def walker(frames, left, pace, top):
        return [Box(n, None, left + pace * n, top, left + pace * n + 20, top + 50) for n in frames]

    crossing = [walker(range(60), 0, 4, 100), walker(range(60), 240, -4, 104)]
    newcomer = walker(range(61, 70), 280, 0, 10)
    tracks = by_track(link([*crossing[0], *crossing[1], *newcomer], 30)).values()
    assert [[box._replace(track=None) for box in track] for track in tracks] == [
        *crossing,
        newcomer,
    ]
