"""Sends one operation's cases, and keeps the count of statuses and the faults."""

import json
import re
from collections import Counter, defaultdict
from copy import deepcopy
from random import Random

import hypothesis
import requests
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.fuzz import uploads
from tests.fuzz.bodies import Filler
from tests.fuzz.store import Store

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
_MOST_RETRIES = 8
# uvicorn refuses a longer one in plain text, before the service sees it.
_LONGEST_HEAD = 2**16
# Without one of these, a request is only refused again.
_NEEDED = {"y_true", "y", "X", "records", "dataset", "parameters", "estimators", "candidates"}


def generate(operation, mode, examples, seed):
    """Nothing is shrunk: the cases are small, and what a server answers depends on its store."""
    cases = []

    @hypothesis.seed(f"{seed} {operation.label} {mode}")
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(operation.as_strategy(mode))
    def collect(case):
        cases.append(case)

    collect()
    return cases


def _drop(request, loc):
    """Removes the innermost field on a path. False if there is none to spare."""
    holder, field, value = None, None, request
    for step in loc:
        if isinstance(value, dict) and step in value:
            holder, field = value, step
        elif not (isinstance(value, list) and isinstance(step, int) and step < len(value)):
            break
        value = value[step]
    if holder is None or holder is request or field in _NEEDED:
        return False
    del holder[field]
    return True


def _drop_refused(request, problem):
    if problem["errors"]:
        return sum(_drop(request, error["loc"]) for error in problem["errors"])
    # An error about a file has no path, but its first words name the option.
    words = re.findall(r"\w+", problem["detail"])[:2]
    return any(_drop(request, ("query", word)) for word in words if word in request["query"])


class Run:
    def __init__(self, server, examples, tables, seed):
        self.server, self.examples, self.tables, self.seed = server, examples, tables, seed
        self.store = Store(server.client, server.receiver_url)
        self.statuses = defaultdict(Counter)
        # By request id: what went wrong, and the request.
        self.faults = {}
        self.submitted, self.job_outcomes, self.sent = {}, Counter(), 0
        self.session = requests.Session()
        self.session.trust_env = False

    def exercise(self, operation):
        rng = Random(f"{self.seed} {operation.label}")
        cases = generate(operation, GenerationMode.POSITIVE, self.examples, self.seed)
        for index, case in enumerate(cases):
            parts = {"query": case.query, "headers": dict(case.headers)}
            if operation.body:
                parts["body"] = case.body
            if index % 4 == 0:
                self.send(case)
            for _ in range(self.tables):
                self._send_coherent(rng, operation, case.media_type, deepcopy(parts))
        # Any text is a path parameter, so other operations have no invalid request.
        if operation.body or operation.query:
            for case in generate(operation, GenerationMode.NEGATIVE, self.examples // 2, self.seed):
                if rng.random() < 0.5:
                    case.path_parameters = self.store.path_parameters(rng, operation)
                self.send(case)

    def _send_coherent(self, rng, operation, media_type, parts):
        """Then again without the options refused, until those left go together."""
        if media_type == "application/json":
            content = operation.definition.raw["requestBody"]["content"][media_type]
            schema_name = content["schema"]["$ref"].rpartition("/")[2]
            parts["body"] = Filler(rng, self.store).fill(schema_name, parts["body"])
        elif media_type:
            media_type = "application/octet-stream"
            parts["body"], parts["query"] = uploads.file_and_query(
                rng, parts["query"], operation.path
            )
        path = self.store.path_parameters(rng, operation)
        for _ in range(_MOST_RETRIES):
            response = self.send(
                operation.Case(path_parameters=path, media_type=media_type, **parts)
            )
            if response.status_code == 409 and parts["headers"]:
                parts["headers"] = {}
                continue
            if response.status_code != 422 or not _drop_refused(parts, response.json()):
                break

    def send(self, case):
        label = case.operation.label
        self.sent += 1
        request_id = f"fuzz-{self.sent}"
        headers = {
            "Authorization": self.server.client.headers["Authorization"],
            "X-Request-Id": request_id,
        }
        response = case.call(
            session=self.session, headers=headers, allow_redirects=False, timeout=150
        )
        self.statuses[label][response.status_code] += 1
        if response.status_code == 400 and len(response.request.path_url) > _LONGEST_HEAD:
            return response
        sent = f"{case.method} {response.request.path_url}\n{response.request.body!r}"
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as group:
            found = "\n".join(f"{failure.title}: {failure.message}" for failure in group.exceptions)
            self.faults[request_id] = f"{found}\n{sent}"
        else:
            self.store.remember(response)
            if response.status_code == 202:
                self.submitted[response.json()["id"]] = sent
        return response

    def finish(self, operations):
        """Every fault, as text. Adds those that no single answer shows."""
        for job in self.store.finished_jobs():
            status = job["error"]["status"] if job["error"] else job["status"]
            self.job_outcomes[status] += 1
            if job["error"] and status >= 500:
                self.faults[job["id"]] = f"A job failed with {status}\n{self.submitted[job['id']]}"
        for line in self.server.log.read_text().splitlines():
            if line.startswith("{") and "trace" in (entry := json.loads(line)):
                key = entry.get("job_id") or entry.get("request_id", "log")
                self.faults[key] = f"{self.faults.get(key, entry['message'])}\n{entry['trace']}"
        for operation in operations:
            if not any(200 <= status < 300 for status in self.statuses[operation.label]):
                self.faults[operation.label] = f"{operation.label} never succeeded"
        return list(self.faults.values())
