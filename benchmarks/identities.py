"""How well `link` and `identify` do on a run's test people, and how fast a stream is identified.

python benchmarks/identities.py RUN...
python benchmarks/identities.py --live RUN RECORDING WEIGHTS GALLERY

A run without validation people lends five test people to the threshold of `link`, which is then
scored on the rest.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from timing import compare, header, row

from eventreid_data import stream_events
from eventreid_data.evaluation.embedded import embed
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.identities.clustering import group_alike
from eventreid_data.identities.gallery import Gallery
from eventreid_data.identities.identifying import identify
from eventreid_data.identities.linking_space import linking_vectors
from eventreid_data.identities.thresholds import linking_threshold, naming_threshold

DRAWS, LENT, ENROLLED = 30, 5, 12
LIVE_SENSOR = (480, 640)


def pairwise_f1(groups, people):
    pairs = np.triu_indices(len(groups), 1)
    found, true = np.equal.outer(groups, groups)[pairs], np.equal.outer(people, people)[pairs]
    return 2 * np.sum(found & true) / (found.sum() + true.sum())


def linking(embedder, embedded, tested, drawn):
    lent = np.isin(embedded.people, [] if embedder.run.data.validation_people else drawn[:LENT])
    rows = tested & ~lent
    gallery = replace(embedded, held_out=lent) if lent.any() else None
    threshold = linking_threshold(embedder, gallery, rows.sum())
    vectors = linking_vectors(embedded.embeddings[rows], embedded.cameras[rows])
    return pairwise_f1(group_alike(vectors, threshold), embedded.people[rows])


def naming(embedder, embedded, tested, drawn, camera):
    """Some people are enrolled from the other cameras, and everybody passes this one."""
    people, enrolled = embedded.people, np.isin(embedded.people, drawn[:ENROLLED])
    kept, asked = enrolled & (embedded.cameras != camera), tested & (embedded.cameras == camera)
    gallery = Gallery(embedded.embeddings[kept], people[kept])
    threshold = naming_threshold(embedder, replace(embedded, held_out=kept), gallery)
    similarities = gallery.similarities(embedded.embeddings[asked])
    named, known = similarities.max(1) > threshold, enrolled[asked]
    right = gallery.names[similarities.argmax(1)] == people[asked]
    return (named & right)[known].mean(), (named & ~right)[known].mean(), named[~known].mean()


def accuracy(*runs):
    header("Run", "Pairwise F1", "Known, named rightly", "Named wrongly", "Strangers named")
    for run in runs:
        embedder, random = Embedder(run), np.random.default_rng(0)
        store = embedder.run.own_store()
        embedded = embed(embedder, store)
        test_keys = [each.key for each in store.split(embedder.run.settings.split).query]
        tested = np.isin(embedded.keys, test_keys)
        draws = [random.permutation(np.unique(embedded.people[tested])) for _ in range(DRAWS)]
        cameras = np.resize(np.unique(embedded.cameras), DRAWS)
        for_linking = draws[:1] if embedder.run.data.validation_people else draws
        f1 = np.mean([linking(embedder, embedded, tested, drawn) for drawn in for_linking])
        rates = [
            naming(embedder, embedded, tested, *each) for each in zip(draws, cameras, strict=True)
        ]
        row(run, f"{f1:.2f}", *(f"{each:.0%}" for each in np.mean(rates, 0)))


def live(run, recording, weights, gallery):
    """The recording is scaled to 640×480 and held in memory, as a camera would hand it over."""
    stream = stream_events(recording)
    parts = [part.copy() for part in stream]
    for part in parts:
        part["y"] = part["y"].astype(int) * LIVE_SENSOR[0] // stream.height
        part["x"] = part["x"].astype(int) * LIVE_SENSOR[1] // stream.width
    sightings = identify(run, parts, gallery, detect=weights, sensor=LIVE_SENSOR)
    start = time.perf_counter()
    tracks = len(list(sightings))
    seconds, played = time.perf_counter() - start, (parts[-1]["t"][-1] - parts[0]["t"][0]) / 1e6
    header("Job", "Ours", "Against", "Theirs", "Ratio")
    compare(f"detecting, tracking and naming {tracks} tracks", seconds, "playing time", played)


if __name__ == "__main__":
    if sys.argv[1] == "--live":
        live(*sys.argv[2:])
    else:
        accuracy(*sys.argv[1:])
