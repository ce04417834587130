"""One NFS load seen three ways at once: by tracepoints, by probes, and by both."""

import tool
from record_helpers import HELPERS

SCRIPT = (
    HELPERS
    + r"""
nfs_up
start probes --only probes
probes=$recorder
start both
work() {
    dd if=/dev/zero of="$NFS/probes.data" bs=64k count=8 oflag=direct
    dd if="$NFS/probes.data" of=/dev/null bs=64k count=8 iflag=direct
}
record_nfs --only nfs -- work
nfs_down
kill -INT $probes $recorder
wait $probes $recorder
"""
)


def totals(run, trace):
    result = run.report(trace=trace)
    assert not tool.rules(result)
    return result["regions"]["uses"], result["regions"]["bytes"]


def test_probes_change_no_count(run):
    assert totals(run, "both.dat") == totals(run, "trace.dat")
    assert totals(run, "both.dat")[0] == run.transport()["segments"] >= 16


def test_probes_alone_see_the_same_uses(run):
    def uses(trace):
        rows = tool.json_lines("list", "regions", run / trace)
        return sorted((row["mr"], row["key"], row["addr"], row["len"]) for row in rows)

    assert uses("probes.dat") == uses("trace.dat")
