"""Searching a whole recording for the moment at which a file's boxes belong."""

import numpy as np

from .._support.arrays import Array
from .evidence import GLANCE, LOOK, STUDY, Evidence, Fit, Reading
from .survey import Survey

_PEAKS_KEPT = 6
_SAME_ORIGIN_FRAMES = 0.75  # a box may describe the start of its frame, or the middle


def search_offsets(
    evidence: Evidence,
    survey: Survey,
    readings: list[Reading],
    origins_us: list[int],
    most_trials: int,
) -> list[Fit]:
    """The few best fits of these readings at any offset, the best first.

    Args:
        evidence: The boxes.
        survey: The events.
        readings: Their offsets are ignored. Earlier ones are searched first.
        origins_us: Offsets that are likely in themselves. A peak within a frame of one moves there.
        most_trials: A bound on the work. Past it, offsets far from `origins_us` are not tried.
    """
    peaks: list[Fit] = []
    for reading in readings:
        if most_trials <= 0:
            break
        offsets_us = _grid(evidence, survey, reading, origins_us, most_trials)
        most_trials -= len(offsets_us)
        peaks += _peaks(evidence, survey, reading, offsets_us)
    rough = _best(evidence.fits(survey, [peak.reading for peak in _best(peaks, 8)], LOOK))
    exact = [_refined(evidence, survey, peak.reading, origins_us) for peak in rough]
    return _best(evidence.fits(survey, exact, STUDY))


def _best(fits: list[Fit], times_as_many: int = 1) -> list[Fit]:
    return sorted(fits, key=lambda fit: -fit.at_least(3))[: _PEAKS_KEPT * times_as_many]


def _step_us(evidence: Evidence, reading: Reading) -> float:
    """Small enough that some step leaves a walker mostly inside the box."""
    return reading.period_us * max(1, evidence.frames_to_cross / 4)


def _grid(
    evidence: Evidence, survey: Survey, reading: Reading, origins_us: list[int], most: int
) -> Array:
    """Every offset at which the boxes meet the recording, or the `most` that are likeliest."""
    start_us, end_us = evidence.span_us(reading._replace(offset_us=0))
    low_us, high_us = survey.first_us - end_us, survey.last_us - start_us
    step_us = _step_us(evidence, reading)
    if (high_us - low_us) / step_us <= most:
        return np.arange(low_us, high_us + step_us, step_us)
    reach = most // (2 * len(origins_us)) + 1
    return np.unique(np.add.outer(origins_us, np.arange(-reach, reach) * step_us))


def _peaks(evidence: Evidence, survey: Survey, reading: Reading, offsets_us: Array) -> list[Fit]:
    agreements, errors = evidence.shifted(survey, reading, offsets_us, GLANCE)
    sure = np.pad(agreements - 3 * errors, 1, constant_values=-np.inf)
    tops = np.flatnonzero((sure[1:-1] >= sure[:-2]) & (sure[1:-1] > sure[2:]))
    tops = tops[np.argsort(-sure[1:-1][tops])[: 2 * _PEAKS_KEPT]]
    return [
        Fit(reading._replace(offset_us=round(offsets_us[top])), agreements[top], errors[top])
        for top in tops
    ]


def _refined(
    evidence: Evidence, survey: Survey, reading: Reading, origins_us: list[int]
) -> Reading:
    """The middle of the peak. Its top is flat where the boxes are roomy."""
    offsets_us = reading.offset_us + np.linspace(-1.5, 1.5, 25) * _step_us(evidence, reading)
    agreements = evidence.shifted(survey, reading, offsets_us, LOOK)[0]
    heights = (agreements - (agreements.max() - 0.1)).clip(min=0)
    offset_us = round(np.average(offsets_us, weights=heights))
    nearest_us = min(origins_us, key=lambda origin_us: abs(origin_us - offset_us))
    if abs(nearest_us - offset_us) <= _SAME_ORIGIN_FRAMES * reading.period_us:
        return reading._replace(offset_us=nearest_us)
    return reading._replace(offset_us=round(offset_us, -3))
