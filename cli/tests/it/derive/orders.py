"""Fills the table `orders` as Python programs do."""

import json
import sys
import uuid
from datetime import datetime, timedelta, timezone

from google.auth.credentials import AnonymousCredentials
from google.cloud import bigtable


def main(project, instance):
    client = bigtable.Client(project=project, credentials=AnonymousCredentials())
    table = client.instance(instance).table("orders")
    for number in range(6):
        placed = datetime(2024, 5, 1, tzinfo=timezone.utc) + timedelta(seconds=number * 1.25)
        lines = {"count": number, "items": ["tea"]}
        cells = {
            # The client stores an `int` as 8 big-endian bytes.
            "quantity": number - 1,
            "placedAt": int(placed.timestamp() * 1000),
            "cents": str(number * 250),
            "price": str(number / 2),
            "paid": str(number % 2 == 0),
            "gift": json.dumps(number % 2 == 0),
            "lines": json.dumps(lines),
            "lines.compact": json.dumps(lines, separators=(",", ":")),
            "iso time": placed.isoformat(),
            "utc time": f"2024-05-01T12:00:00{['', '.5', '.123', '.000000001'][number % 4]}Z",
            "match": "" if number == 3 else str(number),
        }
        if number % 3 == 0:
            cells["async"] = "é"
        row = table.direct_row(f"order#{uuid.uuid5(uuid.NAMESPACE_OID, str(number))}")
        for name, value in cells.items():
            row.set_cell("o", name.encode(), value if isinstance(value, int) else value.encode())
        assert row.commit().code == 0


main(*sys.argv[1:])
