import asyncio

import pytest

import slop_runtime
from slop_runtime import verbs
from slop_runtime.testing import ScriptedModel
from tests.support import outputs


@pytest.mark.parametrize(
    "guard, passes, fails",
    [
        (
            verbs.no_preamble,
            ["Surely not.", "Great Britain is an island.", "Heresy is old.", "42"],
            [
                "Sure! It is 4.",
                "  Here's the list:",
                "Certainly, yes",
                "I’d be happy to",
            ],
        ),
        (
            verbs.no_emoji,
            ["plain → text © 2 #1", "日本語"],
            ["ok 👍", "☀️", "🇫🇷", "✅"],
        ),
        (
            verbs.english_only,
            ["It costs €5 — a café’s 3 µm “naïve” deal"],
            ["Привет", "hello 世界", "مرحبا"],
        ),
        (
            verbs.no_markdown,
            ["2 * 3 - 1 is #5", "see [1] (later)"],
            ["# Title", "a\n- b", "**bold**", "`x`", "[a](b)"],
        ),
        (verbs.ascii_only, ["plain"], ["café"]),
        (
            verbs.max_length(3),
            ["abc", "日本語", ["abc", "def"]],
            ["abcd", {"a": ["abcd"]}],
        ),
    ],
    ids=lambda part: getattr(part, "name", ""),
)
def test_a_built_in_guard(guard, passes, fails):
    assert [text for text in passes if not guard.check(text)] == []
    assert [text for text in fails if guard.check(text)] == []


def test_the_obvious_spellings_of_a_guard_work():
    for guard in (slop_runtime.no_preamble, slop_runtime.no_preamble()):
        asking = verbs.Verbs(ScriptedModel(["Sure! 4", "4"]))
        assert asyncio.run(asking.instruct("Add", guards=[guard])) == "4"
    source = 'emit(llm.instruct("Add", guards: ["max_length(3)"]))'
    assert outputs(source, llm=ScriptedModel(["four", "4"])) == ["4"]


def test_a_custom_guard_with_the_wrong_keys_is_told_the_right_ones():
    with pytest.raises(slop_runtime.ScriptError, match="it has check, retry"):
        outputs('llm.call("a", guards: [{validator: t -> true}])', llm="echo")
