"""Times GET /health on a loopback port until stdin closes, and then prints the milliseconds."""

import json
import sys
from contextlib import closing
from http.client import HTTPConnection
from select import select
from time import perf_counter

_PAUSE_SECONDS = 0.01


def _milliseconds(port: int) -> float:
    """On a new connection, as an orchestrator's probe is."""
    started = perf_counter()
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/health")
        response = connection.getresponse()
        response.read()
    if response.status != 200:
        raise RuntimeError(f"/health answered {response.status}.")
    return (perf_counter() - started) * 1000


def main(port: int) -> None:
    print("probing", flush=True)
    times = []
    while not select([sys.stdin], [], [], _PAUSE_SECONDS)[0]:
        times.append(_milliseconds(port))
    print(json.dumps(times))


if __name__ == "__main__":
    main(int(sys.argv[1]))
