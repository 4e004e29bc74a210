"""Round-trips every type through psycopg 3, as text and in binary, and uses its cursors, pipelines and COPY."""

import datetime as dt
import threading
import uuid
from decimal import Decimal

import psycopg
from psycopg.types.json import Json, Jsonb

VALUES = [
    ("bool", True), ("int2", -32768), ("int4", 2**31 - 1), ("int8", -(2**63)), ("float4", 1.5), ("float8", -1e-300),
    ("numeric(12,2)", Decimal("-1234.50")), ("numeric(38,0)", 10**37 + 1), ("numeric", Decimal("0.000001")),
    ("text", "it's \"é漢\" \\ {}"), ("varchar(5)", ""), ("char(3)", "ab "), ("bytea", b"\x00\x01\xff"), ("uuid", uuid.UUID(int=7)),
    ("json", Json({"a": 1.5})), ("jsonb", Jsonb({"b": [None]})),
    ("date", dt.date(1, 1, 1)), ("time", dt.time(1, 2, 3, 4)), ("timestamp", dt.datetime(1969, 1, 2, 3, 4, 5, 6)),
    ("timestamptz", dt.datetime(2024, 6, 1, tzinfo=dt.timezone(dt.timedelta(hours=2)))), ("interval", dt.timedelta(days=-3, microseconds=5)),
]


def expect(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def fails(error, action):
    try:
        action()
    except error:
        return
    raise AssertionError(f"no {error.__name__}")


def every_type(conn):
    conn.prepare_threshold = None  # The same query gives another type each time.
    for name, value in VALUES:
        conn.execute(f"CREATE TABLE t (one {name}, many {name}[], missing {name})")
        sent = (value, [value, None], None)
        for form in "tb":
            conn.execute(f"INSERT INTO t VALUES (%{form}, %{form}, %{form})", sent)
        with conn.cursor().copy("COPY t FROM STDIN") as copy:
            copy.write_row(sent)
        plain = getattr(value, "obj", value)
        for binary in (False, True):
            expect(conn.execute("TABLE t", binary=binary).fetchall(), [(plain, [plain, None], None)] * 3)
        conn.execute("DROP TABLE t")


def binary_copy(conn):
    rows = [(i, f"row {i}", Decimal(i) / 4) for i in range(5000)]
    conn.execute("CREATE TABLE c (a int, b text, c numeric(8,2))")
    with conn.cursor().copy("COPY c FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int4", "text", "numeric"])
        for row in rows:
            copy.write_row(row)
    for limit in (0, len(rows)):
        with conn.cursor().copy("COPY (SELECT * FROM c ORDER BY a LIMIT %s) TO STDOUT (FORMAT binary)", [limit]) as copy:
            copy.set_types(["int4", "text", "numeric"])
            expect(list(copy.rows()), rows[:limit])


def server_cursors(conn):
    for binary in (False, True):
        with conn.transaction(), conn.cursor("numbers", binary=binary) as cursor:
            cursor.execute("SELECT * FROM generate_series(1, %s)", [5000])
            expect(cursor.fetchmany(2), [(1,), (2,)])
            with conn.transaction():
                conn.execute("SELECT 1")
                raise psycopg.Rollback
            cursor.scroll(997)
            expect([n for (n,) in cursor], list(range(1000, 5001)))
    with conn.cursor("held", withhold=True) as cursor:
        cursor.execute("SELECT * FROM generate_series(1, 3)")
        expect(cursor.fetchall(), [(1,), (2,), (3,)])
    conn.cursor("never declared").close()


def pipelines(conn):
    conn.execute("CREATE TABLE p (a int)")
    insert = lambda divisors: conn.cursor().executemany("INSERT INTO p VALUES (1 / %s)", [[d] for d in divisors])
    fails(psycopg.errors.DivisionByZero, lambda: insert([1, 0, 1]))
    insert([1] * 500)
    with conn.pipeline():
        cursors = [conn.execute("SELECT count(*) + %s FROM p", [i]) for i in range(20)]
    expect([cursor.fetchone() for cursor in cursors], [(500 + i,) for i in range(20)])


def prepared_statements(conn):
    conn.prepared_max = 2  # Older ones are deallocated.
    for i in range(10):
        expect(conn.execute(f"SELECT %s + {i}", [1], prepare=True).fetchone(), (i + 1,))


def cancel(conn):
    done = threading.Event()

    def keep_cancelling():
        while not done.wait(0.05):
            conn.cancel_safe()

    canceller = threading.Thread(target=keep_cancelling)
    canceller.start()
    fails(psycopg.errors.QueryCanceled, lambda: conn.execute("SELECT count(*) FROM generate_series(1, %s) g WHERE g %% 7 = 8", [10**15]))
    done.set()
    canceller.join()
    expect(conn.execute("SELECT 1").fetchone(), (1,))


for test in (every_type, binary_copy, server_cursors, pipelines, prepared_statements, cancel):
    with psycopg.connect(autocommit=True) as connection:
        test(connection)
