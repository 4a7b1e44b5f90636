"""Seeded JSON text with the values on which parsers and columns tend to differ."""

NUMBERS = [
    *(
        "0",
        "-0",
        "7",
        "-0.0",
        "1.0",
        "2.50",
        "1e400",
        "-1E400",
        "1e-400",
        "1e5",
        "1E-7",
    ),
    *("NaN", "Infinity", "-Infinity", "0.1", "0.10000000000000001", "5e-324", "4e-324"),
    *(
        str(sign * (2**bits + by))
        for sign in (1, -1)
        for bits in (53, 63)
        for by in (-1, 0, 1)
    ),
    "9" * 40,
    # These are the shortest numbers without an exponent that a float would change.
    *("9999999.999999911", "99999999.99999911"),
]
TEXTS = [
    *('""', '"a"', '"Zoë"', '"😀"', '"\u2028\x7f"', r'"\ud83d\ude00"', r'"\ud83d"'),
    *(r'"\ude00"', r'"\u0000"', r'"\u0000\n"', r'"\n\"\\"', '"},{"', '"1e5,"', '"=1"'),
    '"2024-01-01T00:00:00.123456789Z"',
]
KEYS = ['"id"', '"name"', '"Name"', '"ownerName"', '"_row"', '"é"', '""', r'"\ud83d"']


def number(choose):
    if choose.random() < 0.4:
        return choose.choice(NUMBERS)
    whole = choose.randrange(10 ** choose.randint(1, 11))
    fraction = "".join(choose.choices("0123456789", k=choose.randint(1, 12)))
    exponent = choose.choice(["", "", "", "", "e3", "E+310", "e-320"])
    return f"{choose.choice(['', '-'])}{whole}.{fraction}{exponent}"


def value(choose, depth=2):
    """The text of any value. An object may have a key twice."""
    kind, space = choose.randrange(5 if depth else 3), choose.choice(
        ["", "", " ", "\n"]
    )
    if kind < 3:
        others = choose.choice(TEXTS), choose.choice(["true", "false", "null"])
        return (number(choose), *others)[kind] + space
    items = [value(choose, depth - 1) for _ in range(choose.randrange(4))]
    if kind == 3:
        return f"[{','.join(items)}]"
    return "{" + ",".join(f"{choose.choice(KEYS)}:{item}" for item in items) + "}"
