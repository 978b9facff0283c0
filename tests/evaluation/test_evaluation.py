"""The protocols that choose what is scored, and what a run may be used on."""

import json
import shutil
import weakref

import numpy as np
import PIL.Image
import pytest
from helpers import TINY_TRAINING, save_people
from test_metrics import plain_scores

from eventreid_data import InputError, open_store
from eventreid_data.evaluation import cosine_distances
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.evaluation.protocols import evaluate
from eventreid_data.evaluation.summaries import summarise_splits

SMALL = ("--height", 32, "--width", 16)
BRIEF = ("--model", "spike-lite", "--epochs", 1, "--epoch-steps", 1)


@pytest.fixture(scope="module")
def light(cli, store, tmp_path_factory):
    """A run that is quick to load and to embed with."""
    path = tmp_path_factory.mktemp("light") / "run"
    cli("train", store, "-o", path, *BRIEF, *SMALL)
    return path


def figures_of(cli, *arguments):
    return json.loads(cli("evaluate", *arguments, "--json"))


def by_plain_loop(vectors, people, cameras):
    """Step mAP, trapezoid mAP and Rank-1, with every vector a query against all the others."""
    distances = cosine_distances(vectors, vectors)
    scores = np.array(list(plain_scores(distances, people, people, cameras, cameras)))
    return 100 * np.array([*scores.mean(0)[:2], np.mean(scores[:, 2] == 1)])


def test_evaluate_scores_the_mean_of_each_tracklets_clips(cli, run, store):
    figures = figures_of(cli, run)
    store, embedder = open_store(store), Embedder(run)
    tracklets = store.split(0).query
    vectors = np.stack([embedder.frames(store.frames(each.key)) for each in tracklets])
    expected = by_plain_loop(vectors, [t.person for t in tracklets], [t.camera for t in tracklets])
    assert [figures["map"], figures["map_trapezoid"], figures["rank1"]] == pytest.approx(expected)
    assert (figures["queries"], figures["tied_queries"], figures["frame_differences"]) == (8, 0, [])


def test_the_output_names_the_protocol_and_the_threshold(cli, light):
    said = cli("evaluate", light)
    assert said.startswith("folder, unofficial split 0: 8 queries, gallery of 8\n")
    assert "at 1% false accepts (similarity above" in said
    assert "camera means removed, re-ranked" in cli("evaluate", light, "--rerank", "--camera-norm")


def test_scores_of_different_protocols_are_not_averaged(light):
    plain, reranked = evaluate(light).figures(), evaluate(light, rerank=True).figures()
    with pytest.raises(InputError, match="different protocols"):
        summarise_splits([plain, reranked])


def test_single_frames_are_the_authors_every_fifth_from_the_first(light):
    trial = evaluate(light, protocol="frames").trial
    assert {each.frames for each in trial.samples} == {(0,), (5,)}
    assert len(trial.query) == len(trial.gallery) == 8


def test_evreids_clip_takes_the_first_frame_of_eight_parts(light, store):
    result = evaluate(light, protocol="evreid")
    frames = open_store(store).frames(result.trial.query[0].tracklet.key, [0, 1, 2, 3, 4, 5, 5, 5])
    assert result.embeddings[0] == pytest.approx(result.embedder.frames(frames), abs=1e-4)


def test_a_silent_network_is_told_apart_from_a_good_one(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path, "--epochs", 0, "--threshold", 1000)
    with pytest.warns(UserWarning, match="silent"):
        figures = figures_of(cli, tmp_path)
    assert (figures["rank1"], figures["match_rate"], figures["eer"]) == (0, 0, 50)


def test_one_epoch_is_enough_for_neurons_to_fire(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path, *TINY_TRAINING, "--epochs", 1)
    assert figures_of(cli, tmp_path)["tied_queries"] == 0


def test_people_that_were_trained_on_are_never_scored(cli, light, tmp_path):
    assert "was trained on" in cli("evaluate", light, "--split", 1, fails=True)
    renamed = save_people(tmp_path / "renamed", range(101, 109), length=7)
    everyone = ",".join(map(str, range(102, 109)))
    cli("convert", "folder", renamed, "-o", tmp_path / "same", "--test-people", everyone)
    assert "is one that" in cli("evaluate", light, tmp_path / "same", "--other-people", fails=True)

    cli("convert", "folder", save_people(tmp_path / "other", range(1, 9)), "-o", tmp_path / "alike")
    assert "--other-people" in cli("evaluate", light, tmp_path / "alike", "--split", 1, fails=True)
    assert "8 queries" in cli("evaluate", light, tmp_path / "alike", "--split", 1, "--other-people")


def test_training_people_are_known_after_an_export(cli, light, store, tmp_path):
    cli("export", store, "-o", tmp_path / "text", "--format", "text")
    cli(
        "convert",
        "event-reid",
        tmp_path / "text",
        "-o",
        tmp_path / "back",
        "--test-people",
        "1,2,3,4,5",
    )
    assert "is one that" in cli("evaluate", light, tmp_path / "back", "--other-people", fails=True)


def test_validation_people_are_scored_unless_the_test_is_asked_for(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path, *BRIEF, *SMALL, "--validation-people", 2)
    data, split = Embedder(tmp_path).run.data, open_store(store).split(0)
    assert sorted(data.people + data.validation_people) == sorted({t.person for t in split.train})
    assert "validation people from the training half of split 0: 4 q" in cli("evaluate", tmp_path)
    assert "unofficial split 0: 8 queries" in cli("evaluate", tmp_path, "--people", "test")


