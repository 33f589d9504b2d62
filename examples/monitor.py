"""Replay 45 days of a fraud model, whose truth comes late, and let a monitor find its fault.

The payments are generated, and the model is a real logistic regression. From day 33, the app sends
amounts in hundreds, so the model misses the large frauds made there. Start a server with
`make run`, then:

    .venv/bin/python examples/monitor.py [URL] [--html OUT]
"""

import argparse
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from sklearn.linear_model import LogisticRegression

MONITOR = "/monitors/example-payments"
DAYS, REFERENCE_DAYS, FAULT_DAY, PAYMENTS_A_DAY = 45, 14, 33, 1_500
# A random tenth is reviewed at once. The truth of the others takes this long.
DELAY_DAYS, REVIEWED = 3, 0.1
FEATURES = ("amount", "distance_km", "account_days")
DEFINITION: dict[str, Any] = {
    "labels": ["ok", "fraud"],
    "positive_label": "fraud",
    "truth_delay_hours": 24 * DELAY_DAYS,
}
ALERTS = [
    {"metric": "recall"},
    {"metric": "recall", "slice": "channel"},
    {"metric": "precision", "min": 0.7},
]


def call(client: httpx.Client, method: str, path: str, **body: Any) -> httpx.Response:
    response = client.request(method, MONITOR + path, json=body or None)
    # A busy server says when to come back. A batch that is sent twice counts once.
    for _ in range(10):
        if response.status_code == 503:
            time.sleep(float(response.headers.get("Retry-After", 1)))
            response = client.request(method, MONITOR + path, json=body or None)
    if not response.is_success:
        sys.exit(f"{method} {MONITOR}{path} answered {response.status_code}: {response.text}")
    return response


def payments(random: np.random.Generator, n: int) -> tuple[Any, Any]:
    """Their features and labels. Frauds are larger, farther from home, and on newer accounts."""
    is_fraud = random.random(n) < 0.15
    logs = random.normal([3.5, 2, 6], 1, (n, 3)) + np.outer(is_fraud, [2.2, 1.2, -1])
    return np.exp(logs), np.where(is_fraud, "fraud", "ok")


def replay(client: httpx.Client, first_day: datetime) -> None:
    random = np.random.default_rng(0)
    X, y = payments(random, 20_000)
    model = LogisticRegression().fit(np.log(X), y == "fraud")
    late = []
    for day in range(DAYS):
        X, y = payments(random, PAYMENTS_A_DAY)
        channel = random.choice(["app", "web", "shop"], len(y))
        if day >= FAULT_DAY:
            X[channel == "app", 0] /= 100
        ids = np.array([f"{day}-{row}" for row in range(len(y))])
        call(
            client,
            "POST",
            "/predictions",
            ids=ids.tolist(),
            times=[
                (first_day + timedelta(day + part)).isoformat() for part in random.random(len(y))
            ],
            y_score=model.predict_proba(np.log(X))[:, 1].tolist(),
            slices={"channel": channel.tolist()},
            records=[dict(zip(FEATURES, row, strict=True)) for row in X.tolist()],
            model_version="1",
        )
        reviewed = random.random(len(y)) < REVIEWED
        call(client, "POST", "/truth", ids=ids[reviewed].tolist(), y_true=y[reviewed].tolist())
        late.append({"ids": ids[~reviewed].tolist(), "y_true": y[~reviewed].tolist()})
        if day >= DELAY_DAYS:
            call(client, "POST", "/truth", **late[day - DELAY_DAYS])


def print_findings(client: httpx.Client, yesterday: datetime) -> None:
    for alert in call(client, "GET", "/alerts").json()["alerts"]:
        title = alert["metric"] + (f" in each {alert['slice']}" if alert["slice"] else "")
        print(f"{alert['status']}: {title}, which should be at least {alert['bound']:.3f}")
        for episode in alert["episodes"]:
            where = f" for {episode['value']}" if alert["slice"] else ""
            print(f"  opened on {episode['start'][:10]}{where}")
    [last] = call(client, "GET", f"/windows?start={yesterday:%Y-%m-%dT%H:%M:%SZ}").json()["items"]
    recall = last["estimate"]["recall"]
    print(
        f"\nYesterday has {last['n_labelled'] / last['n']:.0%} of its truth. Its recall is "
        f"estimated at {recall['value']:.2f} ({recall['low']:.2f} to {recall['high']:.2f})."
    )
    print("Drifted:", ", ".join(each["column"] for each in last["drift"] if each["drifted"]))


def watch(client: httpx.Client, out: Path) -> None:
    first_day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    first_day -= timedelta(DAYS)
    # An earlier run's rows would be of other days.
    client.delete(MONITOR)
    call(client, "PUT", "", **DEFINITION)
    replay(client, first_day)
    # The first two weeks were normal. They give the bounds, and drift is measured against them.
    end = first_day + timedelta(REFERENCE_DAYS)
    reference = {"start": first_day.isoformat(), "end": end.isoformat()}
    call(client, "PUT", "", **DEFINITION, reference=reference, alerts=ALERTS)

    print(f"Replayed {DAYS * PAYMENTS_A_DAY:,} payments, whose truth comes {DELAY_DAYS} days late.")
    print(f"The app's amounts are wrong since {first_day + timedelta(FAULT_DAY):%Y-%m-%d}.\n")
    print_findings(client, first_day + timedelta(DAYS - 1))
    out.write_bytes(call(client, "GET", "/report").content)
    print(f"\nSaved the report as {out}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Let a monitor find a fault in a model's input.")
    parser.add_argument("url", nargs="?", default="http://127.0.0.1:8000", help="a running server")
    parser.add_argument("--html", type=Path, default="report.html", help="where the report goes")
    given = parser.parse_args()
    try:
        # A proxy named in the environment could not reach a server on this machine.
        with httpx.Client(base_url=given.url, timeout=120, trust_env=False) as client:
            watch(client, given.html)
    except (httpx.TransportError, httpx.InvalidURL) as error:
        sys.exit(f"No server answers at {given.url} ({error}). Start one with `make run`.")


if __name__ == "__main__":
    main()
