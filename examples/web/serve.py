"""Exports kernels.py, and serves the page that runs it.

python examples/web/serve.py [--port N]
"""

import argparse
import contextlib
import functools
import subprocess
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Files(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        # With these two, wasm may use every core.
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description="Exports kernels.py, and serves the page that runs it.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: 8000)")
    port = parser.parse_args().port

    export = [sys.executable, "-m", "anydevice", "export", HERE / "kernels.py", "-o", HERE / "build"]
    if status := subprocess.call(export):
        sys.exit(status)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), functools.partial(Files, directory=str(HERE)))
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot serve on port {port}: {error}. Choose another with --port.")
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"Open http://127.0.0.1:{server.server_port}/ (Ctrl-C stops the server)", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
