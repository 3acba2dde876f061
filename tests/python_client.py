"""Reads the row `rust` and writes the row `python`, following docs/stored-format.md alone."""

import json
import struct
import sys
import uuid
from datetime import datetime, timedelta, timezone

from google.auth.credentials import AnonymousCredentials
from google.cloud import bigtable
from google.protobuf.duration_pb2 import Duration

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MICROSECOND = timedelta(microseconds=1)


def packed(code):
    return lambda value: struct.pack(code, value), lambda cell: struct.unpack(code, cell)[0]


def wide(signed):
    return (
        lambda value: value.to_bytes(16, "big", signed=signed),
        lambda cell: int.from_bytes(cell, "big", signed=signed),
    )


# Each form is a pair of functions: to a cell, and from one.
TEXT = (str.encode, bytes.decode)
RAW = (bytes, bytes)
TIME = (
    lambda time: struct.pack(">q", (time - EPOCH) // MICROSECOND),
    lambda cell: EPOCH + struct.unpack(">q", cell)[0] * MICROSECOND,
)
INSTANT = EPOCH + 1_700_000_000_123_456 * MICROSECOND

COLUMNS = {
    "f:string": (TEXT, "é"),
    "f:vec": (RAW, b"\x00\xff"),
    "f:bytes": (RAW, b""),
    "f:array": (RAW, b"\x01\x02"),
    "f:i8": (packed(">b"), -2),
    "f:i16": (packed(">h"), -2),
    "f:i32": (packed(">i"), -2),
    "f:i64": (packed(">q"), 42),
    "f:i128": (wide(signed=True), -2),
    "f:u8": (packed(">B"), 200),
    "f:u16": (packed(">H"), 258),
    "f:u32": (packed(">I"), 258),
    "f:u64": (packed(">Q"), 2**64 - 1),
    "f:u128": (wide(signed=False), 258),
    "f:f32": (packed(">f"), 1.5),
    "f:f64": (packed(">d"), 1.5),
    "f:yes": (packed("?"), True),
    "f:no": (packed("?"), False),
    "f:system": (TIME, INSTANT),
    "f:jiff": (TIME, INSTANT),
    "f:chrono": (TIME, INSTANT),
    "f:time": (TIME, INSTANT),
    "f:uuid": (
        (lambda value: value.bytes, lambda cell: uuid.UUID(bytes=cell)),
        uuid.UUID("67e55044-10b1-426f-9247-bb680e5fe0c8"),
    ),
    "f:newtype": (packed(">i"), 7),
    "f:variant": (TEXT, "free_trial"),
    "f:renamed": (TEXT, "PRO"),
    "f:json": ((lambda value: json.dumps(value).encode(), json.loads), {"x": 0.1, "tags": ["a"]}),
    "f:text": ((lambda value: str(value).encode(), int), -42),
    "f:proto": ((Duration.SerializeToString, Duration.FromString), Duration(seconds=150)),
    "f:own": (packed("<H"), 258),
    "m:00007": (packed(">b"), -1),
    "n:counter": (packed(">q"), 3),
}


def main(project, instance):
    client = bigtable.Client(project=project, credentials=AnonymousCredentials())
    table = client.instance(instance).table("formats")

    found = {name.decode(): cells for name, cells in table.read_row(b"rust").to_dict().items()}
    assert found.keys() == COLUMNS.keys(), found.keys() ^ COLUMNS.keys()

    row = table.direct_row(b"python")
    for name, ((encode, decode), value) in COLUMNS.items():
        assert [decode(cell.value) for cell in found[name]] == [value], name
        family, qualifier = name.split(":")
        row.set_cell(family, qualifier.encode(), encode(value))
    assert row.commit().code == 0


main(*sys.argv[1:])
