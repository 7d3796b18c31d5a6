"""A W&B server on loopback, as much of one as wandb 0.32 needs. It keeps what it receives."""

import gzip
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

ENTITY = "forester"


@dataclass
class Run:
    fields: dict = field(default_factory=dict)
    lines: dict = field(default_factory=dict)
    summary: dict = field(default_factory=dict)
    exit_code: int | None = None

    @property
    def history(self):
        return [json.loads(self.lines[offset]) for offset in sorted(self.lines)]

    @property
    def config(self):
        return {key: own["value"] for key, own in json.loads(self.fields["config"]).items()}


class Server(ThreadingHTTPServer):
    """`fault(kind, count)` may give an HTTP status for the count-th request of a kind."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.deleted, self.views, self.files = {}, set(), {}, {}
        self.artifacts, self.committed = [], set()
        self.requests, self.bodies = [], []
        self.fault = lambda kind, count: None
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that gave up has closed its socket."""

    def named(self):
        runs = {run.fields["displayName"]: run for run in self.runs.values()}
        assert len(runs) == len(self.runs), "two runs have one name"
        return runs

    def stream(self, name, body):
        run = self.runs[name]
        files = body.get("files", {})
        if history := files.get("wandb-history.jsonl"):
            run.lines |= enumerate(history["content"], history["offset"])
        if summary := files.get("wandb-summary.json"):
            run.summary = json.loads(summary["content"][-1])
        if body.get("complete"):
            run.exit_code = body["exitcode"]
        return {}

    def graphql(self, operation, variables):
        answer = getattr(self, f"_{operation}", None)
        viewer = {"id": "user", "entity": ENTITY, "username": ENTITY, "name": ENTITY, "flags": "{}"}
        return answer(variables) if answer else {"viewer": viewer, "project": None}

    def _ServerFeaturesQuery(self, variables):
        return {"serverInfo": {"features": []}}

    def _UpsertBucket(self, variables):
        name = variables.get("name") or variables["id"]
        assert name not in self.deleted, "the id of a deleted run is used again"
        run = self.runs.setdefault(name, Run())
        run.fields |= {key: value for key, value in variables.items() if value is not None}
        entity = {"id": "e", "name": run.fields["entity"]}
        project = {"id": "p", "name": run.fields["project"], "entity": entity}
        bucket = {"id": name, "name": name, "displayName": run.fields["displayName"]}
        return {"upsertBucket": {"bucket": bucket | {"project": project}, "inserted": True}}

    def _RunResumeStatus(self, variables):
        name = variables["name"]
        run = self.runs.get(name)
        bucket = run and {
            "id": name,
            "name": name,
            "displayName": run.fields["displayName"],
            "summaryMetrics": json.dumps(run.summary),
            "logLineCount": 0,
            "historyLineCount": len(run.lines),
            "eventsLineCount": 0,
            "historyTail": json.dumps([json.dumps(row) for row in run.history[-1:]]),
            "eventsTail": "[]",
            "config": run.fields["config"],
            "tags": run.fields.get("tags", []),
            "wandbConfig": '{"t": 1}',
        }
        return {"model": {"id": "p", "name": variables["project"], "bucket": bucket}}

    def _Runs(self, variables):
        names = set(json.loads(variables["filters"])["name"]["$in"]) & self.runs.keys()
        edges = [{"node": {"id": n, "name": n, "state": "finished"}, "cursor": n} for n in names]
        runs = {"edges": edges, "pageInfo": {"endCursor": None, "hasNextPage": False}}
        return {"project": {"runCount": len(edges), "readOnly": False, "runs": runs}}

    def _DeleteRun(self, variables):
        del self.runs[variables["id"]]
        self.deleted.add(variables["id"])
        return {"deleteRun": {"clientMutationId": None}}

    def _upload(self, *path):
        return {"uploadUrl": "/".join([self.url, "upload", *path]), "uploadHeaders": []}

    def _CreateRunFiles(self, variables):
        run = variables["run"]
        files = [{"name": name} | self._upload(run, name) for name in variables["files"]]
        return {"createRunFiles": {"runID": run, "uploadHeaders": [], "files": files}}

    def _CreateArtifact(self, variables):
        self.artifacts.append(variables["input"])
        artifact = {"id": str(len(self.artifacts) - 1), "state": "PENDING", "artifactSequence": {}}
        return {"createArtifact": {"artifact": artifact}}

    def _manifest(self, name):
        return {"artifactManifest": {"id": name, "file": {"id": name} | self._upload(name)}}

    def _CreateArtifactManifest(self, variables):
        return {"createArtifactManifest": self._manifest(variables["artifactID"])}

    def _UpdateArtifactManifest(self, variables):
        return {"updateArtifactManifest": self._manifest(variables["artifactManifestID"])}

    def _CreateArtifactFiles(self, variables):
        files = variables["input"]["artifactFiles"]
        uploads = [self._upload(self._collection(f["artifactID"]), f["name"]) for f in files]
        edges = [{"node": own | {"artifact": {"id": files[0]["artifactID"]}}} for own in uploads]
        return {"createArtifactFiles": {"files": {"edges": edges}}}

    def _CommitArtifact(self, variables):
        self.committed.add(self._collection(variables["artifactID"]))
        return {"commitArtifact": {"artifact": {"id": variables["artifactID"], "digest": ""}}}

    def _collection(self, artifact):
        return self.artifacts[int(artifact)]["artifactCollectionName"]

    def _UpsertView2(self, variables):
        name = variables["name"]
        assert variables.get("id") == (name if name in self.views else None)
        self.views[name] = variables | {"id": name}
        return {"upsertView": {"view": {"id": name, "name": name}, "inserted": True}}

    def _View(self, variables):
        edges = [{"node": view} for n, view in self.views.items() if n == variables["viewName"]]
        return {"project": {"allViews": {"edges": edges}}}


class _Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        self._serve("upload", self._keep)

    def do_POST(self):
        if self.path.endswith("/file_stream"):
            name = self.path.split("/")[-2]
            self._serve("stream", lambda body: self.server.stream(name, json.loads(body)))
            return
        request = json.loads(self.body)
        operation = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1]
        variables = request.get("variables") or {}
        self._serve(operation, lambda _: {"data": self.server.graphql(operation, variables)})

    def parse_request(self):
        parsed = super().parse_request()
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            self.body = gzip.decompress(self.body)
        return parsed

    def log_message(self, *arguments):
        pass

    def _keep(self, body):
        self.server.files[unquote(self.path.removeprefix("/upload/"))] = body
        return {}

    def _serve(self, kind, answer):
        with self.server.lock:
            self.server.requests.append(kind)
            self.server.bodies.append(self.body)
            status = self.server.fault(kind, self.server.requests.count(kind))
            reply = {"errors": [{"message": "out of order"}]} if status else answer(self.body)
        encoded = json.dumps(reply).encode()
        self.send_response(status or 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)
