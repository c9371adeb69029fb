"""The polars side of the work that table_baseline.py does not cover, and the check of answers.

usage: read|rows|write|csv OUT FILE...    print the seconds; OUT, unless empty, gets the answer
       same WORK OURS THEIRS              fail if two answers differ
       distinct FILE OUT SEED             copy a table, with another string in every row of five key columns
"""
import hashlib
import io
import json
import os
import random
import sys
import time
from pathlib import Path

import polars as pl

SLOTS = json.loads(Path(os.environ["DFOGEN_SHARED"], "upstream/rules/reading-order.json").read_text())["reading_columns"]


def read(files: list[bytes]) -> pl.DataFrame:
    for file in files:
        hashlib.sha256(file).hexdigest()
    members = [pl.read_parquet(io.BytesIO(file)) for file in files]
    stack = pl.concat(members, how="diagonal_relaxed")
    varies = stack.select(pl.all().ne_missing(pl.all().first()).any()).row(0, named=True)
    slots = [name for slot in SLOTS if (name := next(filter(varies.__contains__, slot), None))]
    others = sorted((name for name in stack.columns if name not in [*slots, "stat_var"]), key=lambda name: not varies[name])
    columns = [*slots, *others, "stat_var"]
    keys = [name for name in columns if varies[name] and name not in ("time_period", "value")] + ["time_period"]
    members = [member.select(columns).sort(keys, nulls_last=True, maintain_order=True) for member in members]
    if len(members) == 1:
        return members[0]
    return pl.concat(member.select(pl.lit(f"part {i}").alias("part"), pl.all()) for i, member in enumerate(members))


def summarise(frame: pl.DataFrame) -> bytes:
    years, labelled, total = 0, 0, 0.0
    cells = frame.select("time_period", "value", "financingProvider_label", "financingRecipient_label", "unit_label")
    for year, value, provider, recipient, unit in cells.iter_rows():
        years += year
        total += value
        labelled += provider < recipient and unit != ""
    return f"{years} {labelled} {total:.6f}".encode()


def save(frame: pl.DataFrame) -> bytes:
    out = io.BytesIO()
    frame.write_parquet(out, compression="snappy")
    return out.getvalue()


def same(work: str, ours: str, theirs: str) -> bool:
    if work == "rows":
        return Path(ours).read_bytes() == Path(theirs).read_bytes()
    load = pl.read_csv if work == "csv" else pl.read_parquet
    a, b = load(ours), load(theirs)
    return a.schema == b.schema and a.equals(b)


def main(work: str, out: str, *names: str) -> None:
    files = [Path(name).read_bytes() for name in names]
    if out:
        Path(out).unlink(missing_ok=True)  # Freeing the last run's file is not part of the work.
    start = time.perf_counter()
    frame = read(files)
    answer = {"read": lambda _: None, "rows": summarise, "write": save, "csv": lambda frame: frame.write_csv(out)}[work](frame)
    print(f"{time.perf_counter() - start:.6f}")
    if out and work != "csv":
        Path(out).write_bytes(answer or save(frame))


def distinct(file: str, out: str, seed: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, rng = pq.read_table(file), random.Random(int(seed))
    for name in "stat_var", "financingProvider", "financingProvider_label", "financingRecipient", "financingRecipient_label":
        cells = pa.array([f"entity/{rng.getrandbits(64):016x}" for _ in range(len(table))])
        table = table.set_column(table.column_names.index(name), name, cells)
    pq.write_table(table, out, row_group_size=100_000)


if sys.argv[1] == "distinct":
    distinct(*sys.argv[2:])
elif sys.argv[1] != "same":
    main(*sys.argv[1:])
elif not same(*sys.argv[2:]):
    sys.exit("the answers differ")
