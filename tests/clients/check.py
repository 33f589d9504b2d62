"""`make clients`: each language's client is generated, compiled and run against a real server.

The generators are run by the commands in docs/clients.md. They need Go, Java and Node, so this
file's name keeps it out of `make test`.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.docs import blocks
from tests.server import ROOT, Server

HERE = Path(__file__).parent
GENERATORS = ROOT / "build" / "generators"
KEY = "a-key-for-the-generated-clients"
# Debian has no Jackson module for java.time. The generator's own jar holds all of Jackson.
JAVA_LIBRARIES = [
    *map(str, GENERATORS.glob("lib/*/site-packages/openapi_generator_cli/*.jar")),
    os.environ.get("ANNOTATIONS_JAR", "/usr/share/java/geronimo-annotation-1.3-spec.jar"),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server"), api_keys=KEY)
    yield running
    running.stop()


@pytest.fixture
def run(request, server):
    """Runs a command in a new copy of the test's driver, under build/clients."""
    language = request.node.name.removeprefix("test_")
    folder = ROOT / "build" / "clients" / language
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / language, folder)
    shutil.copy(HERE / "rows.csv", folder)
    shutil.copy(ROOT / "openapi.json", folder)
    environment = os.environ | {
        "PATH": os.pathsep.join([str(GENERATORS / "bin"), os.environ["PATH"]]),
        "SCOREFOLD_URL": server.url,
        "SCOREFOLD_KEY": KEY,
        "no_proxy": "127.0.0.1",
        "CLASSPATH": os.pathsep.join(["classes", *JAVA_LIBRARIES]),
        # These runs are too short to repay the optimising compiler.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }

    def run_command(command):
        finished = subprocess.run(
            ["bash", "-ec", command],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )
        assert finished.returncode == 0, finished.stdout
        return finished.stdout

    return run_command


def documented(words):
    (command,) = (block for block in blocks("clients.md", "sh") if words in block)
    return command


def test_python(run):
    log = run(documented("openapi-python-client generate"))
    # The generator only warns of what it leaves out.
    assert log.count("WARNING") == log.count("Unsupported content type text/csv"), log
    run("python -m compileall -q scorefold_client")
    assert run("python driver.py").endswith("passed\n")


def test_typescript(run):
    run("npm ci --ignore-scripts --no-audit --no-fund --prefer-offline")
    run(documented("npx openapi-typescript"))
    run("node_modules/.bin/tsc")
    assert run("node driver.js").endswith("passed\n")


def test_go(run):
    run(documented("-g go"))
    assert run("go run .").endswith("passed\n")


def test_java(run):
    run(documented("-g java"))
    run("javac -proc:none -encoding UTF-8 -d classes Driver.java $(find */src/main -name '*.java')")
    assert run("java Driver").endswith("passed\n")
