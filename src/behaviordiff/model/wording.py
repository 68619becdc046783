"""Counts as a reader writes them, for progress lines and reports alike."""


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
