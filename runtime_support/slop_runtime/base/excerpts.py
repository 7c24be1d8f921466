"""The one layout of an error message: place, words, source line and caret."""

MAX_EXCERPT = 200
MAX_MESSAGE = 2000


def source_lines(text: str) -> list[str]:
    """Lines as editors count them; `splitlines` also breaks at form feeds and more."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def place_between(before: str, after: str) -> tuple[int, int, str]:
    """The line, the column and the source line at which two parts of a text meet."""
    lines = source_lines(before)
    return len(lines), len(lines[-1]) + 1, lines[-1] + source_lines(after)[0]


def clip(source: str, column: int) -> tuple[str, int]:
    """The part of a long line around `column`, and the column within that part."""
    if len(source) <= MAX_EXCERPT:
        return source, column
    start = max(0, min(column - MAX_EXCERPT // 2, len(source) - MAX_EXCERPT))
    return source[start : start + MAX_EXCERPT], column - start


def render_problem(
    words: str,
    file: str | None,
    line: int | None,
    column: int | None,
    source: str | None,
    hint: str | None = None,
    caret: int | None = None,
    width: int = 1,
) -> str:
    """`caret` is the column within `source`, when that is already clipped.

    `width` is how many characters to underline.
    """
    if len(words) > MAX_MESSAGE:
        words = words[:MAX_MESSAGE] + "..."
    place = "".join(f"{part}:" for part in (file, line, column) if part is not None)
    lines = [f"{place} {words}".lstrip()]
    if source and column is not None:
        excerpt, offset = clip(source, caret or column)
        shown = "".join(c if c.isprintable() or c == "\t" else " " for c in excerpt)
        indent = "".join(c if c == "\t" else " " for c in shown[: offset - 1])
        underline = "^" * max(1, min(width, len(shown) - len(indent)))
        lines += [f"    {shown}", f"    {indent}{underline}"]
    if hint:
        lines.append(f"    hint: {hint}")
    return "\n".join(lines)
