"""What every source must do, a user's own included."""

import multiprocessing

import numpy as np
import pytest
from helpers import noise, plain_counts, random_events, save_images
from test_event_reid import save_release
from test_ready_made import event_pictures, evreid, mars_events, sdcl_ilids, sdcl_prid
from test_sources import duke, folder, ilids, lsvid, mars, prid

from eventreid_data import InputError, open_store, write_events
from eventreid_data.formats import registry as format_registry
from eventreid_data.formats.contents import Contents
from eventreid_data.media.footage import ImageFiles
from eventreid_data.pipeline.convert import convert
from eventreid_data.sources.passages import EventFile
from eventreid_data.sources.registry import SOURCES, register_source, source_names
from eventreid_data.sources.source import EventSource, Source
from eventreid_data.tracklets import Tracklet


def market(root):
    people = {"bounding_box_train": (2, 7), "query": (1,), "bounding_box_test": (-1, 0, 1)}
    for part, members in people.items():
        for person in members:
            name = f"{'-1' if person < 0 else f'{person:04d}'}_c{{}}s1_001051_00.jpg"
            save_images(root / part, noise(2, seed=person + len(part)), name)
    return 4, 2, 4


def stills(root):
    folder(root)
    return 16, 16, 16


def event_reid(root):
    save_release(root)
    return 4, 4, 4


def flat(root):
    for person in range(4):
        for camera in "ab":
            save_images(root / f"{person}-{camera}", noise(3, seed=person + ord(camera)))
    return 4, 4, 4


def read_flat(root):
    places = sorted(root.glob("*/*-?"))
    if not places:
        raise InputError(f"{root}: not flat")
    tracklets = (Tracklet(place.name, *place.name.split("-")) for place in places)
    return Source(root, dict(zip(tracklets, map(ImageFiles.in_folder, places), strict=True)))


TREES = [mars, prid, ilids, duke, lsvid, market, event_reid, evreid, mars_events, sdcl_prid]
TREES += [sdcl_ilids, folder, stills, event_pictures, flat]
BUILDERS = {build.__name__.replace("_", "-"): build for build in TREES}


@pytest.fixture(autouse=True)
def _own_source():
    before = dict(SOURCES)
    register_source("flat", read_flat)
    yield
    SOURCES.clear()
    SOURCES.update(before)


@pytest.mark.parametrize("source", [*source_names(), "flat"])
def test_the_contract(cli, tmp_path, source):
    (tmp_path / "wrong").mkdir()
    (tmp_path / "wrong/holiday.doc").touch()
    for root in (tmp_path / "wrong", tmp_path / "absent"):
        assert str(root) in cli("convert", source, root, "-o", tmp_path / "store", fails=True)

    sizes = BUILDERS[source](tmp_path / "my data/set")
    cli("convert", source, tmp_path / "my data", "-o", tmp_path / "store", "--workers", 1)
    store = open_store(tmp_path / "store")
    split = store.split(0)
    assert (store.source, len(split.train), len(split.query), len(split.gallery)) == (
        source,
        *sizes,
    )
    assert not {t.person for t in split.train} & {t.person for t in split.query + split.gallery}
    assert all(tracklet.frame_count and tracklet.event_count for tracklet in store.tracklets)
    # The tables of the other made-up trees are told from their authors' own.
    assert split.official == (source in ("duke", "market", "event-reid", "evreid"))


def test_a_taken_name_is_replaced_only_on_request():
    with pytest.raises(InputError, match="`replace=True`"):
        register_source("mars", read_flat)
    register_source("mars", read_flat, replace=True)
    assert SOURCES["mars"].read is read_flat


def read_pairs(path, options):
    return Contents("pairs", (32, 16), lambda: [np.load(path)])


def test_a_registered_source_and_format_reach_spawned_workers(tmp_path, monkeypatch):
    spawn = multiprocessing.get_context("spawn")
    monkeypatch.setattr(multiprocessing, "get_context", lambda method=None: spawn)
    monkeypatch.setattr(format_registry, "ADDED", {})
    format_registry.register_format(".pairs", read_pairs)
    events = random_events(500, 32, 16, 100_000)
    write_events(tmp_path / "root/e.npy", events, 32, 16)
    path = (tmp_path / "root/e.npy").rename(tmp_path / "root/e.pairs")
    passages = {Tracklet(name, name, 1): EventFile(path) for name in "ab"}
    register_source("pairs", lambda root: EventSource(root, passages))
    store = convert("pairs", tmp_path / "root", tmp_path / "store", workers=2, window_ms=50)
    assert np.array_equal(store.frames("b").sum(0), plain_counts(events, 32, 16))
