"""Rows of numbers from bytes and back, far faster than a Python loop or `np.loadtxt`."""

from typing import Any

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel

_OTHER, _GAP, _LINE_END, _COMMENT, _DIGIT, _POINT = range(6)
_POWERS = 10.0 ** np.arange(309)
_TRUE, _FALSE = (np.frombuffer(word, np.uint8) for word in (b"true", b"false"))


def byte_kinds(decimal_comma: bool) -> Array:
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
def _spells(text: Array, at: int, word: Array) -> bool:
    for offset, letter in enumerate(word):  # noqa: SIM110 (numba has no generator expressions)
        if text[at + offset] | 32 != letter:
            return False
    return True


@kernel
def _number(text: Array, kinds: Array, start: int) -> tuple[float, int]:
    """The value at `start` and the place after it; NaN if there is none."""
    at = start + (text[start] == 45 or text[start] == 43)
    whole, exponent, first = 0, 0, at
    while kinds[text[at]] == _DIGIT:
        if whole < 10**17:
            whole = whole * 10 + (np.int64(text[at]) - 48)
        else:
            exponent += 1
        at += 1
    digits = at - first
    if kinds[text[at]] == _POINT:
        at += 1
        while kinds[text[at]] == _DIGIT:
            if whole < 10**17:
                whole, exponent = whole * 10 + (np.int64(text[at]) - 48), exponent - 1
            at, digits = at + 1, digits + 1
    if not digits:
        if _spells(text, start, _TRUE):
            return 1.0, start + 4
        return (0.0, start + 5) if _spells(text, start, _FALSE) else (np.nan, start)
    if text[at] | 32 == 101:
        sign = -1 if text[at + 1] == 45 else 1
        at += 1 + (text[at + 1] == 45 or text[at + 1] == 43)
        if kinds[text[at]] != _DIGIT:
            return np.nan, start
        power = 0
        while kinds[text[at]] == _DIGIT:
            power, at = min(999, power * 10 + (np.int64(text[at]) - 48)), at + 1
        exponent += sign * power
    scale = _POWERS[min(308, abs(exponent))]
    value = whole / scale if exponent < 0 else whole * scale
    return (-value if text[start] == 45 else value), at


@kernel
def parse_rows(text: Array, kinds: Array, columns: Array) -> tuple[int, Any]:
    """Fill `(fields, rows)` from text that ends in a line end, which stops every scan.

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
        elif kind == _COMMENT:
            while kinds[text[at]] != _LINE_END:
                at += one
        else:
            if field == fields or row == room:
                return row, np.int64(at)
            # Plain decimals are most of any file, and need none of `_number`'s care.
            start, whole, decimals = at, 0, 0
            while 48 <= text[at] <= 57:
                whole, at = whole * 10 + np.int64(text[at]) - 48, at + one
            if kinds[text[at]] == _POINT and at > start:
                at += one
                while 48 <= text[at] <= 57:
                    whole, at = whole * 10 + np.int64(text[at]) - 48, at + one
                    decimals += 1
            if _GAP <= kinds[text[at]] <= _COMMENT and at - start < 19:
                value = whole / _POWERS[decimals] if decimals else float(whole)
            else:
                value, end = _number(text, kinds, np.int64(start))
                at = np.uint64(end)
                if not (np.isfinite(value) and _GAP <= kinds[text[at]] <= _COMMENT):
                    return row, np.int64(start)
            columns[field, row] = value
            field += 1
    return row, -1


@kernel
def _put(text: Array, at: int, value: int, least_digits: int, then: int) -> int:
    digits, rest = 1, value // 10
    while rest or digits < least_digits:
        digits, rest = digits + 1, rest // 10
    for place in range(at + digits - 1, at - 1, -1):
        text[place], value = 48 + value % 10, value // 10
    text[at + digits] = then
    return at + digits + 1


@kernel
def format_rows(events: Events, separator: int, seconds: bool) -> Array:
    """`t x y p` per line, for events inside a sensor."""
    text, at = np.empty(40 * len(events), np.uint8), 0
    for event in events:
        t_us = max(event["t"], -(2**63) + 1)
        text[at] = 45
        at, t_us = at + (t_us < 0), abs(t_us)
        if seconds:
            at = _put(text, at, t_us // 10**6, 1, 46)
        at = _put(text, at, t_us % 10**6 if seconds else t_us, 6 if seconds else 1, separator)
        at = _put(text, at, event["x"] & 0xFFFF, 1, separator)
        at = _put(text, at, event["y"] & 0xFFFF, 1, separator)
        at = _put(text, at, np.int64(event["p"]), 1, 10)
    return text[:at]
