"""Numbers and lists as a sentence has them."""

from collections.abc import Iterable

_IRREGULAR_PLURALS = {"person": "people", "query": "queries", "box": "boxes", "match": "matches"}


def counted(count: int, noun: str) -> str:
    """`counted(1, "person")` is "1 person", and `counted(1200, "person")` is "1,200 people"."""
    if count == 1:
        return f"1 {noun}"
    *qualifiers, last = noun.split()
    return " ".join([f"{count:,}", *qualifiers, _IRREGULAR_PLURALS.get(last, f"{last}s")])


def listed(items: Iterable[object], joiner: str = "and") -> str:
    """`listed([1, 2, 3])` is "1, 2 and 3"."""
    words = [str(each) for each in items]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}"


def duration(seconds: float) -> str:
    """A span of time in the unit that suits it, such as "42 s", "3.5 min" or "2.1 h"."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
