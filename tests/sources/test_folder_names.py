"""Who is who in a user's own folders, and what is said of the rest."""

import logging

import pytest
from helpers import noise, save_images

from eventreid_data import InputError
from eventreid_data.sources.registry import read_source


@pytest.fixture
def read(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("eventreid_data"), "propagate", True)

    def read(*places):
        for place in places:
            save_images(tmp_path / place, noise(2))
        return read_source("folder", tmp_path)

    return read


@pytest.mark.parametrize(
    "places",
    [
        ("01/c1", "1/c1"),
        ("Ann/cam1", "ann/cam2"),
        ("Ann/cam1", "Bo/Cam1"),
        ("Zo\u00eb/c1", "Zoe\u0308/c2"),
        ("train/007/c1", "test/7/c1"),
    ],
)
def test_two_spellings_of_one_name_are_refused(read, places):
    with pytest.raises(InputError, match="differ only in case, form or leading zeros"):
        read(*places)


def test_a_camera_that_is_a_number_is_that_number(read):
    assert {each.camera for each in read("1/01", "2/1").footage} == {1}


@pytest.mark.parametrize(
    ("places", "parts"),
    [
        (("Train/1/a", "Test/2/a", "Test/2/b"), ("0", "12", "12")),
        (("train/1/a", "query/2/a", "gallery/2/b"), ("0", "1", "2")),
        (("train/1/a", "val/2/a"), ("0", "1", "1")),
        (("train/1/a", "val/2/a", "test/3/a"), ("0", "2", "2")),
    ],
)
def test_folders_of_parts_give_the_split(read, places, parts):
    (split,) = read(*places).official_splits()
    expected = [[places[int(number)] for number in part] for part in parts]
    assert [split.train, split.query, split.gallery, split.official] == [*expected, False]


def test_a_person_on_both_sides_is_refused(read):
    with pytest.raises(InputError, match="person 1 is among both"):
        read("train/1/a", "test/1/b")


def test_nothing_is_left_out_unsaid(read, tmp_path, caplog):
    (tmp_path / "3/empty").mkdir(parents=True)
    save_images(tmp_path / "1/a", noise(1))
    for name in ("1/a/clip.ts", "1/a/b.M2TS", "1/a/photo.heic", "notes.txt", "1/a/.DS_Store"):
        (tmp_path / name).touch()
    dataset = read("1/a", "2/a/walk", "2/a/walk/deeper")
    assert [each.key for each in dataset.footage] == [
        "1/a",
        "1/a/b.M2TS",
        "1/a/clip.ts",
        "2/a/walk",
    ]
    for name in ("1/a/photo.heic", "notes.txt", "3/empty", "2/a/walk/deeper"):
        assert name in caplog.text
    assert "DS_Store" not in caplog.text


@pytest.mark.parametrize("link", ["3", "1/b", "1/a/walk"])
def test_a_link_that_leads_nowhere_is_refused(read, tmp_path, link):
    read("1/a", "2/a")
    (tmp_path / link).symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match=f"{link}: is a link that leads nowhere"):
        read()
