"""An output is replaced only once its successor is whole, and only our own files are deleted."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError
from eventreid_data._support.files import folder_record, new_file, new_folder, settle, sole_writer

RECORD = "record.json"


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, files, unlisted=()):
    with new_folder(folder, RECORD, {"files": files}, True, unlisted) as successor:
        put(successor, files)


def held(folder):
    """Every file but the record and the list of files."""
    paths = (each for each in folder.rglob("*") if each.name not in (RECORD, ".eventreid-files"))
    return {
        each.relative_to(folder).as_posix(): each.read_text() for each in paths if each.is_file()
    }


def test_our_files_go_added_ones_stay_and_edited_ones_are_kept(tmp_path):
    write(tmp_path, {"a/gone": "1", "b/gone": "1", "boxes.txt": "1"})
    put(tmp_path, {"b/best.pt": "trained", "boxes.txt": "2", "new": "mine"})
    write(tmp_path, {"boxes.txt": "3", "new": "3"})
    assert held(tmp_path) == {
        "boxes.txt": "3",
        "new": "3",
        "b/best.pt": "trained",
        "kept-1/boxes.txt": "2",
        "kept-1/new": "mine",
    }
    assert not (tmp_path / "a").exists()


NAMES = st.sets(st.sampled_from(["a", "b", "c/a", "c/b", "c/d/a", "e/a"]))


@given(old=NAMES, mine=NAMES, new=NAMES)
def test_nothing_of_the_user_is_ever_lost(tmp_path_factory, old, mine, new):
    folder = tmp_path_factory.mktemp("output")
    write(folder, dict.fromkeys(old, "old"))
    put(folder, {name: f"my {name}" for name in mine})
    write(folder, dict.fromkeys(new, "new"))
    moved = {name: f"kept-1/{name}" for name in mine & (old | new)}
    expected = {moved.get(name, name): f"my {name}" for name in mine} | dict.fromkeys(new, "new")
    assert held(folder) == expected


def test_a_folder_without_a_list_loses_nothing_and_is_not_left_mixed(tmp_path):
    put(tmp_path, {RECORD: '{"format": "npz"}', "1.npz": "old", "2.npz": "old", "notes": "mine"})
    write(tmp_path, {"1.npz": "new"}, unlisted=["*.npz"])
    old = {"kept-1/1.npz": "old", "kept-1/2.npz": "old"}
    assert held(tmp_path) == {"1.npz": "new", "notes": "mine"} | old


def test_files_that_were_moved_behind_a_link_are_not_ours_to_delete(tmp_path):
    write(tmp_path / "out", {"images/a": "old"})
    (tmp_path / "out/images").rename(tmp_path / "elsewhere")
    (tmp_path / "out/images").symlink_to(tmp_path / "elsewhere")
    write(tmp_path / "out", {"images/a": "new"})
    assert held(tmp_path / "elsewhere") == {"a": "old"}
    assert (tmp_path / "out/images/a").read_text() == "new"


def test_the_working_directory_can_be_the_output_and_be_written_to_meanwhile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lost+found").mkdir()
    with new_folder(Path(), RECORD, {"format": "npz"}, False) as successor:
        put(successor, {"ours": "1"})
        put(Path(), {"log": "mine", ".partial-results": "mine"})
    write(Path(), {"ours": "2"})
    assert held(Path()) == {"ours": "2", "log": "mine", ".partial-results": "mine"}


def test_a_failure_leaves_the_old_output_and_makes_no_new_one(tmp_path):
    write(tmp_path / "old", {"a": "old"})
    for name in ("old", "new"):
        with pytest.raises(TypeError):
            write(tmp_path / name, {"a": "new", "b": None})
    assert held(tmp_path) == {"old/a": "old"}
    assert not (tmp_path / "new").exists()


def test_a_kill_at_any_step_of_a_takeover_gives_the_old_output_or_the_new(tmp_path):
    old, new = {"a": "old", "b/a": "old", "c/a": "old"}, {"a": "new", "b/b": "new", "d/a": "new"}

    def die_at(step):
        steps = count()

        def audit(event, arguments):
            if event in ("os.rename", "os.remove", "os.rmdir") and next(steps) == step:
                os._exit(1)

        sys.addaudithook(audit)

    outcomes = []
    for step in count():
        write(folder := tmp_path / str(step), old)
        put(folder, {"b/mine": "mine"})
        if not (child := os.fork()):
            try:
                die_at(step)
                write(folder, new)
            finally:
                os._exit(0)
        survived = os.waitpid(child, 0)[1] == 0
        if named := folder_record(folder, RECORD):  # what a reader sees is never a mix
            assert named["files"].items() <= held(folder).items()
        settle(folder)
        outcomes.append(folder_record(folder, RECORD)["files"])
        visible = {name: text for name, text in held(folder).items() if name[0] != "."}
        assert visible == outcomes[-1] | {"b/mine": "mine"}
        write(folder, {})
        assert held(folder) == {"b/mine": "mine"}
        if survived:
            break
    assert len(outcomes) > 10
    assert outcomes == [old] * outcomes.count(old) + [new] * outcomes.count(new)


STOPPED = """
import os, sys, time
from pathlib import Path
from eventreid_data._support.files import new_file, new_folder
root = Path(sys.argv[1])
with new_file(root / "file", False) as file, new_folder(root / "folder", "r", {}, False) as folder:
    file.write_text("personal")
    (folder / "a").write_text("personal")
    os.kill(os.getpid(), int(sys.argv[2]))
    time.sleep(60)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_partial_copies_go_at_once_or_with_the_next_run(tmp_path, number):
    handler = signal.getsignal(signal.SIGTERM)
    assert subprocess.call([sys.executable, "-c", STOPPED, tmp_path, str(+number)]) == -number
    assert bool(list(tmp_path.iterdir())) == (number == signal.SIGKILL)
    with new_file(tmp_path / "file", False) as file:
        file.write_text("whole")
    write(tmp_path / "folder", {})
    assert held(tmp_path) == {"file": "whole"}
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.parametrize("fault", [None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_one_writer_at_a_time_with_or_without_flock(tmp_path, monkeypatch, fault):
    def no_flock(*_):
        raise OSError(fault, os.strerror(fault))

    if fault:
        monkeypatch.setattr(fcntl, "flock", no_flock)
    advice = "delete the stale lock .*marker" if fault else "another command is writing here$"
    for _ in range(2):
        with sole_writer(tmp_path), pytest.raises(InputError, match=advice), sole_writer(tmp_path):
            pass
    assert not list(tmp_path.iterdir())
