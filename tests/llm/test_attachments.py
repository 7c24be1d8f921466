"""Earlier messages, images and PDFs in one call."""

import asyncio

import pytest

from slop_runtime import InputError, ModelError, ScriptError, Verbs, attachment
from slop_runtime.testing import ScriptedModel, assert_replays
from slopc.analysis.check import check
from slopc.pipeline import analyse
from tests.llm.loopback import REPLIES, on
from tests.llm.provider_rules import maps_in
from tests.support import build, outputs

PDF = {"media_type": "application/pdf", "data": "JVBERi0="}
PNG = {"media_type": "image/png", "url": "https://files.example/a"}
PDF_URL = "data:application/pdf;base64,JVBERi0="
EARLIER = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
ALL = 'emit(llm.call("Sum?", {total: int}, messages: input.earlier, attachments: input.files))'
FILE = {"filename": "attachment.pdf", "file_data": PDF_URL}
SENT = {
    "anthropic": [
        {"type": "document", "source": {"type": "base64", **PDF}},
        {"type": "image", "source": {"type": "url", "url": PNG["url"]}},
        {"type": "text", "text": "Sum?"},
    ],
    "openai": [
        {"type": "file", "file": FILE},
        {"type": "image_url", "image_url": {"url": PNG["url"]}},
        {"type": "text", "text": "Sum?"},
    ],
    "azure": [
        {"type": "input_file", **FILE},
        {"type": "input_image", "image_url": PNG["url"], "detail": "auto"},
        {"type": "input_text", "text": "Sum?"},
    ],
}


def turns(body):
    return [t for t in body.get("messages") or body["input"] if t["role"] != "system"]


@pytest.mark.parametrize("name", SENT)
def test_one_call_takes_all_and_keeps_it_for_a_repair(server, name, tmp_path):
    server.answers = [REPLIES[name]("no"), REPLIES[name]('{"total": 5}')]
    agent, given = build(ALL), {"earlier": EARLIER, "files": [PDF, PNG]}
    result = agent.run(given, llm=on(server, name), journal=tmp_path / "journal")
    assert result.outputs == [{"total": 5}]
    expected = [*EARLIER, {"role": "user", "content": SENT[name]}]
    assert [turns(seen.body)[:3] for seen in server.seen] == [expected] * 2
    assert any(m.get("type") == "json_schema" for m in maps_in(server.seen[0].body))
    assert_replays(agent, tmp_path / "journal")


@pytest.mark.parametrize("name", SENT)
@pytest.mark.parametrize(
    "source",
    [
        "llm.call(input.parts)",
        'llm.call(messages: [{role: "user", content: input.parts}])',
        'models.chat([{role: "user", content: input.parts}])',
    ],
)
def test_a_list_of_parts_goes_as_parts_and_a_pdf_as_a_document(server, name, source):
    server.answers = [REPLIES[name]("ok")]
    as_image = {"type": "image_url", "image_url": {"url": PDF_URL}}
    parts = [as_image, PNG, {"type": "text", "text": "Sum?"}]
    outputs(source, {"parts": parts}, llm=on(server, name))
    assert turns(server.seen[0].body) == [{"role": "user", "content": SENT[name]}]


@pytest.mark.parametrize("prompt", [[], [1, 2], [{**PNG, "title": "A record"}]])
def test_any_other_list_is_still_text(prompt):
    model = ScriptedModel(["ok"])
    outputs("llm.call(input.prompt)", {"prompt": prompt}, llm=model)
    assert model.requests[0].messages[0]["content"].startswith("[")


@pytest.mark.parametrize(
    "verb, reply",
    [
        ('ask("The ticket", "Sum?"', "5"),
        ('extract("The ticket", {total: int}', {"total": 5}),
        ('complete("The ticket", confirm: false, classifier: false', "5"),
    ],
)
def test_verbs_take_them_too(verb, reply):
    model = ScriptedModel([reply])
    source = f"llm.{verb}, messages: input.earlier, attachments: [input.file])"
    outputs(source, {"earlier": EARLIER, "file": PDF}, llm=model)
    *earlier, last = model.requests[0].messages
    assert earlier == EARLIER and last["content"][0]["file"]["file_data"] == PDF_URL
    assert "The ticket" in model.requests[0].prompt


