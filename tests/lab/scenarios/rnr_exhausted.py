"""No receive ever comes."""

SCRIPT = """
rdmavt_up
rdmatrace record --only rnr -- drive lab_rdmavt <<END
connect 0 3 18
send 0
await-completion 0
destroy 0
END
"""


def test_waits(run):
    run.check_waits("exhausted")
