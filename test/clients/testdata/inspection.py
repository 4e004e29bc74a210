"""Prints what SQLAlchemy reflects of objects.sql."""
import sqlalchemy

inspector = sqlalchemy.inspect(sqlalchemy.create_engine("postgresql+psycopg://"))
for kind in ["view_names", "materialized_view_names", "sequence_names"]:
    print(kind, sorted(getattr(inspector, "get_" + kind)("shop")))
print(inspector.get_enums("shop"))
for table in sorted(inspector.get_table_names("shop")) + ["line_totals"]:
    for kind in ["columns", "foreign_keys", "indexes", "unique_constraints", "check_constraints"]:
        for found in getattr(inspector, "get_" + kind)(table, "shop"):
            print(table, kind, found)
    print(table, inspector.get_pk_constraint(table, "shop"), inspector.get_table_comment(table, "shop"))
