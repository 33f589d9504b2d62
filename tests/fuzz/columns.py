"""Small columns that agree with each other, with awkward values in them. `rng` is a `Random`."""

LABEL_SETS = (
    [0, 1, 2, 3],
    [-1, 1, 2**63 - 1, -(2**63)],
    [True, False],
    ["ok", "fraud", "unsure", "other"],
    ["猫", "$\\frac{$", "<b>&", "a\nb"],
    ["1", "1.0", " ", "x" * 200],
)
EXTREMES = (0, -0.0, 1, -1, 5e-324, 1e-300, 1e-160, 1e-17, 2**53 + 1, 1e30, 1e100, -1e100)
ODD_VALUES = (
    *EXTREMES,
    *(None, True, "", "a", "\x00", "NaN", "1", 0.5, [], [None], [[1]], {}, {"a": 1}),
    *(2**63, 2**64, -(2**63) - 1, 1e200, 1.7e308, -1.7e308),
)


def row_count(rng):
    return rng.choice((1, 2, 3, 5, 8, 12, 20, 20, 30, 30, 40, 60))


def classes(rng):
    return rng.choice(LABEL_SETS)[: rng.choice((1, 2, 2, 2, 2, 2, 2, 3, 3, 4))]


def labels(rng, among, n):
    """Even, skewed or in runs."""
    if rng.random() < 0.3:
        return rng.choices(among, [4**-i for i in range(len(among))], k=n)
    column = [among[i % len(among)] for i in range(n)]
    rng.shuffle(column)
    return sorted(column) if rng.random() < 0.15 else column


def numbers(rng, n):
    scale, constant = rng.choice(EXTREMES), rng.choice(EXTREMES)
    draw = rng.choice(
        (
            rng.random,
            rng.random,
            lambda: rng.gauss(0, 10),
            lambda: rng.randrange(2),
            lambda: rng.randrange(5) / 4,
            lambda: constant,
            lambda: rng.random() * scale,
            lambda: constant + rng.random(),
            lambda: rng.choice(EXTREMES),
            lambda: constant if rng.random() < 0.1 else rng.random(),
        )
    )
    return [draw() for _ in range(n)]


def weights(rng, n):
    return [abs(number) for number in numbers(rng, n)]


def probabilities(rng, n, width):
    rows = (weights(rng, width) for _ in range(n))
    return [[p / sum(row) if any(row) else 1 / width for p in row] for row in rows]


def groups(rng, n):
    count = rng.choice((1, 2, 6, 10, n))
    return [rng.randrange(count) for _ in range(n)]


def feature(rng, n, numeric):
    column = numbers(rng, n) if numeric else labels(rng, rng.choice(LABEL_SETS[2:]), n)
    missing = rng.choice((0, 0, 0, 0, 0.1, 0.1, 0.8, 1))
    return [None if rng.random() < missing else cell for cell in column]


def places(value):
    """Every (container, key) under a value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoil(rng, body):
    """Puts an odd value in one place: schemas say nothing of what is wrong in untyped ones."""
    field = rng.choice(list(body))
    container, key = rng.choice([(body, field), *places(body[field])])
    container[key] = rng.choice(ODD_VALUES)
