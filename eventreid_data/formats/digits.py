"""Rows of numbers from bytes and back, far faster than a Python loop or `np.loadtxt`."""

from typing import Any

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel

_OTHER, _GAP, _LINE_END, _COMMENT, _DIGIT, _POINT = range(6)
_POWERS = 10.0 ** np.arange(309)
_ZERO, _NINE, _PLUS, _MINUS, _DOT, _LOWER_E, _NEWLINE = b"09+-.e\n"
_LOWER_CASE = ord("a") - ord("A")  # the one bit in which the two cases of a letter differ
_MOST_WHOLE = 10**17  # one more digit still fits 64 bits
_MOST_PLAIN_BYTES = 18
_LONGEST_ROW_BYTES = 40
_TRUE, _FALSE = (np.frombuffer(word, np.uint8) for word in (b"true", b"false"))


def byte_kinds(decimal_comma: bool) -> Array:
    """What each byte means to `parse_rows`. A comma parts numbers, unless it is the decimal one."""
    kinds = np.full(256, _OTHER, np.uint8)
    for kind, members in (
        (_GAP, b' \t,;"'),
        (_LINE_END, b"\r\n"),
        (_COMMENT, b"#%"),
        (_DIGIT, b"0123456789"),
        (_POINT, b".," if decimal_comma else b"."),
    ):
        kinds[list(members)] = kind
    return kinds


@kernel
def _is_sign(byte: int) -> bool:
    return (byte == _MINUS) | (byte == _PLUS)


@kernel
def _digit(byte: int) -> np.int64:
    return np.int64(byte) - _ZERO


@kernel
def _ends_number(kind: int) -> bool:
    return _GAP <= kind <= _COMMENT


@kernel
def _spells(text: Array, at: int, word: Array) -> bool:
    for offset, letter in enumerate(word):  # noqa: SIM110 (numba has no generator expressions)
        if text[at + offset] | _LOWER_CASE != letter:
            return False
    return True


@kernel
def _number(text: Array, kinds: Array, start: int) -> tuple[float, int]:
    """The value at `start` and the place after it; NaN if there is none."""
    at = start + _is_sign(text[start])
    whole, exponent, first = 0, 0, at
    while kinds[text[at]] == _DIGIT:
        if whole < _MOST_WHOLE:
            whole = whole * 10 + _digit(text[at])
        else:
            exponent += 1
        at += 1
    digits = at - first
    if kinds[text[at]] == _POINT:
        at += 1
        while kinds[text[at]] == _DIGIT:
            if whole < _MOST_WHOLE:
                whole, exponent = whole * 10 + _digit(text[at]), exponent - 1
            at, digits = at + 1, digits + 1
    if not digits:
        if _spells(text, start, _TRUE):
            return 1.0, start + 4
        return (0.0, start + 5) if _spells(text, start, _FALSE) else (np.nan, start)
    if text[at] | _LOWER_CASE == _LOWER_E:
        sign = -1 if text[at + 1] == _MINUS else 1
        at += 1 + _is_sign(text[at + 1])
        if kinds[text[at]] != _DIGIT:
            return np.nan, start
        power = 0
        while kinds[text[at]] == _DIGIT:
            power, at = min(999, power * 10 + _digit(text[at])), at + 1
        exponent += sign * power
    scale = _POWERS[min(308, abs(exponent))]
    value = whole / scale if exponent < 0 else whole * scale
    return (-value if text[start] == _MINUS else value), at


@kernel
def parse_rows(text: Array, kinds: Array, columns: Array, more_follow: bool) -> tuple[int, Any]:
    """Fill `(fields, rows)` from text that ends in a line end, which stops every scan.

    With `more_follow`, a line may go on after its last field, with anything at all.
    Returns the number of rows, and the place of the first faulty byte or -1.
    """
    fields, room = columns.shape
    row, field, at = 0, 0, np.uint64(0)
    one = np.uint64(1)
    while at < len(text):
        kind = kinds[text[at]]
        if kind == _GAP:
            at += one
        elif kind == _LINE_END:
            if field and field != fields:
                return row, np.int64(at)
            row, field, at = row + (field > 0), 0, at + one
        elif kind == _COMMENT or (more_follow and field == fields):
            while kinds[text[at]] != _LINE_END:
                at += one
        else:
            if field == fields or row == room:
                return row, np.int64(at)
            # Plain decimals are most of any file, and need none of `_number`'s care.
            start, whole, decimals = at, 0, 0
            while _ZERO <= text[at] <= _NINE:
                whole, at = whole * 10 + _digit(text[at]), at + one
            if kinds[text[at]] == _POINT and at > start:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    whole, at = whole * 10 + _digit(text[at]), at + one
                    decimals += 1
            if _ends_number(kinds[text[at]]) and at - start <= _MOST_PLAIN_BYTES:
                value = whole / _POWERS[decimals] if decimals else float(whole)
            else:
                value, end = _number(text, kinds, np.int64(start))
                at = np.uint64(end)
                if not (np.isfinite(value) and _ends_number(kinds[text[at]])):
                    return row, np.int64(start)
            columns[field, row] = value
            field += 1
    return row, -1


@kernel
def _put(text: Array, at: int, value: int, least_digits: int, then: int) -> int:
    """Write a number at `at`, and the byte `then` after it. Returns the next free place."""
    digits, rest = 1, value // 10
    while rest or digits < least_digits:
        digits, rest = digits + 1, rest // 10
    for place in range(at + digits - 1, at - 1, -1):
        text[place], value = _ZERO + value % 10, value // 10
    text[at + digits] = then
    return at + digits + 1


@kernel
def format_rows(events: Events, separator: int, seconds: bool) -> Array:
    """`t x y p` per line, with `t` in seconds or microseconds, for events inside a sensor."""
    text, at = np.empty(_LONGEST_ROW_BYTES * len(events), np.uint8), 0
    for event in events:
        t_us = max(event["t"], -(2**63) + 1)
        text[at] = _MINUS  # the first digit overwrites it, unless the time is negative
        at, t_us = at + (t_us < 0), abs(t_us)
        if seconds:
            at = _put(text, at, t_us // 10**6, 1, _DOT)
            at = _put(text, at, t_us % 10**6, 6, separator)
        else:
            at = _put(text, at, t_us, 1, separator)
        at = _put(text, at, event["x"] & 0xFFFF, 1, separator)
        at = _put(text, at, event["y"] & 0xFFFF, 1, separator)
        at = _put(text, at, np.int64(event["p"]), 1, _NEWLINE)
    return text[:at]
