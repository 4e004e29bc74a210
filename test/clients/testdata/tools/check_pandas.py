"""pandas to_sql and read_sql. Usage: check_pandas.py PORT"""
import pandas as pd
import sqlalchemy
from steps import URL, finish, same, step

engine = sqlalchemy.create_engine(URL.replace("postgresql:", "postgresql+psycopg:"))
df = pd.DataFrame({"a": [1, 2], "s": ["x", None], "f": [0.5, None],
                   "t": pd.to_datetime(["2024-01-01", None], utc=True)})


@step
def to_sql_with_defaults():
    df.to_sql("pd1", engine, if_exists="replace")


@step
def to_sql_without_index():
    df.to_sql("pd2", engine, if_exists="replace", index=False)
    df.to_sql("pd2", engine, if_exists="append", index=False, method="multi")
    same(pd.read_sql_table("pd2", engine).a.sum(), 6)


@step
def to_sql_with_psycopg2():
    old = sqlalchemy.create_engine(URL.replace("postgresql:", "postgresql+psycopg2:"))
    df.to_sql("pd3", old, if_exists="replace", index=False)
    same(sum(len(c) for c in pd.read_sql("SELECT * FROM pd3", old, chunksize=1)), 2)


finish()
