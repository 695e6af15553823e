# SPDX-License-Identifier: GPL-2.0
"""Python 3.9 or later: programs that know their own stacks.

scenes.py known FILE SCENE...    Write all the stacks that the scenes have.
scenes.py play ROUNDS SCENE...   Run them; with 0, stop once and then never end.
scenes.py tell HOW SCENE...      Print the stack at each call of here(), and
                                 then "stop", or call "getppid".
"""

import gc
import json
import os
import signal
import sys
import threading
from itertools import count

SERIAL = count()


def stack(frame):
    """Each frame is a name, a path and a line, the innermost first."""
    frames = []
    while frame:
        code = frame.f_code
        frames.append((getattr(code, "co_qualname", code.co_name),
                       code.co_filename, frame.f_lineno or 0))
        frame = frame.f_back
    return frames


def stop():
    signal.raise_signal(signal.SIGSTOP)


def here():
    return sum([1, 2, 3])


def spin(times=20):
    total = 0
    for number in range(times):
        total += number * number
    return here()


class Order:
    def __init__(self):
        self.weight = spin()

    @property
    def price(self):
        return spin()

    def total(self, *args, **kwargs):
        return self.price + spin()


def calls():
    def nested(depth):
        return nested(depth - 1) if depth else Order().total(1, tax=2)

    nested(3)


def by_weight(item):
    return spin() - item


def callback():
    sorted(range(3), key=by_weight)


def inner():
    try:
        yield spin()
        yield spin()
    except KeyError:
        spin()


def outer():
    yield from inner()
    yield spin()


def generators():
    sum(spin() for _ in outer())
    for _ in outer():
        spin()
    waiting = outer()
    next(waiting)
    waiting.throw(KeyError)


def tasks():
    import asyncio

    async def fetch():
        spin(200)
        await asyncio.sleep(0)
        spin(200)

    async def serve():
        await fetch()

    async def both():
        await asyncio.gather(serve(), serve())

    if not hasattr(tasks, "loop"):
        tasks.loop = asyncio.new_event_loop()
    tasks.loop.run_until_complete(both())


def made():
    """The next function is likely to get all of this one's addresses."""
    n = 100000 + next(SERIAL)
    names = {"spin": spin}
    exec(compile(f"def made{n}(): spin(2000)\nmade{n}()", f"<made{n}>", "exec"),
         names)
    names.clear()


def größe():
    return 重さ()


def 重さ():
    return globals()["𠮷"]()


exec(compile("def 𠮷(): return spin()", "/srv/naïve/注文.py", "exec"))


def unicode():
    größe()


def imports():
    """Much code that was not written for a test, with all kinds of lines."""
    def every_so_often(frame, event, arg):
        if not next(SERIAL) % 149:
            here()

    sys.setprofile(every_so_often)
    __import__("asyncio"), __import__("argparse"), __import__("decimal")
    sys.setprofile(None)


def repeat(scenes, rounds):
    for _ in rounds:
        for scene in scenes:
            scene()


def play(names, rounds, start=lambda: None):
    """The scene "threads" runs the others in three threads at once."""
    scenes = [globals()[name] for name in names if name != "threads"]
    others = [threading.Thread(target=repeat, args=(scenes, rounds))
              for _ in range(2 * ("threads" in names))]
    repeat(scenes, range("tasks" in names))
    for thread in others:
        thread.start()
    start()
    repeat(scenes, rounds)
    for thread in others:
        thread.join()


def main(mode, argument, *names):
    known, rounds, start = set(), range(1), int

    def note(frame, event, arg):
        known.add(tuple(entry[:2] for entry in stack(frame)))

    def tell():
        frame = sys._getframe()
        # One line, so that this frame's is the same for both.
        print(json.dumps(stack(frame)), flush=True), signal_now()
        return 0

    gc.disable()
    if mode == "known":
        threading.setprofile(note)
        rounds, start = range(3), lambda: sys.setprofile(note)
    elif mode == "tell":
        signal_now = os.getppid
        if argument == "stop":
            from functools import partial
            signal_now = partial(signal.raise_signal, signal.SIGSTOP)
        globals()["here"] = tell
    elif int(argument):
        rounds = range(int(argument))
    else:
        rounds, start = count(), stop
    play(names, rounds, start)
    sys.setprofile(None)
    if mode == "known":
        with open(argument, "w") as file:
            json.dump(list(known), file)


main(*sys.argv[1:])
