"""Numbers and lists in English sentences."""

from collections.abc import Iterable


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def joined(items: Iterable[object], last: str = "and") -> str:
    *most, final = [*map(str, items)] or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def abridged(items: Iterable[object], most: int = 12) -> str:
    """`joined`, with any after the first few only counted."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return joined(names)


def itemised(heading: str, items: Iterable[object]) -> str:
    return "\n  ".join([heading, *map(str, items)])


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
