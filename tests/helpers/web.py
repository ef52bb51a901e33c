"""A server on the loopback address whose answers a test writes."""

import contextlib
import http.server
import threading
from typing import NamedTuple
from urllib.parse import unquote


class Request(NamedTuple):
    path: str
    query: str
    authorization: str | None


@contextlib.contextmanager
def serving(answer):
    """`answer(request)` gives a body, a status, a Location, or a body and the length to announce (None for none)."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            server.requests.append(request := Request(unquote(path), query, self.headers["Authorization"]))
            status, body, headers = 200, b"", {}
            match answer(request):
                case int(status):
                    pass
                case str(location):
                    status, headers = 302, {"Location": location}
                case bytes(body):
                    headers = {"Content-Length": len(body)}
                case (body, length):
                    headers = {} if length is None else {"Content-Length": length}
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
