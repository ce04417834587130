"""Each of rdma-core's own tests has the same outcome traced and untraced."""

KERNEL = "6.12"
TIME_LIMIT = 900

# All that suit Soft-RoCE, and need no second process.
MODULES = """addr atomic cq cq_events cqex device fork mr odp parent_domain pd qp qpex
    relaxed_ordering shared_pd""".split()

SCRIPT = f"""
rxe_up
ulimit -l unlimited
PATIENCE=420 both_ways suite \\
    /usr/bin/python3 "$LAB/pyverbs_suite.py" /run/pyverbs {" ".join(MODULES)}
"""


def test_the_outcomes_are_the_same(run):
    passed = [line for line in run.same("suite") if line.startswith("pass ")]
    assert len(passed) >= 80


def test_the_suite_was_traced(run):
    assert run.report(trace="suite.dat")["regions"]["uses"] >= 50
