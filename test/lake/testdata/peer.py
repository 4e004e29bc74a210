"""What the scripts share: asking Stagecut, random rows, and comparing."""
import datetime as dt
import decimal
import json
import os
import sys
import traceback

import pyarrow as pa

UTC = dt.timezone.utc
WORDS = ["a", "b", "a b", "x=1/y", "50%", "é", "it's", "null", "a+b", "z" * 40, "z" * 40 + "é", "a" * 15 + "日本語"]
TIMES = [dt.datetime(1969, 12, 31, 23, 59, 59, 999999), dt.datetime(2024, 2, 29), dt.datetime(2024, 2, 29, 1, 2, 3, 456789),
         dt.datetime(2024, 3, 1, 0, 0, 0, 1), dt.datetime(2031, 1, 1, 12)]

# Each column's type, its name in SQL, and its values.
COLUMNS = {
    "b": (pa.bool_(), "boolean", [False, True]),
    "i": (pa.int32(), "integer", [-2**31 + 100, -11, -1, 0, 1, 9, 10, 2**31 - 1]),
    "l": (pa.int64(), "bigint", [-2**62, -1, 0, 2**53 + 1, 2**53 + 2]),
    "f": (pa.float64(), "float", [-1.5, 0.0, 0.1, 1e300]),
    "n": (pa.decimal128(9, 2), "numeric", [decimal.Decimal(v) for v in ["0.00", "0.01", "12.50", "9999999.99"]]),
    "w": (pa.decimal128(30, 5), "numeric", [decimal.Decimal(v) for v in ["-1.00001", "1234567890123456789012.00001"]]),
    "s": (pa.string(), "text", WORDS),
    "d": (pa.date32(), "date", [t.date() for t in TIMES]),
    "ts": (pa.timestamp("us"), "timestamp", TIMES),
    "tz": (pa.timestamp("us", "UTC"), "timestamptz", [t.replace(tzinfo=UTC) for t in TIMES]),
    "list": (pa.list_(pa.int64()), None, [[], [1, None], [2, 3, 4]]),
    "rec": (pa.struct([("x", pa.int32()), ("y", pa.list_(pa.string()))]), None,
            [{"x": 1, "y": ["a"]}, {"x": None, "y": None}]),
}
SCALARS = [name for name, column in COLUMNS.items() if column[1]]


def ask(sql):
    print(sql)
    answer = input()
    assert not answer.startswith("ERROR"), f"{sql}: {answer}"
    return answer


def rows(random, names, ids):
    """A batch draws from few values, so that its bounds can rule it out."""
    columns = {"id": pa.array(ids, pa.int64())}
    for name in names:
        kind, _, values = COLUMNS[name]
        few = random.sample(values + [None], 2)
        columns[name] = pa.array([random.choice(few) for _ in ids], kind)
    return pa.table(columns)


def literal(name, value):
    return "'%s'::%s" % (str(value).replace("'", "''"), COLUMNS[name][1])


def parsed(text, like):
    if isinstance(like, dt.date) and isinstance(text, str):
        return type(like).fromisoformat(text)
    return float(text) if isinstance(like, float) and text is not None else text


def compare(random, source, table, kinds=None):
    """Checks all the rows of a source in SQL, and those that some filters leave. kinds has the columns' first names."""
    want = sorted(table.to_pylist(), key=lambda row: row["id"])
    got = json.loads(ask(f"SELECT coalesce(json_agg(t ORDER BY id), '[]') FROM {source} t"), parse_float=decimal.Decimal)
    assert len(got) == len(want), f"{source}: {len(got)} rows, not {len(want)}"
    for ours, theirs in zip(got, want):
        ours = {name: parsed(value, theirs.get(name)) for name, value in ours.items()}
        assert ours == theirs, f"{source}: got {ours}, want {theirs}"
    for name in table.column_names:
        kind = (kinds or {}).get(name, name)
        for _ in range(2 * (kind in SCALARS)):
            value = random.choice(COLUMNS[kind][2])
            test, holds = random.choice([
                (f"= {literal(kind, value)}", lambda v: v == value), ("IS NULL", lambda v: v is None),
                (f"> {literal(kind, value)}", lambda v: v is not None and v > value),
                (f">= {literal(kind, value)}", lambda v: v is not None and v >= value),
                (f"<= {literal(kind, value)}", lambda v: v is not None and v <= value),
                (f"<> {literal(kind, value)}", lambda v: v is not None and v != value)])
            ids = " ".join(str(row["id"]) for row in want if holds(row[name]))
            assert ask(f"SELECT id FROM {source} WHERE {name} {test} ORDER BY 1") == ids, f"{source}: {name} {test}"


def run(main):
    """Ends without Python's own ending, in which the libraries can abort."""
    try:
        main(*sys.argv[1:])
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
