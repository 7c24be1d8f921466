"""What the compiler and a running flow agree on: addresses, defaults and numbers."""

OUT = "out"
ALL = "all"
ANY = "any"
HUMAN = "Human"
DEFAULT_ROUNDS = 10
REPEAT_UP_TO = 200
"""A longer text is sent once, even if it is both an argument and a variable."""
MAX_TOOL_CALLS = 10
"""In one attempt at a stake."""
FLOW_STATE = ("round", "tokens_used", "committed_count", "all_committed")
"""What any expression may read of its flow."""

_EXACT_UP_TO = 2**53


def number(numeral: str) -> int | float:
    """SLANG has one type of number. A whole one is held as an int."""
    value = float(numeral)
    if abs(value) < _EXACT_UP_TO:
        return int(value) if value.is_integer() else value
    # Long identifiers keep their digits.
    return int(numeral) if len(numeral) < 100 and numeral.isdigit() else value
