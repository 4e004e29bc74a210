"""Reflects the shop with SQLAlchemy, over the driver that is named, and moves tables with pandas."""
import sys

import pandas
import sqlalchemy

engine = sqlalchemy.create_engine(f"postgresql+{sys.argv[1]}://")
inspector = sqlalchemy.inspect(engine)
print("schemas", inspector.default_schema_name, sorted(inspector.get_schema_names()))
print("tables", sorted(inspector.get_table_names()), inspector.get_table_names("sales"))
print("views", inspector.get_view_names(), inspector.get_view_definition("large_orders"))
print("has", inspector.has_table("orders"), inspector.has_table("Q1"), inspector.has_table("Q1", "sales"), inspector.has_schema("sales"))
for kind in ["materialized_view_names", "sequence_names", "temp_table_names", "foreign_table_names", "enums", "domains"]:
    print(kind, getattr(inspector, "get_" + kind)())
for kind in ["foreign_keys", "indexes", "unique_constraints", "check_constraints", "table_comment"]:
    print(kind, getattr(inspector, "get_" + kind)("orders"))
print("primary key", inspector.get_pk_constraint("orders")["constrained_columns"])

for schema in [None, "sales"]:
    everything = sqlalchemy.MetaData()
    everything.reflect(engine, schema=schema, views=True)
    for name, table in sorted(everything.tables.items()):
        print("table", name)
        for column in table.columns:
            default = column.server_default and column.server_default.arg.text
            print("  ", column.name, column.type.compile(engine.dialect), column.nullable, default)

for name in ["orders", "regions", "large_orders"]:
    print(pandas.read_sql_table(name, engine).to_csv(index=False), end="")

frame = pandas.DataFrame({
    "n": [1, 2], "Share": [0.5, None], "word": ["é", None], "flag": [True, False],
    "at": pandas.to_datetime(["2024-01-02 03:04:05", None]),
})
frame.to_sql("frame", engine, index=False)
frame.to_sql("frame", engine, index=False, if_exists="replace")
frame.to_sql("frame", engine, index=False, if_exists="append", method="multi")
print(pandas.read_sql_table("frame", engine).to_csv(index=False), end="")
