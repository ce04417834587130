"""What a recording says about itself. These lines are built, not recorded."""

from tool import only, report, rules

WINDOW = "mr.id=4 nents=1 4096@0x0000000100001000:0x00000503 (TO_DEVICE)"
USE = [
    f"xprtrdma_mr_map: task:1@1 {WINDOW}",
    f"xprtrdma_mr_fastreg: task:1@1 {WINDOW}",
    "xprtrdma_reply: task:1@1 xid=0x00000001 credits=1",
    f"xprtrdma_mr_unmap: {WINDOW}",
]
ENABLED = [f"rdmatrace_enabled: event=rpcrdma:xprtrdma_mr_{n}" for n in ("reminv", "localinv")]


def trace(events):
    return "".join(f"dd-7 [000] 1.{i:06}: {event}\n" for i, event in enumerate(events, 1))


def test_an_event_that_was_on_proves_something_by_its_absence():
    assert rules(report(trace(USE))) == ["not-visible"]
    assert rules(report(trace(ENABLED + USE))) == ["unmap-while-registered"]


def test_findings_name_the_host():
    host = "rdmatrace_host: host=node7 boot_id=b1 realtime_offset=5"
    finding = only(report(trace([host] + ENABLED + USE)), "unmap-while-registered")
    assert finding["object"]["host"] == "node7"


def test_a_quiet_recording_does_not_send_its_user_to_record_another_way():
    finding = only(report(trace(ENABLED)), "not-visible")
    assert "none fired" in finding["message"] and "trace-cmd" not in finding["advice"]


def test_what_could_not_be_traced_is_told():
    line = "rdmatrace_unavailable: what=the pin cache why=hfi1 is not loaded"
    messages = [f["message"] for f in report(trace([line] + USE[:2]))["findings"]]
    assert messages == ["The recording could not trace the pin cache: hfi1 is not loaded."]
