"""Random SLOP programs that mostly run, and now and then use a value of the wrong type."""

import random
import re

VARIABLES = {
    "int": ["a", "b", "count"],
    "float": ["ratio"],
    "floats": ["ratios"],
    "set": ["seen"],
    "str": ["text", "word"],
    "bool": ["flag"],
    "ints": ["xs", "ys"],
    "strs": ["names"],
    "counts": ["tally"],
    "record": ["row"],
    "rows": ["rows"],
    "reply": ["reply"],
    "function": ["step"],
}
OPENING = """\
a = 3
b = 7
count = 0
ratio = 1.5
ratios = [0.5]
seen = {1, 2}
text = "a b"
word = "k"
flag = true
xs = [1, 2, 3]
ys = [5, 4]
names = ["k", "q"]
tally = {k: 1}
row = {id: 1, name: "n", open: true}
rows = [row, {id: 2, name: "m", open: false}]
reply = llm.call("go", schema: {n: int, side: enum(l, r), tags: list(string), note: string?, top: int?})
groups = {k: [1]}
step = n -> n + 1
"""
# A capital word is a hole for an expression of that kind; `$kind` is a variable of it.
EXPRESSIONS = {
    "int": """
        0 ; 1 ; 2 ; 5 ; -3 ; $int ; $int ; $int ; $int ; (INT + INT) ; (INT - INT) ; (INT * INT) ;
        (INT / 2) ; (INT % 3) ; (INT % -4) ; (INT / INT) ; (INT % INT) ; (INT ** 2) ; (-INT) ;
        len(INTS) ; len(STR) ; sum(INTS) ; abs(INT) ; min(INT, INT) ; max(INT, INT) ; int(FLOAT) ;
        $ints[0] ; $ints[-1] ; $ints[INT] ; RECORD.id ; $counts[STR] ; $counts.get(STR, 0) ;
        $counts.k ; REPLY.n ; (INT if BOOL else INT) ; (INT or INT) ; FUNCTION(INT) ; api.number(INT) ;
        reduce(INTS, 0, (acc, n) -> acc + n) ; max(INTS) ; first(INTS) ; $ints.pop() ; STR.find(STR) ;
        (INTS | find_index(n -> n > INT)) ; sum(ROWS, r -> r.id) ; round(FLOAT) ; down(INT % 4) ;
        floor(FLOAT) ; count(STR, STR) ; (last(INTS) + INT) ; int("7" * 4400) ; int("7" * 1500) ;
        len(str(INT)) ; len(SET) ; $set.pop() ; count(FLOATS, FLOAT) ; $counts[STR + ""] ; $record["i" + "d"] ;
        ($reply.top * 2 if $reply.top else INT) ; (INT if $reply.top == none else $reply.top - INT) ;
        max(ROWS, key: r -> r.id).id ; sum(INTS, n -> n * 2) ; (best(ROWS) or RECORD).id""",
    "float": """
        0.5 ; -2.0 ; $float ; (FLOAT + INT) ; (INT * FLOAT) ; (FLOAT / 2) ; (FLOAT % 2) ; avg(INTS) ;
        (INT / FLOAT) ; abs(FLOAT) ; sqrt(INT) ; round(FLOAT, 1) ; float("nan") ; float("inf") ;
        1.0 ; min(FLOAT, FLOAT) ; max(FLOATS) ; float(FLOAT) ; (-FLOAT) ; sum(FLOATS) ; (FLOAT - FLOAT)""",
    "floats": "$floats ; [FLOAT, $float] ; sorted(FLOATS) ; sort(FLOATS, reverse: true) ; unique(FLOATS) ; (FLOATS + [$float])",
    "set": """
        $set ; $set ; {INT, INT} ; {BOOL, INT} ; {$float, FLOAT} ; set(INTS) ; set(FLOATS) ; {n > 1 for n in INTS} ;
        union(SET, SET) ; intersection(SET, SET) ; difference(SET, SET) ; copy(SET)""",
    "str": r"""
        "k" ; "" ; "q\"\n" ; $str ; $str ; "<{$int}{$str}>" ; "{$ints} {$float} {$bool}" ;
        "{$record.name}{$counts}" ; (STR + STR) ; (STR + ANY) ; str(ANY) ; STR.upper() ; strip(STR) ;
        join(STRS, "-") ; format("{}:{}", ANY, ANY) ; RECORD.name ; REPLY.side ; $str[0] ; STR[1:] ;
        (STR * 2) ; (REPLY.note or "-") ; type(ANY) ; (STR if BOOL else STR) ; first(STRS) ;
        slice(STR, INT) ; STR.replace("k", "qq") ; reverse(STR) ; capitalize(STR) ;
        "\n".join(STRS) ; (STR + join(STRS, "\n") + INT) ; ($reply.note and $reply.note.upper() or STR)""",
    "bool": """
        true ; false ; $bool ; (INT < INT) ; (INT <= INT < INT) ; (INT == INT) ; (ANY == ANY) ;
        (ANY != ANY) ; (STR == STR) ; (STR < STR) ; (INT % 2 == 0) ; (FLOAT > INT) ; (INT in INTS) ;
        (ANY in INTS) ; (STR in STR) ; (ANY in COUNTS) ; (STR not in STRS) ; (not ANY) ; RECORD.open ;
        (BOOL and BOOL) ; (BOOL or BOOL) ; (ANY == none) ; (ANY == true) ; is_none(ANY) ;
        any(INTS, n -> n > INT) ; all(ROWS, r -> r.open) ; has_key(COUNTS, STR) ; (REPLY.side == "l") ;
        STR.startswith(STR) ; (INT in {1, 2}) ; contains(INTS, $int) ; contains(STR, "k") ; isdigit(STR) ;
        ($float in FLOATS) ; contains(FLOATS, $float) ; (FLOAT == FLOAT) ; (FLOATS == FLOATS) ; (ANY in SET) ;
        ($float in SET) ; (BOOL in SET) ; (SET == SET) ; issubset(SET, SET) ;
        ($reply.top != none and $reply.top > INT) ; (REPLY.note == STR) ; (last(STRS) in STRS) ; (FLOAT < 0.1)""",
    "ints": """
        $ints ; $ints ; [INT, INT] ; [] ; range(INT % 5) ; range(INT % 5, -2, -1) ; (INTS + [INT]) ;
        (INTS + INTS) ; INTS[1:] ; sorted(INTS) ; values(COUNTS) ; (INTS | map(FUNCTION)) ;
        (INTS | filter(n -> n > INT) | map(n -> n * 2)) ; (INTS | map(a -> a + INT)) ;
        (ROWS | filter(r -> r.open) | map(q -> q.id)) ; [INT + n for n in INTS if BOOL] ;
        [i * n for i, n in INTS] ; take(INTS, 2) ; unique(INTS) ; sorted(INTS, n -> -INT) ;
        [sorted(INTS, m -> api.number(m + n))[0] for n in INTS] ; (STRS | map(len)) ; copy(INTS) ;
        slice(INTS, INT, INT) ; concat(INTS, INTS) ; flat_map(INTS, n -> [n, INT]) ; flatten(chunk(INTS, 2))""",
    "strs": """
        $strs ; [STR, STR] ; STR.split(" ") ; keys(COUNTS) ; REPLY.tags ; (INTS | map(str)) ;
        (STRS | reject(s -> s == STR))""",
    "counts": """
        $counts ; $counts ; {k: INT} ; {} ; {s: INT for s in STRS} ; merge(COUNTS, COUNTS) ;
        {k: v + 1 for k, v in items(COUNTS)} ; {n: n for n in INTS} ; {(STR): INT, k: INT} ; {(ANY): INT}""",
    "record": """
        $record ; $record ; {id: INT, name: STR, open: BOOL} ; $rows[0] ; api.echo(RECORD) ;
        find(ROWS, r -> r.open) ; best(ROWS) ; copy(RECORD)""",
    "rows": """
        $rows ; [RECORD] ; (INTS | map(n -> {id: n, name: "r", open: n > 1})) ; sorted(ROWS, r -> r.id) ;
        sorted(ROWS, key: r -> r.name, reverse: true) ; [r for r in ROWS if r.open] ;
        flatten(values(group_by(ROWS, r -> r.open)))""",
    "reply": "$reply",
    "function": "$function ; $function ; (n -> n * 2) ; (n -> n + $int) ; (n -> api.number(n)) ; abs",
}
STATEMENTS = """
    emit(ANY) ; emit(ANY) ; emit(ANY, v: ANY) ; $int += INT ; $int -= INT ; $int *= 2 ; $int /= 2 ;
    $str += STR ; $str = $str + "x" + INT ; $ints += [INT] ; $ints.append(INT) ; $ints.append(INT) ;
    $ints[0] = INT ; $ints[-1] += INT ; $counts[STR] = INT ; $counts[INT] = INT ; $counts[STR] += 1 ;
    $counts.k += INT ; $record.id = INT ; $record.id += 1 ; $rows.append(RECORD) ; $strs.append(STR) ;
    $counts.pop("k", 0) ; $int, $int = INT, INT ; $ints[0], $int = INT, INT ; $ints.sort() ;
    $reply.tags.append(STR) ; $reply.n = INT ; $record.update({id: INT}) ; api.note(ANY) ;
    late = ANY ; emit(late) ; $ints = append($ints, INT) ; later.append(() -> $int) ;
    [[RECORD]].flatten()[0].id = INT ; $ints.extend(INTS) ; $set.add(INT) ; $set.add(BOOL) ; $set.add(FLOAT) ;
    $set.discard(ANY) ; $record["i" + "d"] = ANY ; $counts[ANY] = INT ; $counts.pop(STR, 0) ;
    $record["m" + "ap"] = f -> INT ; emit($record.map(n -> n)) ; $floats.append(FLOAT) ;
    $reply.top = none ; $reply.note = STR ; $reply.pop("top", 0) ; $strs.extend([STR]) ; groups[STR].append(INT) ;
    groups[STR] = [] ; emit(groups)"""
