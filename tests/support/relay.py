"""A proxy before the daemon, which counts connections and misbehaves on request."""

import http.server
import threading
import time


class Relay(http.server.ThreadingHTTPServer):
    """Each POST takes the next of `script`, or None, and is answered accordingly:

    None               with the daemon's reply
    (status, headers)  with that, and a page of HTML
    "half"             with half of the daemon's reply, and a hang-up
    "stall"            with half of it, and then silence until the client leaves
    "chunked"          with it in chunks
    "continue"         with it, after a 100 that was not asked for
    "then close"       with it, and a hang-up that was not announced
    """

    def __init__(self, daemon, *script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.daemon = daemon
        self.script = list(script)
        self.posts = []  # of each: when it came, and from which port
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.answer(None)

    def do_POST(self):
        self.server.posts.append((time.monotonic(), self.client_address[1]))
        self.answer(self.server.script.pop(0) if self.server.script else None)

    def answer(self, act):
        upload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if isinstance(act, tuple):
            status, headers, body = *act, b"<h1>Not now</h1>"
        else:
            kept = {"Content-Type": self.headers.get("Content-Type", "text/plain")}
            reply = self.server.daemon.request(self.command, self.path, upload, kept)
            status, body = reply.status, reply.body
            headers = {"Content-Type": reply.headers["Content-Type"]}
        if act == "chunked":
            headers["Transfer-Encoding"] = "chunked"
            chunks = [body[at : at + 1000] for at in range(0, len(body), 1000)]
            body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
        else:
            headers = headers | {"Content-Length": len(body)}
        if act == "continue":
            self.handle_expect_100()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if act in ("half", "stall") else body)
        if act == "stall":
            self.rfile.read()
        self.close_connection = act in ("half", "stall", "then close")

    def log_message(self, *arguments):
        pass
