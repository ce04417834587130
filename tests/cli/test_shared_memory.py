"""Which shared pages count as lost, with the kernel's query of one mapping and without it."""

import pytest

from standin import UNMAPPED, Trace, needs_standin

pytestmark = needs_standin
LOST = 1


@pytest.fixture(params=["this kernel", "no query"])
def traced(request, tmp_path, monkeypatch):
    if request.param == "no query":
        monkeypatch.setenv("OLD_KERNEL", "1")
    return lambda case: Trace(tmp_path, "shared_cases", case)


@pytest.mark.parametrize(
    "case, shared",
    [
        ("unmapped", [1, 1]),
        ("mapped_over", [1]),
        ("moved_over", [1]),
        ("moved_away", [1, 1]),
        ("detached", [1, 1]),
        ("replaced_unseen", [1, 0]),
        ("discarded", [0]),
        ("punched", [0]),
    ],
)
def test_only_pages_with_no_mapping_left_are_lost(traced, case, shared):
    trace = traced(case)
    assert [request["wr_id"] for request in trace.requests(UNMAPPED)] == [LOST]
    assert [unmap["shared"] for unmap in trace.named("verbs_unmap")] == shared
    assert not trace.notes()


def test_mappings_that_cannot_be_read_give_a_note_and_no_false_alarm(traced):
    trace = traced("no_descriptors")
    assert [request["wr_id"] for request in trace.requests(UNMAPPED)] == [LOST]
    assert trace.notes() == ["uses of memory that was unmapped, and may have been shared"]
    assert "not-visible" in trace.rules()