HELPERS = """\
later = []
def down(n):
    if n <= 0:
        return 0
    return down(n - 1) + down(n - 2) + 1
def best(rows):
    found = none
    for row in rows:
        if found == none or row.id > found.id:
            found = row
    return found
"""


def _options(table):
    return [option.strip() for option in table.split(" ;")]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.slips = self.random.choice([0, 0, 0.02, 0.08])
        self.variables = {kind: list(names) for kind, names in VARIABLES.items()}
        self.functions = 0
        # Leaving most forms out keeps types precise, so that native code is tested.
        self.forms = {
            kind: self._some(_options(table), f"${kind}")
            for kind, table in EXPRESSIONS.items()
        }
        self.simple = self._some(_options(STATEMENTS), "emit(ANY)")

    def _some(self, options, always):
        share = self.random.choice([0.2, 0.5, 1])
        return [always] + [o for o in options if self.random.random() < share]

    def fill(self, form, depth):

        def hole(match):
            if match[1]:
                return self.random.choice(self.variables[match[1]])
            return self.expression(match[2].lower(), depth + 1)

        return re.sub(r"\$([a-z]+)|\b([A-Z]{3,})\b", hole, form)

    def expression(self, kind, depth=0):
        if kind == "any" or self.random.random() < self.slips:
            kind = self.random.choice(list(EXPRESSIONS))
            if self.random.random() < 0.1:
                return "none"
        form = self.random.choice(self.forms[kind]) if depth < 3 else f"${kind}"
        return self.fill(form, depth)

    def block(self, depth, exits=(), binds=()):
        for kind, name in binds:
            self.variables[kind].append(name)
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(depth + 1, exits)
        for kind, _ in binds:
            self.variables[kind].pop()
        return [f"    {line}" for line in lines]

    def statement(self, depth, exits=()):
        pick, fill = self.random.choice, lambda form: self.fill(form, 0)
        in_loop = (*exits, "break", "continue")
        name = pick(["i", "j", "a", "sum"])
        match self.random.randrange(20 if depth < 3 else 11):
            case 0 | 1 | 2 | 3:
                kind = pick(list(VARIABLES))
                return [fill(f"${kind} = {kind.upper()}")]
            case 4 if exits:
                return [fill(f"if BOOL: {pick(exits)}")]
            case 11 | 12:
                then, otherwise = self.block(depth, exits), self.block(depth, exits)
                return [
                    fill(
                        pick(["if BOOL:", "if BOOL:", "if $reply.top:", "if $record:"])
                    ),
                    *then,
                    fill(pick(["else:", "elif BOOL:"])),
                    *otherwise,
                ]
            case 13 | 14:
                header = fill(f"for {name} in INTS{pick([' with limit(3)', '[:4]'])}:")
                return [header, *self.block(depth, in_loop, [("int", name)])]
            case 15:
                header, binds = pick(
                    [
                        ("for i, w in STRS[:3]:", [("int", "i"), ("str", "w")]),
                        ("for w, i in items(COUNTS):", [("int", "i"), ("str", "w")]),
                        (
                            "for i, j in zip(INTS, [1, 2]):",
                            [("int", "i"), ("int", "j")],
                        ),
                        (
                            "for j, r in enumerate(ROWS[:3]):",
                            [("int", "j"), ("record", "r")],
                        ),
                        ("while BOOL with limit(3):", []),
                    ]
                )
                return [fill(header), *self.block(depth, in_loop, binds)]
            case 16:
                body, handler = self.block(depth, exits), self.block(depth, exits)
                return ["try:", *body, "catch e:", "    emit(e.line)", *handler]
            case 17:
                arms = [
                    "1 -> INT",
                    '"k" -> INT',
                    "true -> 4",
                    "{id: got} -> got",
                    "[1, z] -> z",
                ]
                chosen = [*self.random.sample(arms, 2), "n if n == $int -> n", "_ -> 0"]
                return [
                    fill("$int = match ANY:"),
                    *(f"    {fill(arm)}" for arm in chosen),
                ]
            case 18:
                self.functions += 1
                function = f"f{self.functions}"
                header = fill(f"def {function}({name}, more=INTS):")
                body = self.block(
                    depth, ["return INT"], [("int", name), ("ints", "more")]
                )
                call = fill(f"emit({function}({pick(['INT', 'INT, more: INTS'])}))")
                return [header, *body, fill("    INT"), call]
            case 19:
                second = pick(
                    ['elif $reply.side == "r":', 'elif $str == "r":', "else:"]
                )
                ending = pick(["sure = INT", 'error("no")', "pass"])
                lines = [
                    'if $reply.side == "l":',
                    "    sure = INT",
                    second,
                    f"    {ending}",
                ]
                return [*map(fill, lines), "emit(sure + 1)"]
        return [fill(pick(self.simple))]

    def program(self):
        lines = []
        for _ in range(self.random.randint(4, 10)):
            body = [f"    {line}" for line in self.statement(0)]
            lines += ["try:", *body, "catch e:", "    emit(e.line)"]
        ending = "emit(a, b, count, text, xs, tally, rows, later | map(f -> f()))\n"
        return HELPERS + OPENING + "\n".join(lines) + "\n" + ending


def program(seed):
    return Generator(seed).program()
