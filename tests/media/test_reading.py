import threading
import time

import pytest

from eventreid_data import InputError
from eventreid_data.media import reading


@pytest.fixture
def slow_files(tmp_path, monkeypatch):
    """Twenty files that are slow to open, and which thread opened each."""
    paths, openers, read_file = [str(tmp_path / f"{n}") for n in range(20)], {}, reading.read_file
    for number in range(20):
        (tmp_path / f"{number}").write_bytes(bytes([number]))

    def slowly(path):
        time.sleep(0.002)
        openers.setdefault(path, []).append(threading.current_thread())
        return read_file(path)

    monkeypatch.setattr(reading, "read_file", slowly)
    return paths, openers


def test_slow_files_come_in_order_from_other_threads_and_are_opened_once(slow_files):
    (paths, openers), reader = slow_files, reading.FileReader()
    contents = [*reader.read(paths[:10], upcoming=paths[10:]), *reader.read(paths[10:])]
    assert b"".join(contents) == bytes(range(20))
    assert all(len(openers[path]) == 1 for path in paths)
    assert all(openers[path] != [threading.main_thread()] for path in paths[3:])


def test_a_missing_file_is_reported_only_when_its_turn_comes(slow_files):
    (paths, _), reader = slow_files, reading.FileReader()
    assert len(list(reader.read(paths, upcoming=[f"{paths[0]}-gone"]))) == 20
    with pytest.raises(InputError, match="0-gone: No such file"):
        list(reader.read([f"{paths[0]}-gone"]))
