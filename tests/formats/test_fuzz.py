"""Mutated files through our own parsers, with numba checking every index.

Each either reads or raises `InputError`. It runs in a process of its own, since bounds checks
are a choice made at compilation.
"""

import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SAMPLES = {
    "events.txt": b"# width 8 height 8\n# t_s x y p\n0.000001 1 2 1\n1.5e-2 7 7 0\r\n0.02 0 0 -1\n",
    "events.csv": b"t;x@8;y@8;on\n10;1;2;1\n20000;7;7;0\n",
    "events.raw": b"% evt 3.0\n% geometry 8x8\n" + bytes.fromhex("0080056001000228ff8f00800320"),
    "events.dat": b"% Width 8\n% Height 8\n\x0c\x08" + bytes.fromhex("0500000001400010") * 2,
    "events.evt21.raw": b"% evt 2.1\n% geometry 8x8\n"
    + bytes.fromhex("01000080000000000100001003000000"),
    "mot.txt": b"frame,id,left,top,width,height\n1,1,1,1,4,6\n3,1,2.5,-2,4,6\n1,2,5,5,9,9\n",
    "boxes.json": b"[[[0, 0, 4, 6], 0], [[1, 1, 9, 9], 2]]",
    "yolo/1.txt": b"0 0.5 0.5 0.4 0.6 0.9 1\n0 0.1 0.9 0.3 0.3 0.8 2\n",
    "manifest.csv": b"recording,camera,boxes,track,person,fps\na.raw,1,b.txt,1,Ann,25\n",
    "settings.toml": b"epochs = 3\nlr = 0.1\nmodel = 's3ce'\n",
}
PIECES = b'- . , ; e 0 9 99999999999999999999 1e400 nan inf " [ ] # % \xff \x00'.split(b" ")
PIECES += [b" ", b"\n", b"\r", b"\t", b""]


def mutated(data, draw):
    for _ in range(draw.randint(1, 4)):
        place = draw.randrange(len(data) + 1)
        data = data[:place] + draw.choice(PIECES) + data[place + draw.choice([0, 0, 1, 2, 99]) :]
    return data


def use(path):
    from helpers import random_events

    from eventreid_data import accumulate, read_events
    from eventreid_data.boxes.cropping import Cropper
    from eventreid_data.boxes.files import read_boxes
    from eventreid_data.boxes.manifest import read_manifest
    from eventreid_data.boxes.tracks import Clock, make_tracks
    from eventreid_data.training.settings_file import read_settings

    if path.name.startswith("events"):
        events = read_events(path).events
        accumulate(events, 8, 8, bins=3)
        accumulate(events, 8, 8, count=2, voxel_bins=3)
    elif path.stem in ("manifest", "settings"):
        (read_manifest if path.stem == "manifest" else read_settings)(path)
    else:
        file = read_boxes(path.parent if path.stem == "1" else path, 8, 8)
        if tracks := make_tracks(file, Clock(100), max_gap_us=10**4):
            for _, events in Cropper(tracks, (8, 8), (5, 3)).crop(random_events(200, 8, 8, 400)):
                assert (events["x"] < 3).all() & (events["y"] < 5).all()


def fuzz(folder, rounds):
    from eventreid_data import InputError

    draw, read = random.Random(0), 0
    (folder / "yolo").mkdir()
    for name, sample in SAMPLES.items():
        (folder / name).write_bytes(sample)
        use(folder / name)
        for _ in range(rounds):
            (folder / name).write_bytes(mutated(sample, draw))
            with suppress(InputError):
                use(folder / name)
                read += 1
    print(read)


def test_mutated_files_read_or_are_refused(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    checked["PYTHONPATH"] = str(Path(__file__).parents[1])  # for the tests' helpers
    command = [sys.executable, __file__, tmp_path, "500"]
    result = subprocess.run(command, env=checked, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert 200 < int(result.stdout) < 4000  # both outcomes are well tried


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]), int(sys.argv[2]))
