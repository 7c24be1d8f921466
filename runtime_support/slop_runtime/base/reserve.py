"""Memory that is held back, so that a run which used up the rest can still end well."""

SIZE = 8 << 20
_held: list[bytes] = []


def hold() -> None:
    if not _held:
        _held.append(bytes(SIZE))  # Never written to, so it takes only address space.


def release() -> None:
    _held.clear()
