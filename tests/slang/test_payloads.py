"""What `x.f` and a contract find in a reply. The right values are model-labelled."""

import pytest

from slop_runtime import SchemaError
from tests.support import build

SOURCE = """
    flow "f" {{
      agent A {{
        let v = stake judge() {contract}
        commit [v.approved, v.note]
      }}
    }}
"""
CONTRACT = 'output: {approved: "boolean"}'


def fields(reply, contract=""):
    agent = build(SOURCE.format(contract=contract), ".slang")
    return agent.run(llm=lambda _: reply).agents["A"].output


@pytest.mark.parametrize(
    "reply",
    [
        "{'approved': False, 'note': 'no',}",
        '{approved: false, // sums\n note: "no"}\nCONFIDENCE: 0.9',
        '<think>{"approved": true}</think>\n{"approved": false, "note": "no"}',
        'So {"approved": true}?\n</think>\n{"approved": false, "note": "no"}',
        'The {title} slot and {} are empty [1]. {"approved": false, "note": "no"}',
        'Say {"approved": true} or:\n```json\n{"approved": false, "note": "no"}\n```',
        'I ran {"rows": 3}, so {"approved": false, "note": "no"}',
    ],
)
def test_a_reply_with_one_reading_meets_its_contract(reply):
    assert fields(reply, CONTRACT) == [False, "no"]


@pytest.mark.parametrize(
    "reply",
    [
        '{"approved": true}\nOn second thoughts:\n{"approved": false, "note": "no"}',
        '```json\n{"approved": true}\n```\n```json\n{"approved": false}\n```',
        '{"approved": true, "approved": false}',
        '{"approved": true}\nCorrection: {"approved": fal',
    ],
)
def test_two_readings_give_null_and_break_the_contract(reply):
    assert fields(reply) == [None, None]
    with pytest.raises(SchemaError, match="two ways"):
        fields(reply, CONTRACT)


@pytest.mark.parametrize(
    "reply",
    ['{"approved": "false"}', "{approved: no}", '{"approved": true, "note": "a'],
)
def test_a_type_is_never_repaired_nor_a_cut_off_reply_completed(reply):
    with pytest.raises(SchemaError, match="approved"):
        fields(reply, CONTRACT)


def test_prose_in_a_reasoning_block_does_not_stand_in_for_a_field():
    assert fields("<think>approved: true?</think>approved: false") == [False, None]
    assert fields("<think>approved: true") == [False, None]
