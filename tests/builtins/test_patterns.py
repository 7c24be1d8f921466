import pytest

from slop_runtime import LimitExceeded, Limits, RunError
from slop_runtime import builtins as slop
from tests.support import outputs


def call(name, *args):
    arguments = ", ".join(f"input.args[{place}]" for place in range(len(args)))
    return outputs(f"emit({name}({arguments}))", {"args": args})[0]


@pytest.mark.parametrize(
    "name, args, result",
    [
        ("regex_match", ("(a)(b)", "xab"), "ab"),
        ("regex_match", ("x*", "abc"), None),
        ("regex_find_all", ("a*", "baac"), ["", "aa", ""]),
        ("regex_find_all", (".", "é日"), ["é", "日"]),
        ("regex_find_all", (r"\b", "ab cd"), ["", "", "", ""]),
        ("regex_split", ("", "é日x"), ["é", "日", "x"]),
        ("regex_split", (",", ",a,"), ["", "a", ""]),
        ("regex_split", (",", ""), [""]),
        ("regex_split", ("a*", "abaabaccadaaae"), ["", "b", "b", "c", "c", "d", "e"]),
        ("regex_replace", ("", "é日", "-"), "-é-日-"),
        ("regex_replace", ("(a)(x)?", "a", r"${1}z $1z $2 $$ $ \1"), r"az   $ $ \1"),
        ("regex_replace", ("(?P<n>[0-9])", "a1", "<$n$0>"), "a<11>"),
        ("regex_test", ("(a+)+$", "a" * 100_000 + "!"), False),
    ],
)
def test_regexes_follow_go(name, args, result):
    assert call(name, *args) == result


def test_a_bad_pattern_is_explained_and_prints_nothing(capfd):
    with pytest.raises(RunError, match="not valid: missing"):
        call("regex_test", "(", "")
    with pytest.raises(RunError, match="no lookaround"):
        call("regex_test", "a(?=b)", "")
    assert capfd.readouterr().err == ""


def test_a_replacement_meets_the_size_limit():
    with pytest.raises(LimitExceeded):
        outputs(
            'regex_replace("", "a" * 900, "b" * 900)', limits=Limits(value_size=1000)
        )


@pytest.mark.parametrize(
    "text, template, fields",
    [
        ("bolt x12", "{part} x{qty:int}", {"part": "bolt", "qty": 12}),
        ("nope", "a={v:int}", {}),
        ("t=2 (ok) and so", "t={t:float} ({s:word}) {r:rest}", {"t": 2.0, "s": "ok", "r": "and so"}),
        ("v", "v{?n:int}", {}),
        ('got {"a": {"b": [1]}}.', "got {body:json}.", {"body": {"a": {"b": [1]}}}),
        ("{é}", "{{{x}}}", {"x": "é"}),
        ("10.0.0.1:80", "{host:IP}:{port:int}", {"host": "10.0.0.1", "port": 80}),
    ],
)  # fmt: skip
def test_templates(text, template, fields):
    assert repr(slop.match(text, template)) == repr(fields)


def test_strict_templates_fail():
    with pytest.raises(RunError, match="does not match"):
        slop.match("a", "b{x}", strict=True)
    with pytest.raises(RunError, match="not an IP address"):
        slop.match("1.2.3.999", "{x:IP}", strict=True)


@pytest.mark.parametrize("template", ["{a", "{}", "{1x}"])
def test_bad_templates(template):
    with pytest.raises(RunError, match="is not a field"):
        slop.match("", template)


@pytest.mark.parametrize(
    "check, good, bad",
    [
        (slop.validate_email, ["a.b+c@d.org", "Pat <p@d>"], ["a@", "a b@c", "a..b@c", "a@b@c"]),
        (slop.validate_url, ["https://a.b/c?d#e", "ftp://u:p@[::1]:21"], ["a.b", "http://", "http://a b", "http://a:x"]),
        (slop.validate_uuid, ["0F8FAD5B-d9cb-469f-a165-70867728950e"], ["0f8fad5b", ""]),
        (slop.validate_json, ["1", " {} "], ["", "{a: 1}", "Infinity"]),
    ],
)  # fmt: skip
def test_validators(check, good, bad):
    assert [text for text in good + bad if check(text)] == good


def test_a_value_is_checked_against_a_schema():
    fits, misfit = outputs("""
        emit(validate_schema({n: 1}, {n: int}))
        emit(validate.schema({n: "x"}, {n: int}))
    """)
    assert fits == {"valid": True, "errors": []}
    assert not misfit["valid"] and "n" in misfit["errors"][0]


def test_a_bad_schema_is_an_error_and_not_a_verdict():
    with pytest.raises(RunError, match="strng"):
        outputs('validate_schema(1, "strng")')
