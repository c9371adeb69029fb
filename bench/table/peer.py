"""The polars side of the work that table_baseline.py does not cover, and the check of answers.

usage: read|rows|write OUT FILE...    print the seconds; OUT, unless empty, gets the answer
       same WORK OURS THEIRS          fail if two answers differ
"""
import hashlib
import io
import json
import os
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
    a, b = pl.read_parquet(ours), pl.read_parquet(theirs)
    return a.schema == b.schema and a.equals(b)


def main(work: str, out: str, *names: str) -> None:
    files = [Path(name).read_bytes() for name in names]
    start = time.perf_counter()
    frame = read(files)
    answer = {"read": lambda _: None, "rows": summarise, "write": save}[work](frame)
    print(f"{time.perf_counter() - start:.6f}")
    if out:
        Path(out).write_bytes(answer or save(frame))


if sys.argv[1] != "same":
    main(*sys.argv[1:])
elif not same(*sys.argv[2:]):
    sys.exit("the answers differ")
