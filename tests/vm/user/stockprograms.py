# SPDX-License-Identifier: GPL-2.0
"""Work for stock programs; their scripts are in workloads/."""

# Each takes about {n} seconds under emulation.
WORKLOADS = {
    "python": "/usr/bin/python3 documents.py $((6 * {n}))",
    "perl": "perl words.pl $((15 * {n}))",
    "sqlite": "sqlite3 -cmd \".parameter set @rows $((15000 * {n}))\""
              " :memory: '.read orders.sql'",
    "xz": "xz -T2 -1 --block-size=256K -c"
          " $(yes /usr/bin/xz | head -$((8 * {n})))",
    "openssl": "openssl speed -seconds {n} -bytes 4096 sha512 rsa2048",
    "c++": "g++ -O2 -S -o /dev/null -DDEPTH=$((3 * {n})) templates.cc",
    "rust": "./tree $((400 * {n}))",
    "go": "./words $((40 * {n}))",
    "node": "node words.js $((20 * {n}))",
    "shell": "sh -c 'for i in $(seq $((10 * {n}))); do"
             " /bin/true; ls / | cat; done'",
}


def command(name: str, seconds: int) -> str:
    return WORKLOADS[name].format(n=seconds)
