"""Headless browsers: Chromium through the DevTools protocol on a pipe, and Firefox through
WebDriver BiDi on a port of the loopback interface that it chooses."""

import base64
import json
import os
import select
import signal
import socket
import struct
import subprocess
import time

from harness import TIME_LIMIT_S

# For each key, its code on Windows and in WebDriver.
KEYS = {"Tab": (9, "\ue004"), "Enter": (13, "\ue007"), "Escape": (27, "\ue00c"),
        "ArrowLeft": (37, "\ue012"), "ArrowUp": (38, "\ue013"), "ArrowRight": (39, "\ue014"),
        "ArrowDown": (40, "\ue015")}


class Browser:
    """What both have in common. Each numbers its commands, and sends events in between."""

    def __init__(self, words, **how):
        self._process = subprocess.Popen(words, stderr=subprocess.DEVNULL, bufsize=0,
                                         start_new_session=True, **how)
        self._last_id = 0
        self._session = {}
        self._events = []

    def __enter__(self):
        try:
            self._connect()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def _receive(self):
        message = json.loads(self._read())
        if "method" in message:
            self._events.append(message)
        return message

    def call(self, method, **params):
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._write(json.dumps(request).encode())
        while (answer := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def events(self, method):
        return [event["params"] for event in self._events if event["method"] == method]

    def each(self, selector, expression="it.textContent"):
        """The expression for each element `it` that matches."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})")

    def click(self, selector, text=None):
        """Clicks with the mouse on the middle of the first match that has this text, or any."""
        self._click(*self.value(f"""(() => {{
            const it = [...document.querySelectorAll({json.dumps(selector)})]
                .find(it => [null, it.textContent].includes({json.dumps(text)}));
            it.scrollIntoView({{block: "center"}});
            const box = it.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
        }})()"""))


class Chromium(Browser):
    program = "chromium"

    @staticmethod
    def has_sandbox():
        return (os.geteuid() == 0 or os.path.exists("/usr/lib/chromium/chrome-sandbox")
                or subprocess.run(["unshare", "-U", "true"], capture_output=True).returncode == 0)

    def __init__(self, profile):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-sync", "--disable-background-networking", "--disable-component-update",
                 "--disable-dev-shm-usage", "--remote-debugging-pipe",
                 *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        super().__init__(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", self.program, *flags,
             f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._unread = b""

    def _connect(self):
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Log", "Runtime":
            self.call(f"{domain}.enable")

    def _write(self, text):
        self._process.stdin.write(text + b"\0")

    def _read(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], TIME_LIMIT_S)[0], "no answer"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        return text

    def emulate(self, width=1200, height=900, scheme="light", media="screen"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", media=media,
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path, scripts=True, **how):
        self.emulate(**how)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self._events.clear()
        loader = self.call("Page.navigate", url=path.as_uri())["loaderId"]
        while not (any(event["frame"]["loaderId"] == loader
                       for event in self.events("Page.frameNavigated"))
                   and self.events("Page.loadEventFired")):
            self._receive()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def _click(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key):
        """One of KEYS, or a character."""
        text = {"Enter": "\r"}.get(key, "") if key in KEYS else key
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                      windowsVirtualKeyCode=KEYS.get(key, [0])[0])

    def requests(self):
        return [event["request"]["url"] for event in self.events("Network.requestWillBeSent")]

    def complaints(self):
        return [event for method in ("Log.entryAdded", "Runtime.exceptionThrown",
                                     "Runtime.consoleAPICalled") for event in self.events(method)]


# BiDi emulates no media, so the page's own queries are answered in their text.
ANSWER_MEDIA_QUERIES = """((scheme, media) => {
    window.queries ??= [...document.styleSheets[0].cssRules].filter(rule => rule.media)
        .map(rule => [rule.media, rule.media.mediaText]);
    for (const [query, asked] of window.queries) {
        query.mediaText = asked
            .replace(/screen|print/, word => word === media ? "all" : "speech")
            .replace(/\\(prefers-color-scheme: (\\w+)\\)/,
                     (_, word) => word === scheme ? "(min-width: 0px)" : "(max-width: 0px)");
    }
})"""


class Firefox(Browser):
    program = "firefox-esr"

    def __init__(self, profile):
        settings = {"network.dns.disabled": True, "fission.autostart": False,
                    "dom.ipc.processPrelaunch.enabled": False, "ui.useOverlayScrollbars": 1}
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in settings.items()))
        self._announcement = profile / "WebDriverBiDiServer.json"
        self._socket = socket.socket()
        super().__init__([self.program, "--headless", "--no-remote", "--profile", profile,
                          "--remote-debugging-port=0", "about:blank"], stdin=subprocess.DEVNULL,
                         stdout=subprocess.DEVNULL, env={**os.environ, "HOME": str(profile)})

    def __exit__(self, *_):
        self._socket.close()
        super().__exit__()

    def _port(self):
        deadline = time.monotonic() + TIME_LIMIT_S
        while True:
            try:
                return json.loads(self._announcement.read_text())["ws_port"]
            except (FileNotFoundError, ValueError):
                assert self._process.poll() is None, "Firefox has ended"
                assert time.monotonic() < deadline, "Firefox does not listen"
                time.sleep(0.05)

    def _connect(self):
        port = self._port()
        self._socket.settimeout(TIME_LIMIT_S)
        self._socket.connect(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.sendall(
            f"GET /session HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(bytes(16)).decode()}\r\n\r\n".encode())
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self._take(1)
        assert b" 101 " in head, head
        self.call("session.new", capabilities={})
        self._tab = self.call("browsingContext.create", type="tab")
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"],
                  contexts=[self._tab["context"]])

    def _take(self, count):
        data = b""
        while len(data) < count:
            more = self._socket.recv(count - len(data))
            assert more, "Firefox has ended"
            data += more
        return data

    def _write(self, text):
        """One WebSocket frame. Its mask must not be zero."""
        size = len(text)
        length = (bytes([0x80 | size]) if size < 126 else
                  struct.pack("!BH", 0xfe, size) if size < 1 << 16 else
                  struct.pack("!BQ", 0xff, size))
        self._socket.sendall(
            b"\x81" + length + b"\xff" * 4 + bytes(~byte & 0xff for byte in text))

    def _read(self):
        text, first = b"", 0
        while not first & 0x80:
            first, size = self._take(2)
            if size >= 126:
                size = int.from_bytes(self._take(2 if size == 126 else 8), "big")
            text += self._take(size)
        return text

    def emulate(self, width=1200, height=900, scheme="light", media="screen"):
        self.call("browsingContext.setViewport", context=self._tab["context"],
                  viewport={"width": width, "height": height})
        self.value(f"{ANSWER_MEDIA_QUERIES}({json.dumps(scheme)}, {json.dumps(media)})")

    def open(self, path, **how):
        self._events.clear()
        self.call("browsingContext.navigate", context=self._tab["context"], url=path.as_uri(),
                  wait="complete")
        self.emulate(**how)

    def value(self, expression):
        answer = self.call("script.evaluate", target={"context": self._tab["context"]},
                           expression=f"JSON.stringify(({expression}) ?? null)",
                           awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def _perform(self, kind, *actions):
        self.call("input.performActions", context=self._tab["context"],
                  actions=[{"type": kind, "id": kind, "actions": actions}])

    def _click(self, x, y):
        self._perform("pointer", {"type": "pointerMove", "x": x, "y": y},
                      {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def press(self, key):
        self._perform("key", *({"type": kind, "value": KEYS[key][1] if key in KEYS else key}
                               for kind in ("keyDown", "keyUp")))

    def requests(self):
        return [event["request"]["url"] for event in self.events("network.beforeRequestSent")]

    def complaints(self):
        return self.events("log.entryAdded")
