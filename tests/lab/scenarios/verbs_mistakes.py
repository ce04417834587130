"""Each mistake, on Soft-RoCE and with no root, gives exactly its rule; what only looks so, none."""

import pytest
from tool import only, report, rules

# mistake: the status or errno that the program sees, the rule, and words of its message
MISTAKES = {
    "stale-key": (10, "stale-key", "deregistered this key"),
    "stale-lkey": (5, "stale-key", "used lkey"),  # Or 2, or 4: it depends on the kernel.
    "out-of-range": (10, "out-of-range", "100 bytes past the end"),
    "batch": (10, "out-of-range", "100 bytes past the end"),
    "access-denied": (10, "access-denied", "IBV_ACCESS_REMOTE_WRITE"),
    "wrong-pd": (10, "wrong-pd", "protection domain"),
    "remap": (0, "use-after-unmap", "munmap"),
    "free": (0, "use-after-unmap", "free"),
    "rnr-exhausted": (13, "rnr-exhausted", "rnr_retry is 2"),
    "rnr-stall": (0, "rnr-stall", "655 ms"),
    "rnr-given-up": (None, "rnr-stall", "no receive posted"),
    "peer-gone": (12, "completion-error", "retry count 3"),
    "memlock": (12, "registration-failed", "memlock limit of 2.0 MiB"),
    "read-only": (14, "registration-failed", "read-only"),
    "unmapped": (14, "registration-failed", "is unmapped"),
    "leak": (None, "region-leak", "3 regions"),
}
LEGAL = ["none", "other-pages", "reregistered", "late-poll"]
APART = ["stale-key", "out-of-range", "access-denied", "wrong-pd", "rnr-exhausted", "rnr-stall"]
APART += ["batch"]

TIME_LIMIT = 400
SCRIPT = f"""
rxe_up
traced() {{
    as_nobody rdmatrace run --quiet -o "$1.dat" -- verbs_mistakes "${{@:2}}" >"$1.truth"
}}
for mistake in {" ".join([*MISTAKES, *LEGAL])}; do
    traced "$mistake" "$mistake"
done
for mistake in {" ".join(APART)}; do
    traced "$mistake.target" "$mistake" target "$mistake.socket" &
    traced "$mistake.sender" "$mistake" sender "$mistake.socket"
    wait $!
done
rm ./*.socket
"""


def told(run, name, *kinds):
    return [fact["value"] for kind in kinds for fact in run.truth(kind, name + ".truth")]


def check(result, mistake, keys):
    _, rule, words = MISTAKES[mistake]
    assert rules(result) == [rule]
    finding = only(result, rule)
    assert words in finding["message"]
    if "key" in finding["object"]:
        assert int(finding["object"]["key"], 16) in keys
        first, second = finding["registered_in"][:2]
        assert first["function"] == "register_buffer" and first["line"]
        assert first["file"].endswith("verbs_mistakes.c") and second["function"]
    if rule == "stale-key":
        assert finding["released_in"][0]["function"] == "release_region"


@pytest.mark.parametrize("mistake", MISTAKES)
def test_in_one_process(run, mistake):
    [seen] = told(run, mistake, "status", "errno") or [None]
    assert seen == MISTAKES[mistake][0] or (mistake == "stale-lkey" and seen in (2, 4))
    check(run.report(trace=mistake + ".dat"), mistake, told(run, mistake, "rkey", "lkey"))


@pytest.mark.parametrize("mistake", APART)
def test_in_two(run, mistake):
    result = report(run / f"{mistake}.sender.dat", run / f"{mistake}.target.dat")
    check(result, mistake, told(run, mistake + ".target", "rkey"))


@pytest.mark.parametrize("path", LEGAL)
def test_legal_paths(run, path):
    assert told(run, path, "status") == [0]
    assert not rules(run.report(trace=path + ".dat"))
