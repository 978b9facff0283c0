import numpy as np
import pytest
from helpers import IDEAL, noise, save_images

from eventreid_data import InputError, read_events, simulate
from eventreid_data.media.footage import Still
from eventreid_data.pipeline.convert import convert, convert_footage
from eventreid_data.pipeline.settings import ConvertSettings, WorkOptions
from eventreid_data.simulation.virtual_motion import VirtualMotion, moved
from eventreid_data.sources.source import Source
from eventreid_data.tracklets import Tracklet


def square():
    """Bright on dark, with room around it."""
    image = np.full((128, 64), 50, np.uint8)
    image[44:84, 20:44] = 200
    return image


@pytest.mark.parametrize("seed", range(3))
def test_the_picture_moves_by_its_step_and_stays_near_its_place(seed):
    poses = VirtualMotion(200, 0.02).poses(100, 50, np.random.default_rng(seed))
    centres = np.array([pose @ [24.5, 49.5, 1] for pose in poses])
    assert np.linalg.norm(np.diff(centres, axis=0), axis=1).mean() == pytest.approx(2, rel=0.2)
    assert np.linalg.norm(centres - [24.5, 49.5], axis=1).max() < 5


def test_the_border_makes_no_events():
    plain = np.full((40, 20), 90, np.uint8)
    clip = [moved(plain, pose) for pose in VirtualMotion().poses(40, 20, np.random.default_rng(0))]
    assert len(simulate(clip, 25, IDEAL)) == 0


def test_a_still_becomes_a_clip_that_shows_every_edge(tmp_path):
    picture = save_images(tmp_path / "root", [square()]) / "0001.png"
    dataset = Source(tmp_path / "root", {Tracklet(key, key, 1): Still(picture) for key in "ab"})
    settings = ConvertSettings(sensor=IDEAL, still_frames=6, keep_grey=True)
    store = convert_footage(dataset, "stills", tmp_path / "store", settings, WorkOptions(workers=1))
    frames = store.frames("a")
    assert frames.shape == (6, 2, 128, 64)
    assert frames.sum((2, 3)).min() > 0
    seen = frames.sum((0, 1))
    for edge in (seen[43:45, 26:38], seen[83:85, 26:38], seen[50:78, 19:21], seen[50:78, 43:45]):
        assert edge.min() > 0
    assert seen[54:74, 28:36].sum() == seen[:30].sum() == 0
    assert np.array_equal(store.grey("a", [0])[0], square())
    assert not np.array_equal(frames, store.frames("b"))
    assert (store.settings["still_frames"], store.settings["still_shift"]) == (6, 0.015)


def test_simulate_takes_one_picture(cli, tmp_path):
    picture = save_images(tmp_path, [square()]) / "0001.png"
    cli("simulate", picture, "-o", tmp_path / "e.h5", "--still-frames", 3, "--sensor", "ideal")
    assert set(read_events(tmp_path / "e.h5").events["t"] // 40_000) == {0, 1, 2}


def test_motion_is_refused_where_there_is_no_still(tmp_path):
    save_images(tmp_path / "root/1/c1", noise(2))
    with pytest.raises(InputError, match="apply only to single still pictures"):
        convert("folder", tmp_path / "root", tmp_path / "store", still_frames=4)
