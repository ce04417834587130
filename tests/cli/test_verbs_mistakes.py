"""What the tracer writes of refused posts, reused buffers and remote keys, on the stand-in."""

import pytest
from standin import Trace, needs_standin

pytestmark = needs_standin
MANY = 20000


def checked(folder, case):
    return Trace(folder, "mistake_cases", case, options=["--check-buffers"])


def test_refused_posts_do_not_grow_the_file_with_the_traffic(tmp_path):
    trace = Trace(tmp_path, "mistake_cases", "refused_posts")
    assert 16 <= len(trace.named("verbs_refused")) < MANY / 100
    assert len(trace.named("verbs_retried")) < MANY / 100
    assert "operation-failed" not in trace.rules("error", "warning")


@pytest.mark.parametrize("case", ["written_early", "written_before_a_later_completion"])
def test_a_buffer_that_changes_too_early(tmp_path, case):
    trace = checked(tmp_path, case)
    changes = trace.columns("verbs_buffer_changed", "addr", "from", "to")
    assert changes == [(trace.region["addr"], 60, 64)]
    assert trace.rules("error") == ["buffer-reused"]


def test_buffers_are_checked_only_if_asked(tmp_path):
    assert not Trace(tmp_path, "mistake_cases", "written_early").named("verbs_buffer_changed")


@pytest.mark.parametrize(
    "case",
    [
        "written_in_time",
        "written_beside",
        "written_after_inline",
        "written_after_an_answer",
        "unreadable_at_completion",
    ],
)
def test_legal_changes(tmp_path, case):
    trace = checked(tmp_path, case)
    assert not trace.named("verbs_buffer_changed") and not trace.notes()


def test_the_last_use_of_each_key_is_written(tmp_path):
    trace = Trace(tmp_path, "mistake_cases", "two_keys")
    start = trace.region["addr"]
    uses = trace.columns("verbs_key_use", "rkey", "remote_addr")
    assert sorted(uses) == [(0x701, start + 8), (0x802, start + 24)]


def test_many_keys_do_not_grow_the_file_with_the_traffic(tmp_path):
    keys = [
        use["rkey"] for use in Trace(tmp_path, "mistake_cases", "many_keys").named("verbs_key_use")
    ]
    assert MANY in keys and len(keys) < MANY / 20