def test_a_store_without_the_validation_people_is_scored_on_its_test(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path / "run", *BRIEF, *SMALL, "--validation-people", 2)
    cli("convert", "folder", save_people(tmp_path / "in", "abcd"), "-o", tmp_path / "other")
    assert figures_of(cli, tmp_path / "run", tmp_path / "other")["people"] == "test"
    asked = ("evaluate", tmp_path / "run", tmp_path / "other", "--people", "validation")
    assert "holds no validation people" in cli(*asked, fails=True)


def test_a_reconverted_store_is_named_or_refused(cli, pictures, tmp_path):
    convert = ("convert", "folder", pictures, "-o", tmp_path / "store", *SMALL, "--overwrite")
    cli(*convert)
    cli("train", tmp_path / "store", "-o", tmp_path / "run", *BRIEF)
    cli(*convert, "--window-ms", 80, "--pos-thres", 0.4)
    figures = figures_of(cli, tmp_path / "run")
    windows, sensor = figures["frame_differences"]
    assert windows == "frames of 80 ms, not frames of 40 ms"
    assert "pos_thres 0.4" in sensor
    assert f"{windows}; {sensor}" in figures["protocol"]
    cli(*convert, "--voxel-bins", 2)
    assert "voxel grids" in cli("evaluate", tmp_path / "run", fails=True)


def test_a_lone_checkpoint_asks_for_its_store_once_that_has_moved(cli, store, tmp_path):
    cli("train", shutil.copytree(store, tmp_path / "store"), "-o", tmp_path / "run", *BRIEF)
    before = figures_of(cli, tmp_path / "run")
    alone = (tmp_path / "run/checkpoint.safetensors").rename(tmp_path / "net.safetensors")
    moved = (tmp_path / "store").rename(tmp_path / "moved")
    assert "store" in cli("evaluate", alone, fails=True)
    assert figures_of(cli, alone, moved) == before
    assert f"{before['map']:.1f}" in cli("compare", alone)


def test_one_camera_is_scored_under_a_protocol_that_says_so(cli, light, tmp_path):
    save_people(tmp_path / "in", [f"{name}/door" for name in "abcdef"], cameras=("am", "pm"))
    cli("convert", "folder", tmp_path / "in", "-o", tmp_path / "store")
    result = evaluate(light, tmp_path / "store")
    assert "one camera" in result.trial.description
    people = [each.tracklet.person for each in result.trial.query]
    assert 100 * result.score.map == pytest.approx(
        by_plain_loop(result.embeddings, people, range(6))[0]
    )


def test_splits_are_scored_with_one_network_in_memory(cli, store, tmp_path, monkeypatch):
    cli("train", store, "-o", tmp_path, *BRIEF, *SMALL, "--split", "all")
    tracklets, alive = Embedder.tracklets, weakref.WeakSet()

    def counting(self, *arguments):
        alive.add(self.model)
        assert len(alive) == 1
        return tracklets(self, *arguments)

    monkeypatch.setattr(Embedder, "tracklets", counting)
    figures = figures_of(cli, tmp_path)
    assert [each["split"] for each in figures["splits"]] == list(range(10))
    assert figures["map_std"] == pytest.approx(
        np.std([s["map"] for s in figures["splits"]], ddof=1)
    )
    assert figures_of(cli, tmp_path, "--split", 3) == figures["splits"][3]

    cli("train", store, "-o", tmp_path / "split-0", *BRIEF, *SMALL, "--lr", 0.1, "--overwrite")
    assert "lr" in cli("evaluate", tmp_path, fails=True)


def test_search_lists_the_nearest_tracklets(cli, light, store, tmp_path):
    cli("embed", light, store, "-o", saved := tmp_path / "vectors.npz")
    keys, vectors = (np.load(saved)[name] for name in ("keys", "embeddings"))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    search = ("search", light, store, "--json", "--top", 3, "--query")
    found = cli(*search, keys[2])
    assert [row["key"] for row in json.loads(found)] == [*keys[np.argsort(-units @ units[2])[1:4]]]
    assert cli(*search, keys[2], "--embeddings", saved) == found
    assert len(json.loads(cli(*search, keys[2], "--rerank"))) == 3
    assert "keys look like" in cli(*search, "nobody", fails=True)


def test_search_finds_the_same_footage_in_another_store(cli, light, run, store, tmp_path):
    copy, picture = shutil.copytree(store, tmp_path / "copy"), tmp_path / "found.png"
    search = ("search", light, store, "--query", "3/cam1", "--gallery", copy)
    first, *others = json.loads(cli(*search, "--json", "--picture", picture))
    assert (first["key"], first["store"], first["distance"]) == ("3/cam1", str(copy), 0)
    assert len(others) == 9
    assert len(PIL.Image.open(picture).getcolors(1 << 16)) > 10
    cli("embed", run, store, "-o", tmp_path / "other.npz")
    assert "another run" in cli(*search, "--embeddings", tmp_path / "other.npz", fails=True)


def test_raw_events_embed_as_their_tracklet_does(run, store):
    store, embedder = open_store(store), Embedder(run)
    tracklet = store.tracklets[3]
    from_events = embedder.events(store.events(tracklet.key), store.height, store.width)
    assert from_events == pytest.approx(embedder.tracklets(store, [tracklet])[0], abs=1e-4)
