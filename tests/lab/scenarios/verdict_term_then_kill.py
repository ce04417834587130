"""A scheduler's SIGTERM and SIGKILL lose nothing, even while a debug file is slow to open."""

import signal

from tool import rules

SCRIPT = """
rxe_up
stall_debug_file endings
rdmatrace run --quiet -- ./endings await-term >truth &
wait_for grep -q status truth
sleep 1.2 # By now a recorder has turned to the first call stacks.
kill -TERM $!
sleep 2
# A slow machine gets longer, but the debug file stays shut.
wait_for grep -q signal truth || true
kill -KILL $! || true
wait $! || true
cp truth told-before-kill
release_debug_file endings
grep -q signal truth || kill "$(sed -n 's/.*"pid", "value": \\([0-9]*\\).*/\\1/p' truth)"
"""


def test_the_program_gets_the_signal(run):
    assert run.told("told-before-kill").get("signal") == signal.SIGTERM


def test_the_file_has_the_fault(run):
    assert run.told("truth")["status"] == 10
    assert rules(run.report(), "error") == ["stale-key"]
