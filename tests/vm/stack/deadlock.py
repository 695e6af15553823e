# SPDX-License-Identifier: GPL-2.0
"""Two threads that wait for each other, and two that only wait."""

import os
import threading

accounts, ledger, never = threading.Lock(), threading.Lock(), threading.Lock()
both_hold_one = threading.Barrier(2)


class Bank:
    def transfer(self):
        with accounts:
            both_hold_one.wait()
            ledger.acquire()

    def prüfen(self):
        with ledger:
            both_hold_one.wait()
            accounts.acquire()

    def idle(self):
        never.acquire()


def serve():
    never.acquire()
    for job in Bank().transfer, Bank().prüfen, Bank().idle, Bank().idle:
        threading.Thread(target=job).start()
    print(os.getpid(), flush=True)
    sorted([0], key=lambda _: never.acquire())


# The child has its parent's interpreter, but is another process.
if os.fork():
    os.wait()
else:
    serve()
