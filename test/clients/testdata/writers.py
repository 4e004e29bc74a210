"""Values whose meaning only a writer's own metadata gives must read as that writer shows them."""
import datetime
import decimal
import os
import sys

import duckdb
import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
db = psycopg.connect(autocommit=True)


def expect(query, want):
    got = db.execute(query).fetchall()
    assert got == want, f"{query}: got {got}, want {want}"


took = datetime.timedelta(seconds=90)
pl.DataFrame({"took": [took], "laps": [[took]]}).write_parquet("durations.parquet")
expect("SELECT * FROM durations", [(took, [took])])

pd.DataFrame({"took": [took, -took]}, index=pd.RangeIndex(101, 105, 2, name="id")).to_parquet("indexed.parquet")
expect("SELECT id, took FROM indexed ORDER BY id", [(101, took), (103, -took)])

for number, frequency in enumerate(["h", "D", "W-SUN", "W-WED", "M", "Q-DEC", "Q-MAR", "Y-DEC", "Y-JUN"]):
    periods = pd.period_range("1969-11-20", periods=50, freq=frequency)
    pd.DataFrame({"p": periods}).to_parquet(f"periods{number}.parquet")
    expect(f"SELECT p::timestamp FROM periods{number} ORDER BY 1", [(p.start_time,) for p in periods])

amounts = [decimal.Decimal(text) for text in ("-1e20", "0.25", "12.5")]
pq.write_table(pa.table({"v": pa.array(amounts, pa.decimal256(76, 38))}), "wide.parquet")
expect("SELECT v FROM wide WHERE v < 100 ORDER BY v", [(amount,) for amount in amounts])

db.execute("COPY (SELECT timestamp '2024-01-01' AS local, timestamptz '2024-01-01Z' AS instant) TO 'ours.parquet'")
assert pq.read_schema("ours.parquet").types == [pa.timestamp("us"), pa.timestamp("us", "UTC")]
# Readers that know only the older annotation need it on local times too.
older = duckdb.sql("SELECT converted_type FROM parquet_schema('ours.parquet') WHERE type = 'INT64'").fetchall()
assert older == [("TIMESTAMP_MICROS",)] * 2, older
