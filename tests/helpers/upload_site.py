"""A small video site on 127.0.0.1: a login cookie, an upload form, and ffmpeg behind it."""

import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic

from helpers.ffmpeg_oracle import ffmpeg

FORM = """<button id="new" onclick="document.forms[0].hidden = false">New post</button>
<form hidden method="post" enctype="multipart/form-data">
<input type="file" name="video" style="display: none"><button id="post">Post</button></form>"""
POST = """<p>Processing</p><script>setTimeout(() => document.body.innerHTML =
'<p class="ready">Ready</p><a class="save" href="/files/{}">Save</a>', 200)</script>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, number = self.server, self.path.rpartition("/")[2]
        if self.path == "/login":
            self.answer(b"Welcome", {"Set-Cookie": "user=ada; Max-Age=3600"})
        elif "user=ada" not in self.headers.get("Cookie", ""):
            self.answer(b'<input type="password">')
        elif self.path.startswith("/posts/"):
            self.answer(POST.format(number).encode())
        elif self.path.startswith("/files/"):
            broken = int(number) in site.broken_downloads
            body = b"Try later" if broken else (site.folder / f"{number}.mp4").read_bytes()
            self.answer(body, {"Content-Disposition": 'attachment; filename="video.mp4"'})
        else:
            self.answer(FORM.encode())

    def do_POST(self):
        site = self.server
        site.upload_times.append(monotonic())
        number = len(site.upload_times)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = message_from_bytes(
            f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body
        )
        (site.folder / "upload").write_bytes(form.get_payload(0).get_payload(decode=True))
        ffmpeg("-i", site.folder / "upload", site.options, site.folder / f"{number}.mp4")
        self.answer(b"", {"Location": f"/posts/{number}"}, status=303)

    def answer(self, body, headers=(), status=200):
        self.send_response(status)
        kind = "video/mp4" if "Content-Disposition" in headers else "text/html"
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(body),
            **dict(headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # the browser has moved on
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def upload_site(folder, options):
    """Transcodes each upload with these ffmpeg options."""
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.folder, site.options = folder, options
        site.upload_times, site.broken_downloads = [], set()
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
