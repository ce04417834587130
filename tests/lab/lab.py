"""What a scenario left behind, for the tests that judge it on the host."""

import json
import os

import tool

KERNELS = os.environ.get("KERNELS", "").split() or ["6.1", "6.12"]
RESULTS = tool.ROOT / "build" / "lab"
WAYS = "untraced", "traced"

# The columns of an RDMA transport's line in /proc/self/mountstats.
TRANSPORT = """port binds connects connect_time idle_time sends receives bad_xids request_queue
    backlog read_segments write_segments reply_segments offered_bytes received_bytes pullups fixups
    hard_registrations failed_marshals bad_replies nomsg_calls recycled orphaned allocated
    local_invalidations""".split()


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

    def status(self, name):
        return int(self.text(f"{name}.status"))

    def same(self, name, status=0):
        """Checks that both_ways gave one output and this status, and returns the lines."""
        untraced, traced = (self.text(f"{name}.{way}").splitlines() for way in WAYS)
        assert self.status(f"{name}.untraced") == status, untraced[-5:]
        assert traced == untraced
        assert self.status(f"{name}.traced") == status
        return untraced

    def events(self, event, trace="trace.dat"):
        return tool.json_lines("print", self / trace, "-e", event)

    def truth(self, kind, name="truth"):
        """What the scenario's program said of this kind. It prints one JSON object a line."""
        facts = [json.loads(line) for line in self.text(name).splitlines()]
        return [fact for fact in facts if fact["kind"] == kind]

    def marks(self):
        """The times that the script gave to `mark`, by name."""
        return {name: float(time) for name, time in map(str.split, self.text("marks").splitlines())}

    def told(self, name):
        """The last value of each kind that a program gave to tell()."""
        facts = map(json.loads, self.text(name).splitlines())
        return {fact["kind"]: fact["value"] for fact in facts}

    def transport(self):
        """How far the NFS client's counters moved under record_nfs."""
        before, after = (map(int, self.text(name).split()[2:]) for name in ("before", "after"))
        moved = {name: new - old for name, old, new in zip(TRANSPORT, before, after)}
        moved["segments"] = sum(moved[f"{kind}_segments"] for kind in ("read", "write", "reply"))
        return moved

    def rows(self, what, trace="trace.dat"):
        return tool.json_lines("list", what, self / trace)

    def count(self, event):
        return len(self.events(event))

    def check_regions(self):
        """The regions are those that the program made, in order, and give no finding."""
        truth, rows, result = self.truth("region"), self.rows("regions"), self.report()
        assert len(rows) == len(truth) == result["regions"]["uses"] > 0
        for row, fact in zip(rows, truth):
            known = {name: value for name, value in fact.items() if value != "0x0"}
            assert known.items() <= {**row, "kind": "region"}.items()
        assert result["regions"]["bytes"] == sum(fact["len"] for fact in truth)
        assert not tool.rules(result)

    def check_waits(self, *outcomes):
        """Each QP waited once for each NAK that left it a retry, and ended as the program saw."""
        result = self.report()
        found = {qp["qpn"]: qp for qp in result["rnr"]["qps"]}
        statuses = {fact["qpn"]: fact["status"] for fact in self.truth("completion")}
        for qp, outcome in zip(self.truth("qp"), outcomes, strict=True):
            seen = found.pop(qp["qpn"])
            ending = {0: "recovered", 13: "exhausted"}.get(statuses.get(qp["qpn"]), "cancelled")
            assert seen["outcome"] == ending == outcome
            assert seen["waits"] == qp["naks"] - (outcome == "exhausted")
            assert seen["waited_us"] >= 0.9 * qp["timer_us"] * (seen["waits"] - 1)
        assert not found
        assert set(tool.rules(result, "error")) <= {"rnr-exhausted"}
        failed = [f["object"]["qpn"] for f in result["findings"] if f["level"] == "error"]
        assert sorted(failed) == sorted(qpn for qpn, status in statuses.items() if status == 13)

    def check_pins(self):
        """The counts are the client's. Returns the report, and the nodes never released."""
        nodes, result = self.truth("node"), self.report()
        unmapped = {fact["addr"] for fact in self.truth("munmap")}
        traces_ends = self.kernel != "6.1"
        expected = {
            "inserts": len(nodes),
            "lookups": len(self.truth("lookup")),
            "invalidations": sum(n["addr"] in unmapped and not n["evicted"] for n in nodes),
            "evictions": sum(node["evicted"] for node in nodes) * traces_ends,
            "releases": sum(node["released"] for node in nodes) * traces_ends,
        }
        assert {name: result["pins"][name] for name in expected} == expected
        return result, [node for node in nodes if not node["released"]]
