# SPDX-License-Identifier: GPL-2.0
"""A debuginfod server on the loopback address, for the host or a guest.

Its directory has the files buildid/ID/debuginfo and buildid/ID/executable.
Run as a program with that directory, it prints its URL and process ID, and
goes on serving in the background for ten minutes at most.
"""

import os
import signal
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler


def server(directory: str) -> tuple[HTTPServer, str]:
    """The server, which does not serve yet, and its URL."""
    made = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler,
                                                directory=directory))
    return made, f"http://127.0.0.1:{made.server_port}"


if __name__ == "__main__":
    httpd, url = server(sys.argv[1])
    if pid := os.fork():
        print(url, pid)
    else:
        for fd in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), fd)
        signal.alarm(600)
        httpd.serve_forever()
