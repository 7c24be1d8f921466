"""Made-up people and text. Addresses and numbers are those reserved for examples."""

from collections.abc import Sequence
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.builtins.counts import need_count
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.sizes import check_size, sized

_WOMEN = """
Ada Anya Dalia Elif Farah Greta Hana Ines Lena Maya Mei Nadia Priya Rosa Uma Vera
""".split()
_MEN = """
Amir Bruno Chen Diego Emeka Felix Ibrahim Ivan Jonas Kenji Luca Nils Omar Sami Tariq Yusuf
""".split()
_FIRST_NAMES = sorted(_WOMEN + _MEN)
_LAST_NAMES = """
Abbott Bauer Costa Demir Dubois Eriksen Fischer Gupta Haddad Ito Jansen Kim Kowalski Larsen
Mendes Moreau Murphy Nguyen Novak Okafor Ortiz Patel Quinn Rossi Sato Silva Walsh Zhang
""".split()
_DOMAINS = ("example.com", "example.net", "example.org")
_LATIN = """
lorem ipsum dolor sit amet aqua arbor aurora caelum campus carmen causa civis cura dies domus
fabula flumen forma gratia herba hora ignis insula liber littera luna lux mare mensa mons
natura navis nomen nox oculus porta ratio regio rosa saxum silva sol stella tempus terra
umbra unda urbs ventus verbum via vita vox
""".split()
_SHORTEST_WORD = 3


def _one_of(choices: Sequence[str]) -> str:
    return active_run().random.choice(choices)


def _between(least: int, most: int) -> int:
    return active_run().random.randint(least, most)


def _words(function: str, count: Any) -> str:
    check_size(need_count(function, count) * _SHORTEST_WORD)
    return sized(" ".join(active_run().random.choices(_LATIN, k=count)))


@builtin("Sample data", "gen_first_name()", impure=True)
def gen_first_name() -> str:
    """A first name."""
    return _one_of(_FIRST_NAMES)


@builtin("Sample data", "gen_last_name()", impure=True)
def gen_last_name() -> str:
    """A last name."""
    return _one_of(_LAST_NAMES)


@builtin("Sample data", "gen_name()", impure=True)
def gen_name(gender: Any = None) -> str:
    """A first and a last name. A `gender` of "female" or "male" narrows the first."""
    names = _WOMEN if gender == "female" else _MEN if gender == "male" else _FIRST_NAMES
    return f"{_one_of(names)} {gen_last_name()}"


@builtin("Sample data", "gen_email()", impure=True)
def gen_email() -> str:
    """A mail address at a domain that is reserved for examples."""
    return f"{gen_first_name()}.{gen_last_name()}@{_one_of(_DOMAINS)}".lower()


@builtin("Sample data", "gen_phone()", impure=True)
def gen_phone() -> str:
    """A phone number in the range kept for fiction, such as `(415) 555-0142`."""
    return f"({_between(200, 999)}) 555-01{_between(0, 99):02}"


@builtin("Sample data", "gen_word()", impure=True)
def gen_word() -> str:
    """A word of filler text."""
    return _one_of(_LATIN)


@builtin("Sample data", "gen_words(4)", impure=True)
def gen_words(count: Any) -> str:
    """This many words of filler text, in one string."""
    return _words("gen_words", count)


@builtin("Sample data", "gen_sentence()", impure=True)
def gen_sentence() -> str:
    """A sentence of 5 to 14 words."""
    return gen_words(_between(5, 14)).capitalize() + "."


@builtin("Sample data", "gen_paragraph()", impure=True)
def gen_paragraph() -> str:
    """A paragraph of 3 to 7 sentences."""
    return " ".join([gen_sentence() for _ in range(_between(3, 7))])


@builtin("Sample data", "gen_lorem(words: 6)", impure=True)
def gen_lorem(words: Any = 100) -> str:
    """Filler text that starts with a capital."""
    return _words("gen_lorem", words).capitalize()


@builtin("Sample data", "gen_rgb()", impure=True)
def gen_rgb() -> list[int]:
    """A colour as three ints from 0 to 255."""
    return list(active_run().random.randbytes(3))


@builtin("Sample data", "gen_color()", impure=True)
def gen_color() -> str:
    """A colour such as `#1a2b3c`."""
    return f"#{bytes(gen_rgb()).hex()}"
