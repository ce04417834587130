"""What a scenario left behind, for the tests that judge it on the host."""

import json
import os

import tool

KERNELS = os.environ.get("KERNELS", "").split() or ["6.1", "6.12"]
RESULTS = tool.ROOT / "build" / "lab"


class Run:
    """One scenario on one kernel. `run / NAME` is a file that its script wrote."""

    def __init__(self, kernel, name):
        self.kernel = kernel
        self.folder = RESULTS / kernel / name

    def __truediv__(self, name):
        return self.folder / name

    def text(self, name):
        return (self / name).read_text(errors="replace")

    def check(self):
        assert (self / "status").exists(), "the guest stopped before this scenario ended"
        assert self.text("status") == "0\n", self.text("log")

    def report(self, *args, trace="trace.dat"):
        return tool.report(self / trace, *args)

    def truth(self, kind, name="truth"):
        """What the scenario's program said of this kind. It prints one JSON object a line."""
        facts = [json.loads(line) for line in self.text(name).splitlines()]
        return [fact for fact in facts if fact["kind"] == kind]
