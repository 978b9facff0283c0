"""How often boxes are misplaced, and how often good ones are refused, on simulated PETS events.

python benchmarks/alignment.py [TRIALS]

Each trial plays the events at another speed and from another time, so that the boxes have another
true rate and offset. It then tells the check the truth, nothing, or something false.
"""

import sys
from collections import Counter
from copy import copy
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
from timing import SHARED, header, row

from eventreid_data import InputError, Simulator
from eventreid_data.boxes.alignment import Judge
from eventreid_data.boxes.box import by_track
from eventreid_data.boxes.evidence import Evidence, Reading
from eventreid_data.boxes.files import read_boxes
from eventreid_data.boxes.readings import Statement
from eventreid_data.boxes.spans import overlap_fault
from eventreid_data.boxes.survey import Survey
from eventreid_data.boxes.tracks import Clock
from eventreid_data.events.array import join_events, make_events, sort_events
from eventreid_data.media.video import read_video

PETS, SENSOR, FRAME_US = SHARED / "data/pets", (576, 768), 100_000
RATES = (5, 10, 12.5, 15, 20, 24, 25, 30, 50, 60)
TOLERANCE_FRAMES = 2  # a walker moves by a quarter of a box's width in that time
EVENTS_A_FRAME = 4000  # more than a survey keeps at any of these rates


def sway(frame):
    """Where a moving camera has carried the scene, in pixels."""
    return 60 * np.sin(frame / 13), 25 * np.sin(frame / 7)


def simulated(frames, moving=False):
    simulator, parts = Simulator(*SENSOR), []
    for frame, (_, picture) in enumerate(islice(read_video(PETS / "vtest.avi"), frames)):
        grey = picture.grey()
        if moving:
            shift = np.c_[np.eye(2), sway(frame)]
            grey = cv2.warpAffine(grey, shift, SENSOR[::-1], borderMode=cv2.BORDER_REFLECT)
        events = simulator.events([(frame * FRAME_US, grey)])
        parts.append(events[:: len(events) // EVENTS_A_FRAME + 1].copy())
    return join_events(parts)


def with_clutter(events, random):
    """Twelve flickering patches, such as trees or screens, with five times the people's events."""
    count = 5 * len(events) // 6
    centres = random.uniform(0, SENSOR, (12, 2))[random.integers(0, 12, count)]
    y, x = random.normal(centres, 45).clip(0, np.array(SENSOR) - 1).astype(int).T
    clutter = make_events(x, y, random.integers(0, events[-1]["t"], count), x % 2)
    return sort_events(join_events([events[::6].copy(), clutter]))


def scenes(random):
    """By name, the events, and a function that draws the boxes of one trial."""
    boxes = read_boxes(PETS / "gt.txt", *SENSOR).boxes
    tracks = [track for track in by_track(boxes).values() if len(track) >= 50]
    events = simulated(795)

    def one_person():
        return tracks[random.integers(len(tracks))]

    def briefly():
        track = one_person()
        first = random.integers(len(track) - 30)
        return track[first : first + 30]

    def standing():
        """They give no events of their own, while others walk through their boxes."""
        chosen = [one_person() for _ in range(3)]
        return [
            track[len(track) // 2]._replace(frame=box.frame, track=number)
            for number, track in enumerate(chosen)
            for box in track
        ]

    def swayed(box):
        x, y = sway(box.frame)
        return box._replace(
            left=box.left + x, right=box.right + x, top=box.top + y, bottom=box.bottom + y
        )

    seen_moving = [swayed(box) for box in boxes if box.frame < 200]
    yield "Everyone labelled", events, lambda: boxes
    yield "One person labelled", events, one_person
    yield "One person, for 30 frames", events, briefly
    yield "Busy background", with_clutter(events, random), lambda: boxes
    yield "Moving camera", simulated(200, moving=True), lambda: seen_moving
    yield "People who stand still", events, standing


def surveyed(events, truth):
    survey, played = Survey(), events.view(np.uint8).copy().view(events.dtype)
    played["t"] = events["t"] * (truth.period_us / FRAME_US) + truth.offset_us
    for part in np.array_split(played, 40):
        survey.add(part)
    survey.complete = True
    return survey


def outcome(statement, evidence, survey, truth):
    judge = Judge(statement, evidence, survey, SENSOR, "The boxes")
    try:
        reading, confirmed = judge.verdict()
    except InputError:
        return "stopped"
    if overlap_fault(statement, reading, evidence, survey, confirmed):
        return "stopped"
    errors_us = np.subtract(evidence.span_us(reading), evidence.span_us(truth))
    near = np.abs(errors_us).max() <= TOLERANCE_FRAMES * truth.period_us
    return "right" if near and reading.image_size == SENSOR else "wrong"


def statements(truth, random):
    """By name, what a user might say of these boxes."""
    told = Statement(truth, rate=True, offset=True)
    untold = Statement(Reading(33_300, 0, SENSOR), renumbering=1)
    rated = replace(untold, reading=truth._replace(offset_us=0), rate=True)
    other_rate = random.choice([rate for rate in RATES if 1e6 / rate != truth.period_us])
    frames_off = random.choice([-1, 1]) * np.exp(random.uniform(np.log(4), np.log(200)))
    false_offset_us = round(truth.offset_us + frames_off * truth.period_us)
    return {
        "The truth": told,
        "The rate only": rated,
        "Nothing": untold,
        "The rate, and auto": replace(rated, any_offset=True),
        "A false rate": replace(told, reading=truth._replace(period_us=1e6 / other_rate)),
        "A false offset": replace(told, reading=truth._replace(offset_us=false_offset_us)),
    }


def main(trials):
    random = np.random.default_rng(0)
    for index, (scene, events, draw_boxes) in enumerate(scenes(random)):
        tallies = {}
        for trial in range(trials):
            start_us = round(random.uniform(0, 16.8e6)) if trial % 2 else 0
            truth = Reading(1e6 / random.choice(RATES), start_us, SENSOR)
            survey, evidence = surveyed(events, truth), Evidence(draw_boxes(), Clock(1), SENSOR)
            for told, statement in statements(truth, random).items():
                seen = survey
                if statement.any_offset:  # an offset that is neither zero nor the start
                    early_us = round(random.uniform(1, 50) * truth.period_us)
                    seen = copy(survey)
                    seen.first_us -= early_us
                tallies.setdefault(told, Counter())[outcome(statement, evidence, seen, truth)] += 1
        if not index:
            print(f"Of {trials} trials: placed rightly / stopped / placed wrongly")
            header("Scene", *tallies)
        cells = ("{right} / {stopped} / {wrong}".format_map(tally) for tally in tallies.values())
        row(scene, *cells)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
