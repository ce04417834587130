"""Past the limits of limits.md a program runs unchanged, and the report says what it lacks."""

import subprocess
from pathlib import Path

import pytest

import tool
from standin import FAILED, PROGRAMS, UNMAPPED, Trace, needs_standin
from traced import build

pytestmark = needs_standin
LAST_REQUEST = 77
NOT_PARKED = "the outstanding requests of some queues"


def both(folder, case):
    untraced = subprocess.run([PROGRAMS / "limit_cases", case], capture_output=True, timeout=60)
    trace = Trace(folder, "limit_cases", case)
    assert (untraced.returncode, untraced.stdout.decode()) == (0, trace.output)
    return trace


def not_visible(result):
    return " ".join(str(f) for f in result["findings"] if f["rule"] == "not-visible")


def has_its_failure(trace):
    return [request["wr_id"] & 0xFF for request in trace.requests(FAILED)] == [LAST_REQUEST]


@pytest.mark.parametrize("case", ["many_queues", "no_block_for_a_queue"])
def test_a_queue_with_no_shared_memory_still_has_its_failures(tmp_path, case):
    trace = both(tmp_path, case)
    assert has_its_failure(trace) and NOT_PARKED in not_visible(tool.report(trace.path))


def test_a_process_that_has_all_the_mappings_it_may(tmp_path):
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 1 << 20:
        pytest.skip("vm.max_map_count is too high to reach")
    trace = both(tmp_path, "no_mappings")
    assert has_its_failure(trace) and NOT_PARKED in not_visible(tool.report(trace.path))


def test_tracepoints_with_no_room_for_their_kind(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXT", f"{build('steps.c')} plain 0 3")
    trace = Trace(tmp_path, "limit_cases", "no_event_types")
    assert "some events" in not_visible(tool.report(trace.path))


def test_a_queue_or_a_list_that_is_too_long_to_keep(tmp_path):
    assert both(tmp_path, "largest_queue_and_list").notes() == []
    said = not_visible(tool.report(both(tmp_path, "larger_queue_and_list").path))
    assert "the oldest requests of some queues" in said and "the keys of some SGEs" in said


def test_only_live_queues_count(tmp_path):
    trace = both(tmp_path, "many_queues_in_turn")
    assert has_its_failure(trace) and not trace.notes()


@pytest.mark.parametrize("case", ["no_block_for_a_thread", "no_block_for_a_process"])
def test_a_failure_that_could_not_be_recorded_is_not_called_clean(tmp_path, case):
    result = tool.report(both(tmp_path, case).path)
    assert "the events of some threads" in not_visible(result)
    assert result["verdict"]["result"] == "inconclusive"


def test_regions_are_still_found_after_their_tables_have_grown(tmp_path):
    trace = both(tmp_path, "many_regions")
    assert [request["wr_id"] for request in trace.requests(UNMAPPED)] == list(range(1, 20000, 100))
    assert len(trace.named("verbs_dereg_mr")) == 10000 and not trace.notes()


def test_a_region_that_the_tracer_had_no_memory_for_is_no_leak(tmp_path):
    trace = both(tmp_path, "no_memory")
    result = tool.report(trace.path)
    leaks = sum(f["count"] for f in result["findings"] if f["rule"] == "region-leak")
    assert leaks == len(trace.named("verbs_reg_mr")) - 1
    assert has_its_failure(trace) and "ran out of memory" in not_visible(result)


def test_more_untraced_programs_than_can_be_listed(tmp_path):
    script = "for i in $(seq 300); do env -i /bin/true || exit; done"
    done = tool.run("run", "--quiet", "-o", tmp_path / "trace.dat", "--", "sh", "-c", script)
    assert done.returncode == 0, done.stderr
    assert "'true'" in not_visible(tool.report(tmp_path / "trace.dat"))
