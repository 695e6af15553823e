# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium, driven through the pipe of its DevTools protocol."""

import json
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Browser:
    """`events` has all that the page has done, such as requests and errors."""

    def __init__(self, home: Path) -> None:
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec timeout 300 chromium "$@" 3<&0 4>&1 >&2', "-",
             "--headless", "--no-sandbox", "--disable-gpu",
             "--disable-dev-shm-usage", "--disable-background-networking",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1216,800",
             "--remote-debugging-pipe", f"--user-data-dir={home}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL)
        self._session: Json = {}
        self.events: list[Json] = []
        page = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")

    def _receive(self) -> Json:
        assert self._process.stdout
        text = b""
        while (byte := self._process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has exited"
            text += byte
        message: Json = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: Any) -> Json:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(
            {"id": 1, "method": method, "params": parameters, **self._session}
        ).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (reply := self._receive()):
            pass
        assert "error" not in reply, reply
        result: Json = reply["result"]
        return result

    def open(self, path: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while self.evaluate("location.protocol + document.readyState") != (
                "file:complete"):
            pass

    def evaluate(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script,
                         returnByValue=True)["result"].get("value")

    def point(self, x: float, y: float, click: bool = False) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y,
                      button="left", clickCount=1)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key,
                      text=key if len(key) == 1 else "")

    def close(self) -> None:
        self._session = {}
        self.call("Browser.close")
        self._process.communicate()
