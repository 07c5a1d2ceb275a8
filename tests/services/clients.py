"""Raters over real connections."""

import threading
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.factories import answer_for

PAIR = {"dataset": "data", "protocol": "ab", "systems": ["sysA", "sysB"]}


def at_once(function, arguments):
    arguments = list(arguments)
    barrier = threading.Barrier(len(arguments))

    def call(argument):
        barrier.wait()
        return function(argument)

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


class Rater:
    def __init__(self, link):
        base, token = link.rstrip("/").split("/r/")
        self.url, self.headers = f"{base}/api/v1/task/", {"Authorization": f"Bearer {token}"}

    def task(self):
        return requests.get(self.url, headers=self.headers, timeout=60).json()["task"]

    def put(self, task, body=None):
        body = body or answer_for("ab", task, task["number"])
        return requests.put(f"{self.url}{task['id']}/", json=body, headers=self.headers, timeout=60)

    def answer_all(self):
        task = self.task()
        while task:
            response = self.put(task)
            assert response.status_code == 200, response.text
            task = response.json()["task"]


def enter(crowd_link, pid):
    """A Rater, or None when told that there is no work."""
    response = requests.get(crowd_link, {"PROLIFIC_PID": pid}, timeout=60)
    assert response.status_code == 200, response.text
    return None if "is full" in response.text else Rater(response.url)


def lapse_all(site):
    """Ends every lease."""
    script = "Rater.objects.exclude(lease_until=None).update(lease_until='2000-01-01T00:00Z')"
    site.run("shell", "-c", script)
