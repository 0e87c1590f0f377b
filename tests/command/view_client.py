"""Starting `smalti view`, and asking it things."""

import http.client
import json
import os
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

SMALTI = Path(__file__).parents[2] / "build" / "bin" / "smalti"


def run(*arguments):
    return subprocess.run([SMALTI, *map(str, arguments)], capture_output=True, check=True).stdout


class Viewer:
    def __init__(self, *arguments, browser=False, **keywords):
        command = [SMALTI, "view", *map(str, arguments), *([] if browser else ["--no-browser"])]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, errors="replace", **pipes, **keywords)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.communicate()[1]
        parts = urlsplit(self.address)
        self.port, self.root = parts.port, parts.path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            self.stderr = self.process.communicate(timeout=60)[1]
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.stderr

    def send(self, path, method="GET", body=None, headers=None):
        """The response, whose body is `data`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def post(self, route, **parameters):
        form = urlencode({name.replace("_", "-"): value for name, value in parameters.items()})
        return self.send(f"{self.root}api/{route}", "POST", form)

    def ask(self, route, **parameters):
        """A packet's fields, and its arrays by their names."""
        response = self.post(route, **parameters)
        assert response.status == 200, response.data
        text, _, data = response.data.partition(b"\0")
        packet = json.loads(text)
        for name, array in packet.pop("arrays", {}).items():
            shape = array["height"], array["width"], array["channels"]
            values = np.frombuffer(data, array["type"], np.prod(shape), array["offset"])
            packet[name] = values.reshape(shape if shape[2] > 1 else shape[:2])
        return packet

    def refusal(self, route, **parameters):
        response = self.post(route, **parameters)
        assert response.status == 400, response.data
        return response.data.decode()


def run_shown(command, folder):
    """Runs a command as a user would paste it into a shell, and returns what it prints."""
    path = f"{SMALTI.parent}:{os.environ['PATH']}"
    folder.mkdir(exist_ok=True)
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
