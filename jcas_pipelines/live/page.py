"""The live page's server. It listens on loopback only, and answers no other web site."""

import json
import re
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from jcas_pipelines.errors import InputError
from jcas_pipelines.live.room import LiveRoom
from jcas_pipelines.radar.link.ports import host_time
from jcas_pipelines.report import web

LOOPBACK = "127.0.0.1"
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, so that `ssh -L` works
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
CURRENT_S, CURRENT_PERIODS = 1.5, 3  # the page shows a view for no longer than the greater of these

Routes = dict[str, tuple[str, Callable[[], str]]]


class _Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let two programs share the port
    routes: Routes

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a browser may hang up at any time
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def do_GET(self) -> None:
        host = self.headers.get("Host", "")
        route = self.server.routes.get(self.path.partition("?")[0])
        # Another site's name can be made to resolve to loopback, but its requests still carry that name.
        if not OWN_HOST.fullmatch(host) or self.headers.get("Origin") not in (None, f"http://{host}"):
            self._answer(HTTPStatus.FORBIDDEN, "text/plain", "Open the address that `jcas live` printed.\n")
        elif route is None:
            self._answer(HTTPStatus.NOT_FOUND, "text/plain", "There is no such page.\n")
        else:
            self._answer(HTTPStatus.OK, route[0], route[1]())

    def _answer(self, status: HTTPStatus, kind: str, text: str) -> None:
        body = text.encode()
        self.close_connection |= status != HTTPStatus.OK  # so that a page finds the next run on this port
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Ten requests a second are no news."""


@contextmanager
def serve_page(room: LiveRoom, title: str, port: int = 0) -> Iterator[str]:
    """Serve the page for the length of a ``with`` block, and yield its address. Port 0 is any free one."""
    try:
        server = _Server((LOOPBACK, port), _Handler)
    except OSError as error:
        raise InputError(f"the page cannot use port {port}: {error.strerror}. Choose another, or none.") from error
    server.routes = _routes(room, title)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="live page", daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_address[1]}/"
        finally:
            server.routes = {}  # a browser's open connection outlives the server
            server.shutdown()


def _routes(room: LiveRoom, title: str) -> Routes:
    run = uuid.uuid4().hex  # by which a page that is left open tells this run from the one before
    current_s = max(CURRENT_S, CURRENT_PERIODS * room.period)
    about = {"run": run, "title": title, "layout": room.layout, "current_s": current_s}

    def state() -> str:
        view = room.view()
        age = view and host_time() - view["time"]
        return json.dumps({"run": run, "view": view, "age_s": age, "concerns": room.concerns()})

    return {
        "/": ("text/html", lambda: web.source("live.html")),
        "/theme.css": ("text/css", lambda: web.source("theme.css")),
        "/page.js": ("text/javascript", lambda: web.source(*web.ROOM, "live.js")),
        "/run": ("application/json", lambda: json.dumps(about)),
        "/state": ("application/json", state),
        "/heat": ("application/json", lambda: json.dumps(room.tally.heat_map())),
    }
