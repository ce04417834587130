"""ucx_perftest works under `run`, its traffic is seen, and it gives no warning."""

import pytest

import tool

KERNEL = "6.12"
TIME_LIMIT = 400

ROUNDS, SIZE = 20, 65536

SCRIPT = f"""
ucx_up
rdmatrace run --quiet --all -o server.dat -- ucx_perftest -p 13337 >server &
wait_for tcp_listens 13337
rdmatrace run --quiet --all -o client.dat -- \\
    ucx_perftest 127.0.0.1 -p 13337 -t tag_bw -s {SIZE} -n {ROUNDS} -w 1 >client
wait $!
"""


def test_it_works_and_its_traffic_is_seen(run):
    [final] = [line for line in run.text("client").splitlines() if line.startswith("Final:")]
    assert int(final.split()[1]) == ROUNDS
    # The receiver reads each message from the sender's buffer.
    requests = [event["fields"] for event in run.events("verbs_request", "server.dat")]
    assert len([r for r in requests if r["total"] == SIZE and r["status"] == 0]) >= ROUNDS


@pytest.mark.parametrize("ends", ["server", "client", "server client"])
def test_it_gives_no_warning(run, ends):
    result = tool.report(*(run / f"{end}.dat" for end in ends.split()))
    assert result["regions"]["uses"] > 0
    assert not tool.rules(result, "error", "warning")