def test_the_host_reads_a_file(tmp_path):
    (tmp_path / "Scan 1.PDF").write_bytes(b"%PDF-")
    scan, model = attachment(tmp_path / "Scan 1.PDF"), ScriptedModel(["5"])
    assert scan == PDF
    assert asyncio.run(Verbs(model).ask("It", "Sum?", attachments=[scan])) == "5"
    assert PDF_URL in str(model.requests[0].messages)
    (tmp_path / "empty.png").touch()
    for name, words in [
        ("no.png", "cannot read"),
        ("empty.png", "empty"),
        ("x", "type"),
    ]:
        with pytest.raises(InputError, match=words):
            attachment(tmp_path / name)


@pytest.mark.parametrize(
    "given, words",
    [
        ("scan.pdf", "slop_runtime.attachment"),
        ({"media_type": "image/png", "path": "a.png"}, "`data` or `url`"),
        ({**PDF, "url": PNG["url"]}, "not both"),
        ({**PDF, "data": "%PDF é"}, "base64"),
        ({**PNG, "url": "file:///a.png"}, "only the host reads files"),
        ({**PNG, "url": "a.png"}, "only the host reads files"),
    ],
)
def test_a_bad_attachment_costs_no_call(given, words):
    with pytest.raises(ScriptError, match=words) as raised:
        outputs(ALL, {"files": [given]}, llm="echo")
    assert raised.value.result.usage.llm_calls == 0


@pytest.mark.parametrize(
    "name, given, words",
    [
        *((name, {**PDF, "media_type": "audio/wav"}, "audio/wav") for name in SENT),
        ("anthropic", {**PDF, "media_type": "image/tiff"}, "image/tiff"),
        ("openai", {**PNG, "media_type": "application/pdf"}, "as `data`"),
    ],
)
def test_what_a_backend_cannot_take_is_not_sent(server, name, given, words):
    with pytest.raises(ModelError, match=words):
        outputs(ALL, {"files": [given]}, llm=on(server, name))
    assert server.seen == []


def test_a_call_needs_a_question():
    [finding] = check(analyse("llm.call(max_tokens: 5)", "a.slop"))
    assert "`prompt` or `messages`" in finding.message
    assert not check(analyse("llm.call(messages: input.earlier)", "a.slop"))
    with pytest.raises(ScriptError, match="end with a user's"):
        outputs("llm.call(messages: input.earlier)", {"earlier": EARLIER}, llm="echo")


@pytest.mark.parametrize(
    "call",
    [
        "llm.call(input)",
        'llm.call(["Read this", input])',
        'llm.ask(input, "What is it?")',
        "llm.extract(content: input, schema: {a: int})",
    ],
)
def test_a_file_never_goes_as_base64_text(call):
    model = ScriptedModel([{"a": 1}])
    build(call).run({"media_type": "application/pdf", "data": "JVBERg=="}, llm=model)
    [request] = model.requests
    assert "JVBERg" not in request.prompt
    assert "file" in [part["type"] for part in request.messages[0]["content"]]


def test_a_dry_run_goes_on_past_a_placeholder():
    result = build('emit(llm.call("x", attachments: [files.get()]))').run(dry=True)
    assert result.outputs and "placeholder" in result.warnings[0]


def test_an_mcp_tool_s_picture_is_an_attachment():
    picture = {"type": "image", "data": "cG5n", "mime_type": "image/png"}
    source = 'emit(llm.call("What is it?", attachments: [input]))'
    said = outputs(source, picture, llm=lambda r: str(r.messages[0]["content"][0]))
    assert "data:image/png;base64,cG5n" in said[0]
