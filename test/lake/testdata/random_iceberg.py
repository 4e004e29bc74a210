"""pyiceberg changes tables at random. After each change Stagecut must read the same rows."""
import itertools
import os
import random as randoms
import tempfile
import warnings

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import In
from pyiceberg.transforms import (BucketTransform, DayTransform, HourTransform, IdentityTransform, MonthTransform,
                                  TruncateTransform, YearTransform)
from pyiceberg.types import LongType

from peer import COLUMNS, compare, rows, run

warnings.simplefilter("ignore")

# pyiceberg transforms whole columns with a package that conda-forge lacks. Its transform of one value does as well.
for kind in BucketTransform, TruncateTransform, YearTransform, MonthTransform, DayTransform, HourTransform:
    kind.pyarrow_transform = lambda self, source: lambda column: pa.array(map(self.transform(source), column.to_pylist()))

NUMBERS = [BucketTransform(3), TruncateTransform(10)]
DATES = [BucketTransform(3), YearTransform(), MonthTransform(), DayTransform()]
TRANSFORMS = {"b": [], "i": NUMBERS, "l": NUMBERS, "n": NUMBERS, "s": [BucketTransform(3), TruncateTransform(2)],
              "d": DATES, "ts": DATES + [HourTransform()], "tz": DATES + [HourTransform()]}


class Table:
    def __init__(self, catalog, root, seed):
        self.random, self.path, self.ids = randoms.Random(seed), f"{root}/t{seed}", itertools.count()
        # kinds has each column's first name.
        self.kinds, self.snapshots = {name: name for name in self.random.sample(list(COLUMNS), 8)}, {}
        self.table = catalog.create_table(f"n.t{seed}", self.fresh().schema, location=self.path,
                                          properties={"format-version": str(1 + seed % 2)})

    def fresh(self):
        ids = [next(self.ids) for _ in range(self.random.randrange(1, 20))]
        return rows(self.random, self.kinds.values(), ids).rename_columns(["id", *self.kinds])

    def loose(self):
        """Returns a column that no partition has used."""
        used = {field.source_id for spec in self.table.specs().values() for field in spec.fields}
        return self.random.choice([name for name in self.kinds if self.table.schema().find_field(name).field_id not in used])

    def append(self):
        self.table.append(self.fresh())

    def overwrite(self):
        self.table.overwrite(self.fresh())

    def delete(self):
        self.table.delete(In("id", self.random.sample(range(next(self.ids) + 5), 5)))

    def partition(self):
        name = self.loose()
        if self.kinds[name] in TRANSFORMS and len(self.table.spec().fields) < 2:
            with self.table.update_spec() as spec:
                spec.add_field(name, self.random.choice(TRANSFORMS[self.kinds[name]] + [IdentityTransform()]))

    def rename(self):
        name = self.loose()
        with self.table.update_schema() as schema:
            schema.rename_column(name, name + "x")
        self.kinds = {(old + "x" if old == name else old): kind for old, kind in self.kinds.items()}

    def drop_and_add(self):
        name = self.loose()
        with self.table.update_schema() as schema:
            schema.delete_column(name)
        with self.table.update_schema() as schema:
            schema.union_by_name(pa.schema([(name, COLUMNS[self.kinds[name]][0])]))

    def widen(self):
        name = self.loose()
        if self.kinds[name] == "i":
            with self.table.update_schema() as schema:
                schema.update_column(name, LongType())

    def change(self):
        step = self.random.choice([self.append] * 4 + [
            self.overwrite, self.delete, self.partition, self.partition, self.rename, self.drop_and_add, self.widen])
        step()
        now = self.table.scan().to_arrow()
        compare(self.random, f"'{self.path}'", now, self.kinds)
        if step == self.append:
            self.snapshots[self.table.current_snapshot().snapshot_id] = now, self.kinds


def main(root, first, count):
    store = {"s3.endpoint": os.environ.get("AWS_ENDPOINT_URL"), "s3.region": "us-east-1",
             "s3.access-key-id": os.environ.get("AWS_ACCESS_KEY_ID"),
             "s3.secret-access-key": os.environ.get("AWS_SECRET_ACCESS_KEY")} if root.startswith("s3:") else {}
    with tempfile.TemporaryDirectory() as scratch:
        catalog = SqlCatalog("c", uri=f"sqlite:///{scratch}/c.db", warehouse=root, **store)
        catalog.create_namespace("n")
        for seed in range(int(first), int(first) + int(count)):
            table = Table(catalog, root, seed)
            for _ in range(16):
                table.change()
            for snapshot, (then, kinds) in table.snapshots.items():
                compare(table.random, f"read_iceberg('{table.path}', snapshot => {snapshot})", then, kinds)


run(main)
