"""The receive comes late: once with retries to spare, and once on the very last."""

SCRIPT = """
rdmavt_up
rdmatrace record --only rnr -- drive lab_rdmavt <<END
connect 0 6 25
connect 1 3 24
send 0 3
send 1 3
await-completion 0
await-completion 1
destroy 0
destroy 1
END
"""


def test_waits(run):
    run.check_waits("recovered", "recovered")
