"""One waiting QP is destroyed; another is moved to the error state, and its timer runs on."""

SCRIPT = """
rdmavt_up
rdmatrace record --only rnr -- drive lab_rdmavt <<END
connect 0 7 0
send 0
await-naks 0 1
destroy 0
connect 1 7 0
send 1
await-naks 1 1
fail 1
await-completion 1
sleep 800
destroy 1
END
"""


def test_waits(run):
    run.check_waits("cancelled", "cancelled")
