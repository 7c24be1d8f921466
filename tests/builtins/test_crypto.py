import base64

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    load_pem_private_key,
    load_pem_public_key,
)

from slop_runtime import RunError
from slop_runtime.builtins.word_list import WORDS
from tests.support import outputs


def test_a_password_uses_only_what_is_allowed():
    (pin,) = outputs(
        "emit(crypto_password(500, upper: false, lower: false, symbols: false,"
        ' exclude: "01"))'
    )
    assert len(pin) == 500 and set(pin) == set("23456789")


def test_each_word_of_a_passphrase_adds_ten_bits():
    (phrase,) = outputs('emit(crypto_passphrase(5, separator: " "))')
    assert len(phrase.split()) == 5 and set(phrase.split()) <= set(WORDS)
    assert len(set(WORDS)) == len(WORDS) > 1024 and "".join(WORDS).isalpha()


def test_key_pairs_belong_together():
    signing, exchange, rsa = outputs(
        "emit(crypto_ed25519_keygen(), crypto_x25519_keygen(), crypto_rsa_keygen(2048))"
    )
    for pair in (rsa, signing):
        private = load_pem_private_key(pair["private_key"].encode(), None)
        assert private.public_key() == load_pem_public_key(pair["public_key"].encode())
    assert private.private_bytes_raw().hex() == signing["private_hex"]
    key = X25519PrivateKey.from_private_bytes(base64.b64decode(exchange["private_key"]))
    assert key.public_key().public_bytes_raw().hex() == exchange["public_hex"]
    assert rsa["bits"] == 2048


@pytest.mark.parametrize(
    "call, words",
    [
        ("crypto_rsa_keygen(512)", "from 2048 to 4,096"),
        ("crypto_rsa_keygen(100000)", "from 2048 to 4,096"),
        ("crypto_password(0)", "from 1 to"),
        ("crypto_random_bytes(10 ** 9)", "from 1 to"),
        ("crypto_password(4, false, false, false, false)", "no characters left"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises(RunError, match=words):
        outputs(call)
