"""Choosing, by the evidence of the events, how a file's boxes lie on a recording."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import InputError
from .box import Size
from .evidence import GLANCE, LOOK, STUDY, Evidence, Fit, Reading
from .offsets import search_offsets
from .readings import Statement, likely_readings
from .spans import choose_by_span
from .survey import Survey

# benchmarks/alignment.py measures the errors that these leave.
_CONVINCING = 0.03  # the agreement that must remain once the errors are taken off
_ERRORS_IF_LIKELY, _ERRORS_IF_SEARCHED = 3, 4  # among thousands of offsets, luck reaches further
_CLEARLY_WORSE = 0.7  # of the best agreement; on PETS, boxes that are 0.2 s off
_NOTICEABLE = 0.03
_BEYOND_DOUBT = 0.6  # nothing can be clearly better, so no search is needed
_ROUTINE_TRIALS, _MOST_TRIALS = 12_000, 2_000_000
_EVENTS_A_TRIAL = 20_000
_SAME_PEAK_FRAMES = 10


class Verdict(NamedTuple):
    """A reading, and whether the events confirm it or only fail to contradict it."""

    reading: Reading
    confirmed: bool


@dataclass(frozen=True)
class Judge:
    """Weighs the readings of one box file on one recording.

    Attributes:
        statement: What is given.
        evidence: The boxes.
        survey: The events, or those of the recording's beginning.
        sensor: The recording's size.
        subject: Starts each message, and names both files.
    """

    statement: Statement
    evidence: Evidence
    survey: Survey
    sensor: Size
    subject: str

    def verdict(self) -> Verdict:
        """The reading to use.

        Raises:
            InputError: If the stated reading is clearly wrong, or nothing decides between readings
                that differ. The message names the arguments that fit.
        """
        likely = likely_readings(self.statement, self.evidence, self.survey, self.sensor)
        allowed = [reading for reading in likely if self.statement.allows(reading)]
        stated = self.evidence.fit(self.survey, self.statement.reading)
        best, *rivals = self._best(allowed)
        own = self._preferred(stated, best)
        if self.statement.any_offset:
            own = self._at_best_offset(own)
        if own.agreement < _BEYOND_DOUBT or not _convinces(own):
            self._refuse_if_beaten(own, likely)
        if _convinces(own) and self._depends_on_time(own):
            if self.differ(own.reading, stated.reading) and not self.statement.any_offset:
                self._require_alone(own, rivals, _ERRORS_IF_LIKELY)
            return Verdict(self._numbered(own).reading, confirmed=True)
        if self.statement.any_offset:
            raise InputError(
                f"{self.subject} agree with its events at no offset clearly enough; give "
                "`offset_ms` in milliseconds, and check the rate"
            )
        sized = self.statement.reading._replace(image_size=own.reading.image_size)
        statement = replace(self.statement, reading=sized)
        return Verdict(choose_by_span(statement, self.evidence, self.survey, self.subject), False)

    def is_final(self, verdict: Verdict) -> bool:
        """Whether the rest of a recording could only bear `verdict` out or refute it."""
        statement, reading = self.statement, verdict.reading
        if not verdict.confirmed:
            one_origin = statement.offset or len(statement.origins_us(self.survey)) == 1
            boxes_seen = self.evidence.span_us(reading)[0] < self.survey.last_us
            return statement.rate and one_origin and boxes_seen and not statement.any_offset
        if statement.rate:
            return True
        # Every other rate must be ruled out, and 30 parts from 29.97 only after a minute or so.
        rates = (reading._replace(period_us=period_us) for period_us in statement.periods_us())
        rivals = [rival for rival in rates if self.differ(rival, reading)]
        own, *others = self.evidence.fits(self.survey, [reading, *rivals], LOOK)
        return all(
            self.evidence.lead(self.survey, reading, other.reading) > _ERRORS_IF_LIKELY
            for other in others
            if other.agreement >= _CLEARLY_WORSE * own.agreement
        )

    def differ(self, one: Reading, other: Reading) -> bool:
        """Whether two readings put some box more than a frame apart, or on another image."""
        far_apart = self._apart_us(one, other) > 1.01 * one.period_us
        return far_apart or one.image_size != other.image_size

    def _apart_us(self, one: Reading, other: Reading) -> float:
        ends = zip(self.evidence.span_us(one), self.evidence.span_us(other), strict=True)
        return max(abs(ours - theirs) for ours, theirs in ends)

    def _best(self, readings: list[Reading]) -> list[Fit]:
        """The few best fits, in order. A glance narrows the field, so that few need a study."""
        for effort, kept in ((GLANCE, 48), (LOOK, 5), (STUDY, 1)):
            if len(readings) > kept or effort is STUDY:
                fits = self.evidence.fits(self.survey, readings, effort)
                fits.sort(key=lambda fit: -fit.at_least(_ERRORS_IF_LIKELY))
                readings = [fit.reading for fit in fits[:kept]]
        return fits

    def _preferred(self, stated: Fit, best: Fit) -> Fit:
        """Defaults and round rates hold, unless another reading is better by more than luck."""
        if not _convinces(best):
            return stated
        round_period_us = 1e6 / max(1, round(1e6 / best.reading.period_us))
        plainer = best.reading._replace(period_us=round_period_us)
        if plainer != best.reading and self.statement.allows(plainer):
            best = self._unless_beaten(self.evidence.fit(self.survey, plainer), best)
        # The default rate is only a guess, and gives way to any that fits better.
        if best.reading == stated.reading._replace(period_us=best.reading.period_us):
            return best if best.agreement > stated.agreement or not _convinces(stated) else stated
        return self._unless_beaten(stated, best)

    def _unless_beaten(self, plain: Fit, other: Fit) -> Fit:
        if not _convinces(plain) or other.agreement - plain.agreement > 3 * _NOTICEABLE:
            return other
        return other if self.evidence.lead(self.survey, other.reading, plain.reading) > 2 else plain

    def _depends_on_time(self, own: Fit) -> bool:
        """Boxes on people who stay where they are hold events at any time, and so time nothing."""
        start_us, end_us = self.evidence.span_us(own.reading)
        shift_us = round(min(end_us - start_us, self.survey.last_us - self.survey.first_us) / 4)
        offsets_us = (own.reading.offset_us - shift_us, own.reading.offset_us + shift_us)
        moved = [own.reading._replace(offset_us=offset_us) for offset_us in offsets_us]
        fits = self.evidence.fits(self.survey, moved, LOOK)
        return min(fit.agreement for fit in fits) < _CLEARLY_WORSE * own.agreement

    def _numbered(self, own: Fit) -> Fit:
        """Count the frames from 0 in place of 1, or the reverse, if that is plainly better."""
        if not self.statement.renumbering or self.statement.any_offset:
            return own
        reading = own.reading._replace(renumbered=self.statement.renumbering)
        other = self.evidence.fit(self.survey, reading)
        better = other.agreement - own.agreement > _NOTICEABLE
        if better and self.evidence.lead(self.survey, reading, own.reading) > _ERRORS_IF_LIKELY:
            return other
        return own

    def _searched(self, starts: list[Reading], rates: bool, most_trials: int) -> list[Fit]:
        """The best fits at any offset, if the first convinces. `rates` tries other rates too."""
        periods_us = self.statement.periods_us() if rates else []
        readings = starts + [starts[0]._replace(period_us=period_us) for period_us in periods_us]
        distinct = list(dict.fromkeys(reading._replace(offset_us=0) for reading in readings))
        origins_us = self.statement.origins_us(self.survey)
        fits = search_offsets(self.evidence, self.survey, distinct, origins_us, most_trials)
        return fits if fits and _convinces(fits[0], _ERRORS_IF_SEARCHED) else []

    def _at_best_offset(self, own: Fit) -> Fit:
        starts = [self.statement.reading, own.reading]
        found = self._searched(starts, not self.statement.rate, _MOST_TRIALS)
        if not found or (_convinces(own) and found[0].agreement < own.agreement + _NOTICEABLE):
            return own
        self._require_alone(found[0], found[1:], _ERRORS_IF_SEARCHED)
        return found[0]

    def _require_alone(self, best: Fit, rivals: list[Fit], errors: float) -> None:
        """A short walk fits wherever someone else took the same path, and then we must not pick."""
        same_peak_us = (
            max(_SAME_PEAK_FRAMES, self.evidence.frames_to_cross) * best.reading.period_us
        )
        for rival in rivals:
            as_good = rival.at_least(errors) > best.at_least(errors + 1)
            if as_good and self._apart_us(rival.reading, best.reading) > same_peak_us:
                raise InputError(
                    f"{self.subject} agree with its events about equally in several ways; pass "
                    f"{self.statement.arguments(best.reading)}, or else "
                    f"{self.statement.arguments(rival.reading)}"
                )

    def _refuse_if_beaten(self, own: Fit, likely: list[Reading]) -> None:
        best = self._best(likely)[0]
        if not (_convinces(best) and best.agreement >= _BEYOND_DOUBT):
            start = best.reading if _convinces(best) else own.reading
            # The search should cost little beside reading the events, however many there are.
            least_trials = _ROUTINE_TRIALS if self.survey.complete else _ROUTINE_TRIALS // 10
            trials = max(least_trials, self.survey.event_count // _EVENTS_A_TRIAL)
            rivals = self._searched([start], rates=True, most_trials=trials)
            if rivals and (not _convinces(best) or _beats(rivals[0], best)):
                best = rivals[0]
        if _convinces(best) and _beats(best, own):
            raise InputError(
                f"{self.subject} do not lie on its events: they agree by "
                f"{max(0, own.agreement):.0%}, and by {best.agreement:.0%} with "
                f"{self.statement.arguments(best.reading)}. Pass that, "
                "or `check_boxes=False` if you are sure"
            )


def _convinces(fit: Fit, errors: float = _ERRORS_IF_LIKELY) -> bool:
    return fit.at_least(errors) > _CONVINCING


def _beats(one: Fit, other: Fit) -> bool:
    beyond_luck = one.at_least(_ERRORS_IF_LIKELY) > other.agreement
    return beyond_luck and other.agreement < _CLEARLY_WORSE * one.agreement
