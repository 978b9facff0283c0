"""Scoring a ranking, and linking, at the size of MARS.

`score` gets MARS's official 1,980 queries and 11,310 gallery labels with random distances, once
near a good model's mAP and once at chance, its slowest case. The peer is torchreid's compiled
scorer, on the same float32 matrix with 50 ranks; we also give the whole CMC curve and both rules
for AP. Grouping is timed on 6,000 synthetic embeddings of 256 numbers against SciPy's average
linkage, given its distances by a matrix product, and both must find the same groups.

The peer is found as `torchreid.metrics.rank_cylib.rank_cy`, or as `rank_cy` on the path, which
`cythonize -i rank_cy.pyx` builds from that one file. Without it, a NumPy loop stands in.
"""

from functools import partial
from importlib import import_module

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.io import loadmat
from scipy.spatial.distance import squareform
from timing import SHARED, compare, race

from eventreid_data.identities.clustering import group_alike
from eventreid_data.metrics import score, unit_vectors

RANKS = 50


def by_loop(distances, people, gallery_people, cameras, gallery_cameras, ranks):
    """Sort every row, and then make NumPy calls for each query."""
    precisions, curves = [], []
    for order, person, camera in zip(distances.argsort(1), people, cameras, strict=True):
        same = gallery_people[order] == person
        hits = same[~(same & (gallery_cameras[order] == camera))]
        found = hits.cumsum()
        curves.append(found[:ranks].clip(max=1))
        precisions.append((found / np.arange(1, len(hits) + 1))[hits].mean())
    return np.mean(curves, 0), np.mean(precisions)


def fastest_peer():
    for module in ("rank_cy", "torchreid.metrics.rank_cylib.rank_cy"):
        try:
            return "torchreid's compiled scorer", import_module(module).evaluate_cy
        except ImportError:
            continue
    return "a NumPy loop (torchreid's faster scorer is not installed)", by_loop


def scoring():
    tables = SHARED / "data/splits/mars"
    tracks = loadmat(tables / "tracks_test_info.mat")["track_test_info"].astype(np.int64)
    query = tracks[loadmat(tables / "query_IDX.mat")["query_IDX"].ravel() - 1]
    gallery = tracks[tracks[:, 2] != -1]
    labels = (query[:, 2], gallery[:, 2], query[:, 3], gallery[:, 3])
    same_person = labels[0][:, None] == labels[1]
    noise = np.random.default_rng(0).standard_normal(same_person.shape, np.float32)
    name, peer = fastest_peer()
    for closer in (3.5, 0):
        distances = noise - np.float32(closer) * same_person
        ours, theirs = partial(score, distances, *labels), partial(peer, distances, *labels, RANKS)
        result, (their_cmc, their_map) = ours(), theirs()
        np.testing.assert_allclose(
            [*result.cmc[:RANKS], result.map], [*their_cmc, their_map], atol=1e-3
        )
        our_seconds, their_seconds = race(ours, theirs, rounds=3, warm_up=False)
        job = f"`score`, 1,980 by 11,310, at mAP {100 * result.map:.0f}"
        compare(job, our_seconds, name, their_seconds)


def grouping(count=6000, threshold=0.3):
    random = np.random.default_rng(0)
    people = random.normal(size=(count // 15, 256))
    embeddings = people[random.integers(len(people), size=count)] + random.normal(size=(count, 256))

    def by_scipy():
        units = unit_vectors(embeddings).astype(np.float32)
        tree = linkage(squareform(1 - units @ units.T, checks=False), "average")
        return fcluster(tree, 1 - threshold, "distance")

    def ours():
        return group_alike(unit_vectors(embeddings), threshold)

    pairs = set(zip(ours(), by_scipy(), strict=True))
    assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
    our_seconds, their_seconds = race(ours, by_scipy, rounds=3, warm_up=False)
    compare(f"grouping {count:,} tracklets for `link`", our_seconds, "SciPy", their_seconds)


def run(work):
    scoring()
    grouping()
