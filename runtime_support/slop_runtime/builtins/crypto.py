"""Secrets and keys, from the system's entropy. A journal records what they give."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.base.extras import require
from slop_runtime.builtins.checks import need_string
from slop_runtime.builtins.counts import need_count
from slop_runtime.builtins.encoding import digest, from_base64, to_base64, utf8
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.printing import shown
from slop_runtime.values.sizes import check_size, sized

LONGEST_SECRET = 1 << 20
MOST_WORDS = 1000
RSA_BITS = (2048, 4096)
"""Nothing can interrupt the search for primes, and beyond this it takes many seconds."""
_LOWER = "abcdefghijklmnopqrstuvwxyz"
_SYMBOLS = "!#$%&()*+,-.:;<=>?@[]^_{|}"


def _drawn(choices: Sequence[str], count: int, separator: str = "") -> str:
    import secrets

    def draw() -> str:
        return separator.join([secrets.choice(choices) for _ in range(count)])

    check_size(count * (1 + len(separator)) - len(separator))
    return sized(active_run().observe("entropy", draw))


def _random_bytes(function: str, length: Any, spell: Callable[[bytes], str]) -> str:
    count = need_count(function, length, 1, LONGEST_SECRET)
    return sized(active_run().observe("entropy", lambda: spell(os.urandom(count))))


@builtin("Crypto", "crypto_password(20, symbols: false)", impure=True)
def crypto_password(
    length: Any = 32,
    upper: Any = True,
    lower: Any = True,
    digits: Any = True,
    symbols: Any = True,
    exclude: Any = "",
) -> str:
    """A random password from the chosen kinds of character, less those in `exclude`."""
    count = need_count("crypto_password", length, 1, LONGEST_SECRET)
    unwanted = need_string("crypto_password", exclude)
    kinds = {
        _LOWER.upper(): upper,
        _LOWER: lower,
        "0123456789": digits,
        _SYMBOLS: symbols,
    }
    allowed = "".join(kind for kind, wanted in kinds.items() if wanted)
    alphabet = [character for character in allowed if character not in unwanted]
    if not alphabet:
        raise ScriptError("`crypto_password` has no characters left to choose from")
    return _drawn(alphabet, count)


@builtin("Crypto", "crypto_passphrase(6)", impure=True)
def crypto_passphrase(words: Any = 6, separator: Any = "-") -> str:
    """Random common words. Each adds just over 10 bits of strength."""
    from slop_runtime.builtins.word_list import WORDS

    count = need_count("crypto_passphrase", words, 1, MOST_WORDS)
    return _drawn(WORDS, count, need_string("crypto_passphrase", separator))


@builtin("Crypto", "crypto_random_bytes(8)", impure=True)
def crypto_random_bytes(length: Any = 32) -> str:
    """This many random bytes, in hex."""
    return _random_bytes("crypto_random_bytes", length, bytes.hex)


@builtin("Crypto", "crypto_random_base64(12)", impure=True)
def crypto_random_base64(length: Any = 32) -> str:
    """This many random bytes, in base64."""
    return _random_bytes("crypto_random_base64", length, to_base64)


def _primitives(name: str) -> Any:
    return require(f"cryptography.hazmat.primitives.{name}")


def _as_pem(key: Any) -> dict[str, str]:
    forms = _primitives("serialization")
    pem = forms.Encoding.PEM
    private = key.private_bytes(pem, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    public = key.public_key().public_bytes(pem, forms.PublicFormat.SubjectPublicKeyInfo)
    return {"private_key": private.decode(), "public_key": public.decode()}


def _spelled(key: Any, suffix: str, spell: Callable[[bytes], str]) -> dict[str, str]:
    return {
        f"private_{suffix}": spell(key.private_bytes_raw()),
        f"public_{suffix}": spell(key.public_key().public_bytes_raw()),
    }


@builtin("Crypto", "crypto_ed25519_keygen().public_hex", impure=True)
def crypto_ed25519_keygen() -> dict[str, str]:
    """A signing key: `private_key` and `public_key` in PEM, `private_hex`, `public_hex`."""
    keys = _primitives("asymmetric.ed25519").Ed25519PrivateKey
    key = keys.from_private_bytes(bytes.fromhex(crypto_random_bytes(32)))
    return _as_pem(key) | _spelled(key, "hex", bytes.hex)


@builtin("Crypto", "crypto_x25519_keygen().public_key", impure=True)
def crypto_x25519_keygen() -> dict[str, str]:
    """An exchange key: `private_key` and `public_key` in base64, and both `_hex`."""
    keys = _primitives("asymmetric.x25519").X25519PrivateKey

    def generate() -> dict[str, str]:
        key = keys.generate()
        return _spelled(key, "key", to_base64) | _spelled(key, "hex", bytes.hex)

    return active_run().observe("entropy", generate)


@builtin("Crypto", "crypto_rsa_keygen(2048).bits", impure=True)
def crypto_rsa_keygen(bits: Any = 4096) -> dict[str, Any]:
    """An RSA key of 2048 to 4096 bits: `private_key` and `public_key` in PEM, `bits`."""
    rsa = _primitives("asymmetric.rsa")
    size = need_count("crypto_rsa_keygen", bits, *RSA_BITS)
    run = active_run()
    run.meter.check()
    pair = run.observe(
        "entropy", lambda: _as_pem(rsa.generate_private_key(65537, size))
    )
    return {**pair, "bits": size}


@builtin("Crypto", 'crypto_sha256("kiwi")', costly=True)
def crypto_sha256(text: Any) -> str:
    """The same as `hash_sha256`."""
    return digest("crypto_sha256", text, "sha256")


@builtin("Crypto", 'crypto_sha512("kiwi")', costly=True)
def crypto_sha512(text: Any) -> str:
    """The same as `hash_sha512`."""
    return digest("crypto_sha512", text, "sha512")


@builtin("Crypto", 'crypto_hash("kiwi", algorithm: "sha1")', costly=True)
def crypto_hash(text: Any, algorithm: Any = "sha256") -> str:
    """A hash in hex. The algorithm is md5, sha1, sha256, sha384 or sha512."""
    return digest("crypto_hash", text, algorithm)


@builtin("Crypto", 'crypto_base64_encode("ab?", url_safe: true)', costly=True)
def crypto_base64_encode(text: Any, url_safe: Any = False) -> str:
    """As `base64_encode`; `url_safe` writes `-` and `_` for `+` and `/`."""
    return to_base64(utf8("crypto_base64_encode", text), bool(url_safe))


@builtin("Crypto", 'crypto_base64_decode("YWI_", url_safe: true)', costly=True)
def crypto_base64_decode(text: Any, url_safe: Any = False) -> str:
    """As `base64_decode`; `url_safe` reads `-` and `_`, and needs no padding."""
    return from_base64("crypto_base64_decode", text, bool(url_safe))


@builtin("Crypto", 'crypto_hex_encode("hi")', costly=True)
def crypto_hex_encode(text: Any) -> str:
    """The bytes of a text, in hex."""
    data = utf8("crypto_hex_encode", text)
    check_size(2 * len(data))
    return data.hex()


@builtin("Crypto", 'crypto_hex_decode("6869")', costly=True)
def crypto_hex_decode(text: Any) -> str:
    """The text that hex digits stand for."""
    try:
        data = bytes.fromhex(need_string("crypto_hex_decode", text))
    except ValueError:
        raise ScriptError(f"`crypto_hex_decode`: {shown(text)} is not hex") from None
    return data.decode(errors="replace")
