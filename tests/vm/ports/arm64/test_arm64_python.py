# SPDX-License-Identifier: GPL-2.0
"""Python's functions, where the thread pointer is not pthread_self()."""
import re

PROGRAM = b"""import _thread, os
done = _thread.allocate_lock()
def work(): sum(range(300000)), done.release()
def key(item): return sum(range(300000))
done.acquire(), _thread.start_new_thread(work, ())
sorted([1], key=key), done.acquire()
"""


def test_profile_of_two_threads(guest):
    guest.write("/tmp/app.py", PROGRAM)
    guest.run("dwunwind profile -o out.folded python3 -S app.py", timeout=300)
    folded = guest.run("cat out.folded").stdout
    for stack in (r"<module> \(app.py\);[^ ]*;key", r"libc.*;work"):
        counts = re.findall(rf"(?m){stack} \(app.py\).* (\d+)$", folded)
        assert sum(map(int, counts)) > 10, folded
