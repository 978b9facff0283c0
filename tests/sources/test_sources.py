import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import noise, save_images, save_people
from scipy.io import loadmat, savemat

from eventreid_data import InputError, open_store
from eventreid_data.evaluation import score
from eventreid_data.sources.matlab import read_mat
from eventreid_data.sources.prid import PEOPLE
from eventreid_data.sources.registry import read_source


def pictures_for(*place):
    return noise(3, seed=sum(map(ord, str(place))) + hash(place) % 10**6)


def mars(root):
    (root / "info").mkdir(parents=True)
    for part, people in (("train", (1, 3)), ("test", (-1, 0, 2))):
        rows = []
        for person in people:
            name = "00-1" if person < 0 else f"{person:04d}"
            for camera in (1, 2):
                pattern = f"{name}C{camera}T0001F{{:03d}}.jpg"
                save_images(root / f"bbox_{part}" / name, pictures_for(person, camera), pattern)
                rows.append([3 * len(rows) + 1, 3 * len(rows) + 3, person, camera])
        savemat(root / f"info/tracks_{part}_info.mat", {f"track_{part}_info": rows})
    savemat(root / "info/query_IDX.mat", {"query_IDX": [5]})
    return 4, 1, 4


def prid(root):
    for camera in "ab":
        for person in PEOPLE:
            folder = root / f"multi_shot/cam_{camera}/person_{person:04d}"
            save_images(folder, noise(2, 4, 4, seed=person))
    splits = [{"test": [f"person_{person:04d}" for person in PEOPLE[:89]]}]
    (root / "splits_prid2011.json").write_text(json.dumps(splits))
    return 178, 89, 89


def ilids(root):
    for camera in (1, 2):
        for person in (1, 2, 5, 9):
            folder = root / f"sequences/cam{camera}/person{person:03d}"
            save_images(folder, pictures_for(person, camera))
    savemat(root / "train_test_splits_ilidsvid.mat", {"ls_set": [[3, 1, 2, 4]]})
    return 4, 2, 2


def duke(root):
    for part, person, name in (
        ("train", 1, "0001_C6_F{0:04d}_X3{0}0.jpg"),
        ("query", 2, "0002C1F{0:04d}X3{0}0.jpg"),
        ("gallery", 2, "0002_C2_F{0:04d}_X3{0}0.jpg"),
        ("gallery", 7001, "7001_C2_F{0:04d}_D3{0}0.jpg"),
    ):
        save_images(root / part / f"{person:04d}/0003", pictures_for(part, person), name)
    return 1, 1, 2


def lsvid(root):
    for folder in ("list_sequence", "test/data"):
        (root / folder).mkdir(parents=True)
    for part in ("train", "test"):
        lines = []
        for camera in (1, 12):
            prefix = f"tracklet_{part}/0000/0000_01_{camera:02d}_00_"
            save_images(
                root / prefix[:-15], pictures_for(part, camera), prefix[-14:] + "{:04d}.jpg"
            )
            lines.append(f"{prefix} 0\r\n")
        (root / f"list_sequence/list_seq_{part}.txt").write_text("".join(lines))
    tables = {"info_test": [[1, 3, 0, 1], [4, 6, 0, 12]], "query": [2]}
    savemat(root / "test/data/info_test.mat", tables)
    return 2, 1, 2


def folder(root):
    save_people(root, (1, 2, "Ann Lee", "Bo"))
    return 4, 4, 4


def test_duke_takes_time_from_the_names(cli, tmp_path):
    duke(tmp_path / "duke")
    cli("convert", "duke", tmp_path / "duke", "-o", tmp_path / "store")
    edges_us = open_store(tmp_path / "store").edges_us("train/0001/0003")
    assert edges_us.tolist() == [0, 166_667, 333_333]


def test_a_missing_split_file_or_folder_is_named(cli, tmp_path):
    prid(tmp_path / "prid")
    command = ("convert", "prid", tmp_path / "prid", "-o", tmp_path / "store")
    (tmp_path / "prid/splits_prid2011.json").unlink()
    assert "splits_prid2011.json" in cli(*command, fails=True)
    shutil.rmtree(tmp_path / "prid/multi_shot/cam_b/person_0002")
    assert "cam_b/person_0002: the folder is missing" in cli(
        *command, "--seeded-splits", fails=True
    )
    assert "10 unofficial" in cli(*command, "--seeded-splits", "--skip-bad")


