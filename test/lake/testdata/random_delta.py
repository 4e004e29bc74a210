"""deltalake and Stagecut take turns at changing Delta tables. After each change both must read the same rows."""
import itertools
import os
import random as randoms
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from peer import COLUMNS, ask, compare, literal, rows, run

os.environ["AWS_ALLOW_HTTP"] = "true"


class Table:
    def __init__(self, root, seed):
        self.random, self.name, self.path = randoms.Random(seed), f"t{seed}", f"{root}/t{seed}"
        self.ids, self.versions = itertools.count(), {}
        self.names = self.random.sample(list(COLUMNS), 8)
        self.keys = self.random.sample([n for n in self.names if n in "b i l s d ts tz n".split()], self.random.randrange(3))
        if self.random.random() < 0.5:
            write_deltalake(self.path, self.fresh(), partition_by=self.keys)
        else:
            self.our_copy(f", PARTITION_BY ({', '.join(self.keys)})" if self.keys else "")

    def fresh(self):
        return rows(self.random, self.names, [next(self.ids) for _ in range(self.random.randrange(1, 20))])

    def mixed(self):
        return rows(self.random, self.names, self.random.sample(range(next(self.ids) + 1), 2) + [next(self.ids)])

    def file(self, batch):
        path = tempfile.mkstemp(".parquet", dir=scratch)[1]
        pq.write_table(batch, path)
        return f"'{path}'"

    def read(self):
        return pa.table(QueryBuilder().register("t", DeltaTable(self.path)).execute("SELECT * FROM t").read_all())

    def some(self):
        return f"id % 5 = {self.random.randrange(5)}"

    def append(self):
        write_deltalake(self.path, self.fresh(), mode="append")

    def overwrite(self):
        write_deltalake(self.path, self.fresh(), mode="overwrite")

    def add_column(self):
        self.names += [name for name in COLUMNS if name not in self.names and name != "ts"][:1]
        write_deltalake(self.path, self.fresh(), mode="append", schema_mode="merge")

    def delete(self):
        DeltaTable(self.path).delete(self.some())

    def update(self):
        DeltaTable(self.path).update({"id": "-id - 1000"}, predicate="id >= 0 AND " + self.some())

    def compact(self):
        DeltaTable(self.path).optimize.compact()

    def checkpoint(self):
        DeltaTable(self.path).create_checkpoint()

    def our_copy(self, options=", APPEND"):
        batch = self.fresh()
        ask(f"COPY (SELECT * FROM {self.file(batch)}) TO '{self.path}' (FORMAT delta{options})")
        return lambda old: old + batch.to_pylist()

    def our_insert(self):
        batch = self.fresh()
        ask(f"INSERT INTO {self.name} ({', '.join(batch.column_names)}) SELECT * FROM {self.file(batch)}")
        return lambda old: old + batch.to_pylist()

    def our_delete(self):
        rest = self.random.randrange(5)
        ask(f"DELETE FROM {self.name} WHERE abs(id) % 5 = {rest}")
        return lambda old: [row for row in old if abs(row["id"]) % 5 != rest]

    def our_update(self):
        name, rest = self.random.choice([n for n in self.names if COLUMNS[n][1]]), self.random.randrange(3)
        value = self.random.choice(COLUMNS[name][2])
        ask(f"UPDATE {self.name} SET {name} = {literal(name, value)} WHERE abs(id) % 3 = {rest}")
        return lambda old: [row | {name: value} if abs(row["id"]) % 3 == rest else row for row in old]

    def our_merge(self):
        batch = self.mixed()
        names = batch.column_names
        ask(f"MERGE INTO {self.name} t USING {self.file(batch)} u ON t.id = u.id"
            f" WHEN MATCHED THEN UPDATE SET {', '.join(f'{n} = u.{n}' for n in names)}"
            f" WHEN NOT MATCHED THEN INSERT ({', '.join(names)}) VALUES ({', '.join('u.' + n for n in names)})")
        return lambda old: list({row["id"]: row for row in old + batch.to_pylist()}.values())

    def change(self):
        old = self.read().to_pylist()
        step = self.random.choice([
            self.append, self.append, self.append, self.overwrite, self.add_column, self.delete, self.update, self.compact,
            self.checkpoint, self.our_copy, self.our_insert, self.our_delete, self.our_update, self.our_merge])
        expected = step()
        new = self.versions[DeltaTable(self.path).version()] = self.read()
        if expected:
            want, got = (sorted(some, key=lambda row: row["id"]) for some in (expected(old), new.to_pylist()))
            assert got == want, f"{self.name}: after {step.__name__}, deltalake reads {got}, not {want}"
        compare(self.random, self.name, new)


def main(root, first, count):
    global scratch
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(int(first), int(first) + int(count)):
            table = Table(root, seed)
            for _ in range(16):
                table.change()
            for version, then in table.versions.items():
                compare(table.random, f"read_delta('{table.path}', version => {version})", then)


run(main)
