from dataclasses import replace

import h5py
import pytest
from helpers import contents, flip_byte, random_events, save_people
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, write_events
from eventreid_data.pipeline.convert import convert
from eventreid_data.pipeline.crop import crop
from eventreid_data.pipeline.people import Label, read_people
from eventreid_data.pipeline.relabel import relabel
from eventreid_data.pipeline.resplit import new_splits
from eventreid_data.sources.splits import own_splits
from eventreid_data.store.reader import Store
from eventreid_data.tracklets import Tracklet


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    """Tracks 1 and 2 are in view together. Tracks 3 and 4 follow, each as the last one ends."""
    folder = tmp_path_factory.mktemp("hall")
    write_events(folder / "hall.h5", random_events(9000, 40, 80, 10**6), 40, 80)
    spans = {1: (1, 4), 2: (2, 4), 3: (5, 7), 4: (8, 10)}
    rows = (f"{frame},{track},{9 * track},11,9,10\n" for track in spans for frame in spans[track])
    (folder / "gt.txt").write_text("".join(rows))
    how = {"boxes": folder / "gt.txt", "fps": 10, "check_boxes": False, "keep_events": True}
    return crop(folder / "hall.h5", folder / "store", workers=1, **how)


@pytest.fixture(scope="module")
def tested_on_3_and_4(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chosen")
    root = save_people(folder / "root", range(1, 5), length=2)
    return convert("folder", root, folder / "store", test_people=(3, 4), workers=1)


def test_labels_change_and_arrays_do_not(cli, hall, tmp_path):
    rows = "hall/1,Ann,confirmed\nhall/2,,\nhall/3,Ann,suggested\nhall/4,Bo,discarded\n"
    (tmp_path / "people.csv").write_text(f"key,person,status\n{rows}")
    said = cli("relabel", hall.path, tmp_path / "people.csv", "-o", tmp_path / "named")
    named = Store(tmp_path / "named")
    assert "3 tracklets (1 unlabelled), 1 person" in said
    assert list(contents(named).values()) == list(contents(hall).values())[:3]
    assert [named.is_labelled(each) for each in named.tracklets] == [True, False, True]
    assert [named.is_suggested(each) for each in named.tracklets] == [False, False, True]
    for each in named.tracklets:
        old = hall.tracklet(each.key)
        assert replace(each, person=old.person, shard=old.shard) == old
    for split in named.manifest.splits:
        assert {*split.train, *split.query, *split.gallery} == {"hall/1", "hall/3"}
    assert named.notes == hall.notes
    with h5py.File(named.path / "shards/00000.h5") as shard:
        assert shard["hall%2F1"].attrs["person"] == "Ann"
    assert "whole" in cli("verify", named.path)


def test_two_tracklets_seen_at_once_are_never_one_person(hall, tmp_path):
    assert hall.seen_together() == [("hall/1", "hall/2")]
    with pytest.raises(InputError, match="hall/1 and hall/2 are both Ann"):
        relabel(hall, {"hall/1": "Ann", "hall/2": "Ann"}, tmp_path / "named")
    assert not (tmp_path / "named").exists()


def test_an_unlabelled_tracklet_shares_no_name_with_a_person(hall, tmp_path):
    named = relabel(hall, {"hall/1": 2}, tmp_path / "named")
    assert len({each.person for each in named.tracklets}) == 4


@pytest.mark.parametrize(
    "text",
    [
        "key,person\nhall/1,Ann Lee\nhall/2,7\nhall/3,'=x\nhall/4,\n",
        "\ufeffWho, and when\r\n\r\nPerson;Note;KEY\r\nAnn\xa0Lee;a,b;hall/1\r\n7,0;;hall/2\r\n"
        ";;\r\n=x;;Hall/3\r\n;;hall\\4\r\n",
        'key\tperson\n# checked\nhall/1\t"Ann Lee"\nhall/2\t007\n'
        "key\tperson\nhall/3\t=x\nhall/4\t\n",
    ],
)
def test_the_table_reads_however_it_was_saved(hall, tmp_path, text):
    (tmp_path / "people.csv").write_bytes(text.encode())
    people = {"hall/1": "Ann Lee", "hall/2": 7, "hall/3": "=x", "hall/4": None}
    assert read_people(tmp_path / "people.csv", hall) == {k: Label(v) for k, v in people.items()}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("hall/9,Ann,", "line 2: .* has no tracklet hall/9"),
        ("01-Feb,Ann,", "turned it into a date"),
        ("hall/1,Ann,\nhall/1,Bo,", "line 3: an earlier row"),
        ("hall/1,Ann,\nhall/3,ann,", "one spelling"),
        ("hall/1,#N/A,", "is no name"),
        ("hall/1,Lee, Ann,confirmed", "more cells"),
        ("hall/1,Ann,sure", "status must be"),
        ("", "no rows"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(hall, tmp_path, rows, cause):
    (tmp_path / "people.csv").write_text(f"key,person,status\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        relabel(hall, tmp_path / "people.csv", tmp_path / "named")


def test_damage_is_not_copied_under_a_new_checksum(tmp_path):
    store = convert("folder", save_people(tmp_path / "root"), tmp_path / "store", workers=1)
    flip_byte(store.path / "shards/00001.h5")
    with pytest.raises(InputError, match=r"00001\.h5: damaged"):
        relabel(store.path, {}, tmp_path / "named")


def test_seeded_splits_are_those_of_a_store_made_with_the_new_names(store, tmp_path):
    people = {each.key: f"p{each.person // 2}" for each in Store(store).tracklets}
    named = relabel(store, people, tmp_path / "named")
    assert named.manifest.splits == own_splits(named.tracklets)
    chosen = relabel(store, people, tmp_path / "chosen", test_people=["p1"])
    assert {each.person for each in chosen.split(0).query} == {"p1"}


def test_a_chosen_split_is_followed_under_new_names(tested_on_3_and_4, tmp_path):
    people = {"3/cam1": "Ann", "3/cam2": "Ann", "4/cam1": 1}
    named = relabel(tested_on_3_and_4, people, tmp_path / "named")
    assert [each.key for each in named.split(0).query] == ["3/cam1", "3/cam2", "4/cam2"]
    assert named.settings["test_people"] == [4, "Ann"]


@given(st.lists(st.sampled_from([None, -1, 1, 2, 3, 4, "Ann"]), min_size=8, max_size=8))
def test_no_labels_put_a_person_on_both_sides(tested_on_3_and_4, people):
    store = tested_on_3_and_4
    named = {each.key: person for each, person in zip(store.tracklets, people, strict=True)}
    labelled = [Tracklet(key, named[key], key[2:]) for key in named if named[key] is not None]
    (split,) = new_splits(store, labelled, ())
    tested = {*split.query, *split.gallery}
    assert not {named[key] for key in split.train} & {named[key] for key in tested}
    assert not tested & set(store.manifest.splits[0].train)
    assert {key for key in named if named[key] not in (None, -1)} <= {*split.train, *tested}
    assert all(named[key] is not None for key in (*split.train, *tested))
