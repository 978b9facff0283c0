"""A yardstick for what a fixed camera sees, made from the PETS 2009 video and its boxes.

The whole video is simulated, one second in every three of each track is cropped, and each eight
seconds of the video count as a camera.
"""

import numpy as np
from timing import SHARED

from eventreid_data import cosine_distances, crop, score, simulate_file

PETS, FPS, FRAMES = SHARED / "data/pets", 10, 795


class Yardstick:
    def __init__(self, work):
        recording, boxes = work / "pets.h5", work / "pets-seconds.txt"
        if not recording.exists():
            simulate_file(PETS / "vtest.avi", recording, upsample=8)
        rows, seconds = np.loadtxt(PETS / "gt.txt", delimiter=","), []
        for person in np.unique(rows[:, 1]):
            track = rows[rows[:, 1] == person]
            track = track[track[:, 0].argsort()]
            seconds += [track[at : at + FPS] for at in range(0, len(track) - FPS + 1, 3 * FPS)]
        self.starts, self.people = np.array([second[0, :2] for second in seconds], int).T
        self.cameras = (self.starts - 1) // (8 * FPS)
        for number, second in enumerate(seconds, 1):
            second[:, 1] = number
        np.savetxt(boxes, np.concatenate(seconds), "%g", ",")
        self.store = crop(recording, work / "pets", boxes=boxes, fps=FPS, trim=True, workers=1)
        self.tracklets = [self.store.tracklet(f"pets/{n}") for n in range(1, len(seconds) + 1)]

    def maps(self, embedder):
        """mAP in percent on the whole video, its first half and its second half."""
        embeddings, is_early = (
            embedder.tracklets(self.store, self.tracklets),
            self.starts <= FRAMES // 2,
        )
        figures = []
        for part in (slice(None), is_early, ~is_early):
            people, cameras = self.people[part], self.cameras[part]
            distances = cosine_distances(embeddings[part], embeddings[part])
            figures.append(100 * score(distances, people, people, cameras, cameras).map)
        return figures
