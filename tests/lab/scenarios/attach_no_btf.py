"""As on a vendor's driver stack: no module has BTF, and none has debug information."""

import json

import tool
from record_helpers import HELPERS

KERNEL = "6.1"

SCRIPT = (
    HELPERS
    + r"""
rxe_up
rdmatrace doctor --json >with.json
mkdir btf && cp /sys/kernel/btf/vmlinux btf
mount --bind btf /sys/kernel/btf
trap 'umount /sys/kernel/btf; rm -r btf input' EXIT
rdmatrace doctor --json >without.json

mkfifo input
start trace --only probes
as_nobody verbs_mistakes none >/dev/null
as_nobody verbs_mistakes memlock >memlock
hold_regions hold 3 <input >truth &
exec 3>input
saved() { rdmatrace print -e "$1" trace.dat >saved 2>/dev/null; grep -q "$2" saved; }
wait_for saved rdmatrace_region length=4098
cp trace.dat held.dat
exec 3>&-
wait $!
kill $recorder
exits 1 wait $recorder
"""
)


def probe_checks(run, name):
    return [c for c in json.loads(run.text(name))["checks"] if c["section"] == "Probes"]


def test_doctor_and_the_recording_say_what_is_lost(run):
    assert [check["state"] for check in probe_checks(run, "with.json")] == ["ok"]
    lost = [c["text"] for c in probe_checks(run, "without.json") if c["state"] == "missing"]
    assert len(lost) == 3 and "leaked regions" in lost[0] and "ib_uverbs has neither" in lost[0]
    assert "ibv_reg_mr_ex" not in lost[0]
    notes = [f["message"] for f in run.report()["findings"] if f["rule"] == "not-visible"]
    assert all(f"The recording could not trace {text}." in notes for text in lost)


def test_the_failed_registration_is_the_only_fault(run):
    result = run.report()
    assert tool.rules(result, "error", "warning") == ["registration-failed"]
    message = tool.only(result, "registration-failed")["message"]
    assert "ENOMEM" in message and "memlock" in message


def test_regions_are_live_while_the_kernel_lists_them(run):
    rows = tool.json_lines("list", "regions", run / "held.dat")
    held = {(row["key"], row["len"], row["pid"]) for row in rows}
    assert {(fact["key"], fact["len"], fact["pid"]) for fact in run.truth("region")} <= held
    assert not tool.json_lines("list", "regions", "--live", run / "trace.dat")
    assert run.count("rdmatrace_unlisted") >= 3
