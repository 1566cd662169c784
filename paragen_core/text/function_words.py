"""English words that say nothing by themselves."""

CANNOT_END = frozenset(
    "a an the and or but of to with in at by for from into onto as is are has have its their".split()  # noqa: SIM905
)
"""Function words that leave a sentence unfinished. "On" is none: a man has a hat on."""
FUNCTION_WORDS = CANNOT_END | {"on", "it", "his", "her", "that"}
