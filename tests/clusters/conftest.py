import os
import signal
import socket
import subprocess

import pytest

from project import QUICK_JVM, wait_until


@pytest.fixture
def free_port():
    def find():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    return find


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server on loopback, waits for a line of its output, and kills it after the test."""
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    servers = []

    def start(*command, ready):
        log = tmp_path / f"server-{len(servers)}.log"
        environment = {**os.environ, "JAVA_TOOL_OPTIONS": QUICK_JVM}
        with log.open("w") as output:
            options = {"stdout": output, "stderr": output, "start_new_session": True, "cwd": tmp_path}
            servers.append(subprocess.Popen(list(map(str, command)), env=environment, **options))
        servers[-1].log = log
        wait_until(lambda: ready in log.read_text(), servers[-1])
        return servers[-1]

    yield start
    for server in servers:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
