"""Shared by the Python checks: each @step runs at once, and finish() exits 1 if any failed."""
import sys

PORT = int(sys.argv[1])
URL = f"postgresql://postgres@127.0.0.1:{PORT}/postgres"
failures = []


def step(f):
    try:
        f()
        print("ok   ", f.__name__)
    except BaseException as e:  # a panic in Polars is not an Exception
        failures.append(f.__name__)
        print("FAIL ", f.__name__, "-", type(e).__name__, " ".join(str(e).split())[:400])


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def sql(text):
    import psycopg

    with psycopg.connect(URL, autocommit=True) as conn:
        cursor = conn.execute(text)
        return cursor.fetchall() if cursor.description else None


def sample_table(name):
    """Makes a table of 1,000 rows with the usual types, in SQL that any server takes."""
    sql(f"""DROP TABLE IF EXISTS {name} CASCADE;
        CREATE TABLE {name} AS SELECT g AS id, (g % 7)::bigint AS grp, 'n' || g AS name,
          (g / 4.0)::numeric(12,2) AS amount, g::float8 / 2 AS ratio, g % 2 = 0 AS even,
          date '2024-01-01' + g AS day, timestamp '2024-01-01' + g * interval '1 hour' AS ts,
          timestamptz '2024-01-01 00:00Z' + g * interval '1 hour' AS tstz, ARRAY[g, g + 1] AS nums,
          ARRAY['a', 'b'] AS tags, jsonb_build_object('k', g) AS doc, md5(g::text)::uuid AS uid
        FROM generate_series(1, 1000) g""")


def finish():
    sys.exit(1 if failures else 0)
