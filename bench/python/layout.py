"""layout.py polars|pyarrow|small FROM TO

Writes the Parquet files of one folder into a new one, with another writer's defaults or as folders of small files.
"""

import pathlib
import shutil
import sys

import polars
import pyarrow.parquet

SMALL_ROWS = 5000

layout, source, target = sys.argv[1], pathlib.Path(sys.argv[2]), pathlib.Path(sys.argv[3])
draft = target.with_name("." + target.name)
shutil.rmtree(draft, ignore_errors=True)
draft.mkdir()
for path in source.glob("*.parquet"):
    if layout == "polars":
        polars.read_parquet(path).write_parquet(draft / path.name)
    elif layout == "pyarrow":
        pyarrow.parquet.write_table(pyarrow.parquet.read_table(path), draft / path.name)
    else:
        table = pyarrow.parquet.read_table(path)
        (draft / path.stem).mkdir()
        for first in range(0, len(table), SMALL_ROWS):
            pyarrow.parquet.write_table(table.slice(first, SMALL_ROWS), draft / path.stem / f"{first:010}.parquet")
draft.rename(target)
