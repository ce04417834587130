"""The share is mounted and unmounted again and again. At times the flushes are logged first."""

import tool

ROUNDS = 20

SCRIPT = f"""
nfs_up
nfs_down
rdmatrace record --only nfs -- bash -euc '
    . "$LAB/helpers.sh"
    for ((i = 0; i < {ROUNDS}; i++)); do nfs_up; nfs_down; done'
"""


def test_an_unmount_is_no_lost_connection(run):
    assert run.count("xprtrdma_connect") >= ROUNDS
    assert not tool.rules(run.report())


def test_the_reason_outweighs_an_early_answer(run):
    lines = tool.run("print", run / "trace.dat").stdout.splitlines(keepends=True)
    # EDITED: each disconnect gets the status of a peer that has answered already.
    edited = [
        line.replace("status=1", "status=-103") if " xprtrdma_disconnect: " in line else line
        for line in lines
    ]
    assert not tool.rules(tool.report("".join(edited)), "error", "warning")
    unexplained = [line for line in edited if " xprt_destroy: " not in line]
    assert "connection-lost" in tool.rules(tool.report("".join(unexplained)))
