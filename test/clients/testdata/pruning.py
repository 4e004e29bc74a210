"""Filters must give the same rows on each writer's Parquet file as on a copy in memory, which has no statistics."""
import os
import random
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq

ROWS, FILTERS_PER_COLUMN = 100_000, 12
os.chdir(sys.argv[1])
rng, choose = np.random.default_rng(1), random.Random(1)


def ascending(*outliers):
    """Sorted values, whose bounds rule much out, with a few that the bounds must not miss."""
    values = np.arange(ROWS).astype(np.array(outliers).dtype) // 7 + 1
    for outlier in outliers:
        values[rng.integers(ROWS, size=2)] = outlier
    return pl.Series(values)


def with_nulls(values):
    return values.scatter(np.r_[30_000:55_000, np.sort(rng.choice(np.arange(60_000, ROWS), 5, replace=False))], None)


signed = ascending(-5, 40_000)
frame = pl.DataFrame({
    "id": np.arange(ROWS),
    "int": with_nulls(signed.cast(pl.Int32)),
    "uint32": ascending(2**31, 2**32 - 1).cast(pl.UInt32),
    "uint64": ascending(np.uint64(2**63), np.uint64(2**64 - 1)),
    "narrow": signed.cast(pl.Decimal(9, 2)),
    "wide": signed.cast(pl.Decimal(38, 2)),
    "double": ascending(np.nan, -0.0).scatter(5, np.nan),
    "real": with_nulls(ascending(np.nan, -1.5).cast(pl.Float32)),
    "text": with_nulls(signed.cast(pl.String).str.zfill(6).replace({"-00005": "", "040000": "é" * 80})),
    "category": with_nulls((signed // 2000).cast(pl.String)).cast(pl.Categorical),
    "day": signed.cast(pl.Date),
    "moment": (signed * 999).cast(pl.Datetime("ns")),
    "duration": signed.abs().cast(pl.Duration("ms")),
    "flag": with_nulls(signed > 9000),
})
table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
frame.write_parquet("polars.parquet")
frame.write_parquet("polars_pages.parquet", row_group_size=40_000, data_page_size=8192)
pq.write_table(table, "pyarrow.parquet", row_group_size=25_000, data_page_size=8192, write_page_index=True)
table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet("pandas.parquet", row_group_size=25_000)
duckdb.from_arrow(table).write_parquet("duckdb.parquet", row_group_size=20_480)

db = psycopg.connect(autocommit=True, prepare_threshold=None)
db.execute("COPY pyarrow TO 'stagecut.parquet' (ROW_GROUP_SIZE 25000)")


def first(query):
    return db.execute(query).fetchone()


def filters(column):
    """Yields conditions on the column's extremes, and on values of rows chosen by chance."""
    value_at = f"""SELECT quote_nullable("{column}"::text) FROM copied"""
    low, high = (first(f'{value_at} ORDER BY copied."{column}" {way} NULLS LAST LIMIT 1')[0] for way in ("", "DESC"))
    for test in "IS NULL", "IS NOT NULL", f"= {low}", f"> {low}", f"= {high}", f"< {high}":
        yield f'"{column}" {test}'
    for _ in range(FILTERS_PER_COLUMN):
        row = choose.choice([choose.randrange(100), choose.randrange(ROWS)])
        value = first(f"{value_at} WHERE id = {row}")[0]
        yield f'"{column}" {choose.choice(["<", "<=", "=", "<>", ">=", ">"])} {value}'
    yield f'"{column}" IN (SELECT "{column}" FROM copied WHERE id < 20)'


failures = []
for name in "polars", "polars_pages", "pyarrow", "pandas", "duckdb", "stagecut":
    db.execute(f"DROP TABLE IF EXISTS copied; CREATE TEMP TABLE copied AS SELECT * FROM {name}")
    assert first("SELECT count(*), min(wide) FROM copied") == (ROWS, -5), name
    for condition in (condition for column in frame.columns for condition in filters(column)):
        got, want = (first(f"SELECT count(*), sum(id) FROM {t} WHERE {condition}") for t in (name, "copied"))
        if got != want:
            failures.append(f"{name} WHERE {condition}: got {got}, want {want}")
assert not failures, "\n".join(failures)