def test_a_home_made_split_file_is_honoured_and_unofficial(tmp_path):
    for camera in "ab":
        (tmp_path / f"multi_shot/cam_{camera}").mkdir(parents=True)

    def splits_of(train, test):
        names = [[f"person_{person:04d}" for person in part] for part in (train, test)]
        (tmp_path / "splits_prid2011.json").write_text(
            json.dumps([{"train": names[0], "test": names[1]}])
        )
        return read_source("prid", tmp_path).official_splits()

    (split,) = splits_of([5, 7, 8], [1, 2])
    assert (len(split.train), len(split.query), split.official) == (6, 2, False)
    with pytest.raises(InputError, match="person 2 is in both"):
        splits_of([2, 7], [1, 2])


def test_name_lists_read_as_people_save_them(tmp_path):
    mars(tmp_path)
    expected = read_source("mars", tmp_path).footage
    names = sorted(path.name for path in (tmp_path / "bbox_train").glob("*/*"))
    text = "\ufeffTraining images\r\n\r\n" + "".join(f'"{name}" \r\n' for name in names) + "\r\n"
    (tmp_path / "info/Train_Name.TXT").write_bytes(text.encode())
    assert read_source("mars", tmp_path).footage == expected


def test_test_people_make_the_one_split(cli, pictures, tmp_path):
    command = ("convert", "folder", pictures, "-o", tmp_path / "store", "--test-people")
    assert "names 99" in cli(*command, "3,99", fails=True)
    cli(*command, "03, 7")
    store = open_store(tmp_path / "store")
    assert (store.split_count, {each.person for each in store.split(0).query}) == (1, {3, 7})


@pytest.mark.parametrize(("name", "people"), [("prid", 178), ("ilids", 300)])
def test_official_splits_halve_the_people(shared, tmp_path, name, people):
    subprocess.run([sys.executable, shared / "tools/standin.py", name, tmp_path / name], check=True)
    splits = read_source(name, tmp_path / name).official_splits()
    sizes = [(len(each.train), len(each.query), len(each.gallery)) for each in splits]
    assert sizes == [(people, people // 2, people // 2)] * 10
    assert all(each.official for each in splits)


def test_both_prid_split_files_agree(shared, tmp_path):
    found = []
    for name in ("splits_prid2011.json", "train_test_splits_prid.mat"):
        root = tmp_path / name[-3:]
        for camera in "ab":
            (root / f"multi_shot/cam_{camera}").mkdir(parents=True)
        shutil.copy(shared / "data/splits/prid" / name, root)
        found.append(read_source("prid", root).official_splits())
    assert found[0] == found[1]
    assert all(each.official for each in found[0])


def test_the_official_mars_tables_give_the_official_protocol(shared, tmp_path):
    info = shutil.copytree(
        shared / "data/splits/mars", tmp_path / "info", copy_function=shutil.copy
    )
    info.chmod(0o755)
    for part in ("train", "test"):
        (tmp_path / f"bbox_{part}").mkdir()
        table = loadmat(info / f"tracks_{part}_info.mat")[f"track_{part}_info"].tolist()
        names = (
            f"{'00-1' if person < 0 else f'{person:04d}'}C{camera}T{row:05d}F{frame:03d}.jpg\n"
            for row, (first, last, person, camera) in enumerate(table)
            for frame in range(last - first + 1)
        )
        (info / f"{part}_name.txt").write_text("".join(names))
    source = read_source("mars", tmp_path)
    (split,), by_key = source.official_splits(), {each.key: each for each in source.footage}
    assert (len(split.train), len(split.query), len(split.gallery)) == (8298, 1980, 11_310)
    assert split.official

    def valid_queries(gallery):
        ids = [
            [getattr(by_key[key], name) for key in part]
            for name in ("person", "camera")
            for part in (split.query, gallery)
        ]
        return score(np.random.default_rng(0).random((1980, len(gallery))), *ids).queries

    assert valid_queries(split.gallery) == 1980
    assert valid_queries(sorted(set(split.gallery) - set(split.query))) == 1840


def test_the_lsvid_tables_read_in_both_matlab_formats(shared):
    folder = shared / "data/splits/lsvid"
    assert read_mat(folder / "info_test.mat", "info_test").shape == (11_333, 4)
    assert read_mat(folder / "info_test.mat", "query").size == 3504
    assert read_mat(folder / "info_val.mat", "info_test").shape[1] == 4
