"""The comparison lets pass what varies between runs, and nothing else."""

import pytest

from page import first_mismatch

PRINTED = """error: hang on rank 2 at 12.000345
  3 ranks wait for rank 2 (process 77 on node-1.lab), which last
  posted 980 ms ago in main (ring.c:52). It is asleep.
"""


@pytest.mark.parametrize(
    "shown",
    [
        PRINTED,
        "error: hang on rank 2 at 9.999999 ...",
        "... (process 4242 on vm), which last posted 6.1 s ago ... asleep.",
    ],
)
def test_what_matches(shown):
    assert first_mismatch(shown, PRINTED) is None


@pytest.mark.parametrize(
    "shown",
    [
        "error: hang on rank 1 ...",
        "warning: hang ...",
        "... (ring.c:53) ...",
        "... asleep ... 3 ranks ...",
        "3 ranks wait ...",
        "error: hang on rank 2",
    ],
)
def test_what_does_not(shown):
    assert first_mismatch(shown, PRINTED)
