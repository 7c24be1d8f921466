"""Random loops with no race in them. `WITH` stands where `with parallel(N)` may go."""

import random
import re

OPENING = """\
total = 0
product = 1
best = 0
spare = "unset"
seen = false
stats = {n: 0, inner: {n: 0}}
counts = {a: 0, b: 0}
cells = [0, 0, 0]
slots = [0, 0, 0, 0, 0]
bag = []
def add_up(n):
    total += api.echo(n)
def add_to(box, n):
    box.n -= api.echo(n)
def slow(n):
    mine = api.echo(n)
    api.echo(0)
    return mine + 1
def counter():
    n = 0
    def bump(by):
        n += slow(by)
        return 0
    return {bump: bump, read: () -> n}
tally = counter()
"""
ENDING = "emit(total, product, best, seen, stats, counts, cells, slots, sorted(bag), tally.read())\n"
NUMBERS = "i ; 2 ; api.echo(i) ; api.echo(i + 1) ; slow(i) ; (i + slow(1)) ; sum([i, 1] | map(slow))"
# `@` is a variable of the round. Each of these sets it, though the compiler may not see so.
SETTERS = """\
@ = NUMBER ;
@, other = NUMBER, i ;
match ["a", "b"][i % 2]:
    "a" -> @ = NUMBER
    "b" -> @ = i ;
if i % 2 == 0:
    @ = NUMBER
elif i % 2 == 1:
    @ = i ;
if i >= 0:
    @ = NUMBER ;
if i > 1: @ = i
if i <= 1: @ = NUMBER ;
try:
    @ = NUMBER
catch:
    emit("never") ;
try:
    @ = api.fail(i)
catch:
    @ = NUMBER ;
for j in range(i + 1):
    @ = j + NUMBER ;
for j in [i] WITH:
    @ = NUMBER ;
if i < 9:
    @ = NUMBER
else:
    error("never")"""
USES = """\
emit(i, @) ; emit("{@}") ; total += @ ; emit([1] | map(n -> n + @ + api.echo(0))) ;
def show():
    emit(api.echo(0) + @)
show() ;
for j in [1, 2] WITH:
    emit(api.echo(j) + @) ;
if i % 2 == 0: emit(@)"""
UPDATES = """\
total += NUMBER ; total -= NUMBER ; product *= NUMBER + 1 ; stats.n += NUMBER ;
stats.inner.n += NUMBER ; stats["inner"]["n"] -= NUMBER ; counts[["a", "b"][i % 2]] += NUMBER ;
cells[api.echo(i) % 3] += NUMBER ; slots[i] = slots[i] + NUMBER ; bag += [NUMBER] ;
bag.append(NUMBER) ; add_up(i) ; add_to(stats, i) ; [i, 1] | map(add_up) ; tally.bump(i) ;
got = NUMBER
best = max(best, got) ;
got = NUMBER
total = total + got ;
if NUMBER > 2: seen = true ;
try:
    total += api.fail(i)
catch:
    total += NUMBER ;
for j in [1, 2] WITH:
    stats.n += j * NUMBER ;
match i:
    1 -> total += NUMBER
    _ -> cells[0] += NUMBER ;
match i % 2:
    0 -> spare = "even {i}"
    1 -> spare = "odd {i}"
spare += "!"
api.echo(0)
emit(spare)"""


def parallel_program(seed):
    chance = random.Random(seed)

    def pick(table):
        form = chance.choice(table.split(" ;")).strip()
        return re.sub("NUMBER", lambda _: pick(NUMBERS), form)

    parts, names = [], []
    for number in range(chance.randint(3, 7)):
        if chance.random() < 0.5:
            parts.append(pick(UPDATES))
        else:
            names.append(f"v{number}")
            parts += [pick(SETTERS).replace("@", names[-1]), "api.echo(0)"]
            parts.append(pick(USES).replace("@", chance.choice(names)))
    body = "".join(f"    {line}\n" for line in "\n".join(parts).splitlines())
    loop = f"for i in range(5) WITH:\n{body}"
    return OPENING + loop * chance.randint(1, 2) + ENDING
