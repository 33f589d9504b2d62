"""What the server holds, for generated requests to refer to."""

import json
from datetime import UTC, datetime, timedelta
from random import Random

from tests.contract.calls import post
from tests.fuzz import uploads
from tests.fuzz.columns import LABEL_SETS
from tests.jobs.calls import QUICK, reaches, submit, wait_for

NAME, ALIAS = "kept", "live"
TABLE = {"X": [[i, "ab"[i % 2]] for i in range(20)], "y": [0, 0, 1, 0] * 3 + [1] * 8}
TEST_SET = {"ids": list(range(20)), "y_true": TABLE["y"]}
SLOW = {**TABLE, "estimator": {"algorithm": "random_forest"}, "cv": {"repeats": 4}}


class Store:
    """`models`, `datasets` and `jobs` hold answers, and grow as requests succeed."""

    def __init__(self, client, receiver_url):
        self.client, self.receiver_url, self.webhooks = client, receiver_url, []
        self.metrics = [metric["name"] for metric in client.get("/metrics").json()["items"]]
        self.models = [post(client, "/models", {**TABLE, "name": NAME}, 201)]
        self.set_alias()
        content = uploads.as_csv(Random(0), uploads.PLAIN_TABLE)
        self.datasets = [client.post("/datasets", content=content).raise_for_status().json()]
        rows = "y,amount\n" + "".join(f"{n % 2},{n * 0.7}\n" for n in range(20))
        query = {"target": "y", "name": "from-file"}
        client.post("/models/file", params=query, content=rows).raise_for_status()
        finished = reaches(client, submit(client, "/metrics", QUICK), "succeeded")
        cancelled = client.delete(f"/jobs/{submit(client, '/cv', SLOW)['id']}")
        self.jobs = [finished, cancelled.raise_for_status().json()]
        self.monitors = [self.new_monitor(Random(0))]
        self.evaluations = []
        self.new_evaluation(NAME)

    def new_evaluation(self, name):
        for step in (3, 7):
            scores = [row * step % 20 / 20 for row in TEST_SET["ids"]]
            post(self.client, f"/evaluations/{name}/runs", TEST_SET | {"y_score": scores}, 201)
        self.client.put(f"/evaluations/{name}/baseline", json={"version": "1"}).raise_for_status()
        return name

    def new_monitor(self, rng):
        """With a reference, so that its windows have estimates and drift."""
        name, labels = f"m{rng.random()}", rng.choice(LABEL_SETS)[: rng.choice((2, 2, 3))]
        path, definition = f"/monitors/{name}", {"labels": labels, "positive_label": labels[0]}
        output = rng.choice(("y_pred", "y_proba", *["y_score"] * (len(labels) == 2)))
        values = {
            "y_pred": labels * 4,
            "y_score": [rng.random() for _ in labels * 4],
            "y_proba": [[1 / len(labels)] * len(labels) for _ in labels * 4],
        }
        rows = {"ids": list(range(4 * len(labels))), "y_true": labels * 4, output: values[output]}
        rows |= {"records": [{"x1": each} for each in rows["ids"]], "slices": {"a": labels * 4}}
        self.client.put(path, json=definition).raise_for_status()
        post(self.client, f"{path}/predictions", rows)
        soon = datetime.now(UTC) + timedelta(hours=1)
        definition["reference"] = {"start": "2000-01-01T00:00:00Z", "end": soon.isoformat()}
        definition["alerts"] = [{"metric": "recall"}, {"metric": "accuracy", "slice": "a"}]
        self.client.put(path, json=definition).raise_for_status()
        return {"name": name, "labels": labels, "output": output}

    def choose_monitor(self, rng):
        """The next request's path names it."""
        if len(self.monitors) < 6:
            self.monitors.append(self.new_monitor(rng))
        rng.shuffle(self.monitors)
        return self.monitors[0]

    def set_alias(self):
        self.client.put(f"/models/{NAME}/aliases/{ALIAS}", json={"version": 1}).raise_for_status()

    def remember(self, response):
        if response.status_code in (201, 202):
            kind = response.headers["location"][0].split("/")[1]
            getattr(self, kind).append(response.json())

    def ref(self, rng):
        if rng.random() < 0.2:
            return rng.choice((NAME, f"{NAME}:1", f"{NAME}@{ALIAS}")), self.models[0]
        model = rng.choice(self.models)
        return model["id"], model

    def export(self, rng):
        return self.client.get(f"/models/{self.ref(rng)[0]}/export").json()

    def new_dataset(self, rng):
        """Its id and its table, whose columns are named for the fields that they suit."""
        table = uploads.table(rng)
        response = self.client.post("/datasets", content=uploads.as_parquet(rng, table))
        return (response.json() if response.is_success else self.datasets[0])["id"], table

    def dataset_of(self, records):
        response = self.client.post("/datasets", content=json.dumps(records))
        return (response.json() if response.is_success else self.datasets[0])["id"]

    def path_parameters(self, rng, operation):
        """Values that hit. A DELETE gets something of its own to delete."""
        deleting = operation.method.upper() == "DELETE"
        if operation.path.startswith("/webhooks/"):
            body = {"url": self.receiver_url, "events": ["alert.opened"]}
            return {"id": post(self.client, "/webhooks", body, 201)["id"]}
        if "/evaluations/" in operation.path:
            name = self.new_evaluation(f"e{rng.random()}") if deleting else NAME
            return {"name": name} | ({"version": "2"} if "{version}" in operation.path else {})
        if operation.path.startswith("/monitors/"):
            if operation.method.upper() == "PUT":
                return {"name": rng.choice(("new", "newer", self.monitors[-1]["name"] + "x"))}
            if operation.method.upper() == "GET":
                self.choose_monitor(rng)
            return {"name": (self.new_monitor(rng) if deleting else self.monitors[0])["name"]}
        if "{ref}" in operation.path:
            body = {**TABLE, "validate": False}
            ref = post(self.client, "/models", body, 201)["id"] if deleting else self.ref(rng)[0]
            return {"ref": ref}
        if "{alias}" in operation.path:
            self.set_alias()
            return {"name": NAME, "alias": ALIAS}
        if "{name}" in operation.path:
            return {"name": NAME}
        if operation.path.startswith("/jobs/{id}"):
            return {"id": rng.choice(rng.choice((self.jobs[:2], self.jobs)))["id"]}
        if "{id}" in operation.path:
            return {"id": self.new_dataset(rng)[0] if deleting else rng.choice(self.datasets)["id"]}
        return {}

    def finished_jobs(self):
        """Waits for every job. A fault in one is no 5xx, but its `error`."""

        def finished(job):
            now = self.client.get(f"/jobs/{job['id']}").raise_for_status().json()
            return now["finished_at"] and now

        return [wait_for(lambda job=job: finished(job)) for job in self.jobs]
