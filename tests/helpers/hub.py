"""A stand-in for the Hugging Face Hub on 127.0.0.1, with its Git LFS upload protocol."""

import base64
import hashlib
import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPO = "lab/faces"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.private = None  # until the repository exists
        self.files, self.blobs, self.uploads = {}, {}, []
        self.stall_after = None  # uploads, after which the rest hang until `resume` is set
        self.stalled, self.resume, self.lock = (
            threading.Event(),
            threading.Event(),
            threading.Lock(),
        )

    def environment(self, home):
        """For a process that must talk to this Hub alone, and see none of the user's tokens."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        hub = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": "stand-in"}
        return kept | hub | {"HF_HUB_DISABLE_XET": "1", "NO_PROXY": "127.0.0.1"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        if "/tree/" in self.path:
            self.reply(
                [{"type": "file", "path": path, "size": 1, "oid": "0"} for path in hub.files]
            )
        else:
            self.reply({"id": REPO, "private": hub.private, "sha": "0" * 40})

    def do_PUT(self):
        hub, content = self.server, self.body()
        with hub.lock:
            stalls = hub.stall_after is not None and len(hub.uploads) >= hub.stall_after
            if not stalls:
                hub.uploads.append(hashlib.sha256(content).hexdigest())
                hub.blobs[hub.uploads[-1]] = content
        if stalls:
            hub.stalled.set()
            hub.resume.wait(60)
        else:
            self.reply({})

    def do_POST(self):
        hub, body = self.server, self.body()
        if "/commit/" in self.path:
            self.commit(map(json.loads, body.splitlines()))
        elif self.path == "/api/repos/create":
            exists = hub.private is not None
            hub.private = hub.private if exists else json.loads(body)["visibility"] == "private"
            self.reply({"url": f"{hub.url}/datasets/{REPO}"}, 409 if exists else 200)
        elif "/preupload/" in self.path:
            self.reply({"files": [upload_mode(file["path"]) for file in json.loads(body)["files"]]})
        elif self.path.endswith("/info/lfs/objects/batch"):
            upload = {"actions": {"upload": {"href": f"{hub.url}/blob"}}}
            wanted = json.loads(body)["objects"]
            self.reply({"objects": [o if o["oid"] in hub.blobs else o | upload for o in wanted]})
        else:
            self.reply({}, 200 if self.path == "/api/validate-yaml" else 404)

    def commit(self, lines):
        hub = self.server
        for kind, value in ((line["key"], line["value"]) for line in lines):
            if kind == "file":
                hub.files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile":
                hub.files[value["path"]] = hub.blobs[value["oid"]]
            elif kind == "deletedFile":
                del hub.files[value["path"]]
        self.reply({"commitUrl": f"{hub.url}/datasets/{REPO}/commit/0", "commitOid": "0" * 40})

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def reply(self, value, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


def upload_mode(path):
    mode = "lfs" if path.endswith(".parquet") else "regular"
    return {"path": path, "uploadMode": mode, "shouldIgnore": False}


@contextmanager
def stand_in_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.resume.set()
            hub.shutdown()
