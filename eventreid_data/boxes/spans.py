"""What the time spans of boxes and recording say, where the events cannot place the boxes.

That is so for people who stand still, for a camera that follows them, and for a handful of events.
"""

from .._support.words import listed
from ..errors import InputError
from .evidence import Evidence, Reading
from .readings import Statement, rate_text
from .survey import Survey

_FEW_EVENTS = 100  # the first and the last of so few say little about when a recording ran
_HOLDS_EVENTS = 0.3  # an agreement that shows a person in the boxes, though not when
_SAME_END_FRAMES = 1.5


def choose_by_span(
    statement: Statement, evidence: Evidence, survey: Survey, subject: str
) -> Reading:
    """The stated reading, or the one with the recording's start as its origin.

    Raises:
        InputError: If an offset or a rate that was left open could well be another.
    """
    if not survey.complete:
        return statement.reading
    reading = (
        statement.reading if statement.offset else _origin(statement, evidence, survey, subject)
    )
    if not statement.rate and survey.event_count >= _FEW_EVENTS:
        _require_default_rate_to_fit(statement, reading, evidence, survey, subject)
    return reading


def overlap_fault(
    statement: Statement, reading: Reading, evidence: Evidence, survey: Survey, confirmed: bool
) -> str | None:
    """Why the boxes cannot belong to a recording of this length, if they cannot.

    A still scene gives no events, so boxes may well begin before the first event or outlast the
    last. We allow more of that where the events confirm the boxes.
    """
    start_us, end_us = evidence.span_us(reading)
    early_us, late_us = survey.first_us - start_us, end_us - survey.last_us
    length_us = end_us - start_us
    generous_us = max(length_us / 2, 10 * reading.period_us)
    strict_us = generous_us if confirmed else max(length_us / 10, 10 * reading.period_us)
    too_far = early_us > (generous_us if statement.offset else strict_us) or late_us > strict_us
    misses = end_us <= survey.first_us or start_us > survey.last_us
    if not misses and not (too_far and survey.event_count >= _FEW_EVENTS):
        return None
    spans = _spans(reading, evidence, survey)
    if confirmed:
        return f"lie on its events, but {spans}; pass `trim=True` to drop the boxes outside it"
    advice = "check `fps` and `offset_ms`, or pass `trim=True`"
    return f"miss the time span of its events: {spans}; {advice}"


def _spans(reading: Reading, evidence: Evidence, survey: Survey) -> str:
    start_us, end_us = evidence.span_us(reading)
    return (
        f"they run from {start_us / 1e6:.3f} to {end_us / 1e6:.3f} s, and the recording from "
        f"{survey.first_us / 1e6:.3f} to {survey.last_us / 1e6:.3f} s"
    )


def _frames_outside(reading: Reading, evidence: Evidence, survey: Survey) -> float:
    start_us, end_us = evidence.span_us(reading)
    inside_us = max(0, min(end_us, survey.last_us) - max(start_us, survey.first_us))
    return (end_us - start_us - inside_us) / reading.period_us


def _ends_together(reading: Reading, evidence: Evidence, survey: Survey) -> bool:
    apart_us = evidence.span_us(reading)[1] - survey.last_us
    return abs(apart_us) <= _SAME_END_FRAMES * reading.period_us


def _origin(statement: Statement, evidence: Evidence, survey: Survey, subject: str) -> Reading:
    """Do the boxes count from the clock's zero, or from the recording's start?"""
    zero, *others = (
        statement.reading._replace(offset_us=each) for each in statement.origins_us(survey)
    )
    if not others:
        return zero
    start = min(others, key=lambda reading: _frames_outside(reading, evidence, survey))
    fewer_outside = _frames_outside(zero, evidence, survey) - _frames_outside(
        start, evidence, survey
    )
    at_zero, at_start = (evidence.fit(survey, each).agreement for each in (zero, start))
    start_is_better = at_start - at_zero >= _HOLDS_EVENTS
    start_stands_out = start_is_better or _ends_together(start, evidence, survey)

    if fewer_outside > 0.5 and at_start >= _HOLDS_EVENTS and start_stands_out:
        return start
    start_us, end_us = evidence.span_us(zero)
    start_overshoots = -fewer_outside > min(3, (end_us - start_us) / zero.period_us / 2)
    if start_overshoots or abs(start.offset_us) <= 2 * zero.period_us:
        return zero
    unremarkable = at_zero >= _HOLDS_EVENTS or survey.event_count < _FEW_EVENTS
    if fewer_outside <= 0.5 and unremarkable and not start_is_better:
        return zero
    raise InputError(
        f"{subject} cannot be placed by its events: {_spans(zero, evidence, survey)}. If they "
        f"count from its beginning, pass {statement.arguments(start)}, and if from its clock's "
        "zero, `offset_ms=0`"
    )


def _require_default_rate_to_fit(
    statement: Statement, reading: Reading, evidence: Evidence, survey: Survey, subject: str
) -> None:
    """The default rate stands if the boxes end about when the recording does."""
    end_us = evidence.span_us(reading)[1]
    apart_us = abs(end_us - survey.last_us)
    if apart_us <= 2 * _SAME_END_FRAMES * reading.period_us:
        return
    rivals = (reading._replace(period_us=period_us) for period_us in statement.periods_us())
    fitting = [rival for rival in rivals if _ends_together(rival, evidence, survey)]
    # A few frames fit some slow rate by chance, so they are no reason to stop.
    few_frames = end_us - reading.offset_us < 10 * reading.period_us
    near = apart_us <= max(30 * reading.period_us, (survey.last_us - survey.first_us) / 10)
    if near and (few_frames or not fitting):
        return
    rates = listed((f"`fps={rate_text(rival.period_us)}`" for rival in fitting[:2]), "or")
    hint = f"; with {rates} they would end together" if fitting else ""
    raise InputError(
        f"{subject} cannot be timed by its events. At one frame per 33.3 ms "
        f"{_spans(reading, evidence, survey)}. Give their rate as `fps`{hint}"
    )
