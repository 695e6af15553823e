# SPDX-License-Identifier: GPL-2.0
"""Encode, compress, parse, search and sort some records, N times."""
import json
import re
import sys
import zlib

records = [{"id": i, "name": f"user{i * 7919 % 1009}", "tags": [i, [i / 7]]}
           for i in range(1000)]
for _ in range(int(sys.argv[1])):
    text = json.dumps(records)
    zlib.compress(text.encode())
    re.findall(r"user(\d+)", text)
    sorted(json.loads(text), key=lambda record: record["name"])
