"""The preloaded tracer's events, against the stand-in libibverbs of tests/verbs."""

import errno
import os
import subprocess

import pytest

import tool
from standin import ABANDONED, COMPLETED, FAILED, MS, NEVER, OUTSTANDING, PAGE, PROGRAMS, RECEIVE
from standin import SEND, SLOW, SUSPECT, TRACER, UNMAPPED, WRITE, Trace, needs_standin

pytestmark = needs_standin


@pytest.fixture
def memory(tmp_path):
    return lambda case: Trace(tmp_path, "memory_cases", case)


@pytest.fixture
def traffic(tmp_path):
    return lambda case, **options: Trace(tmp_path, "traffic_cases", case, **options)


def test_it_links_only_libc():
    needed = subprocess.check_output(["readelf", "-d", TRACER], text=True)
    names = [line.split("[")[1] for line in needed.splitlines() if "NEEDED" in line]
    assert all(name.startswith(("libc.", "ld", "libdl.", "libpthread.")) for name in names)


def test_each_form_of_registration_counts_once(memory):
    trace = memory("forms")
    start = trace.region["addr"]
    assert trace.columns("verbs_reg_mr", "length", "iova", "kind") == [
        (4 * PAGE, start, 0),
        (1, 0x1000, 0),
        (2, 0, 0),
        (3, 0x3000, 2),
        (4, 0, 1),
        (5, start, 3),
        (6, 0x6000, 2),
        (7, start, 0),
        (8, start, 0),
        (9, start, 0),
    ]
    assert set(trace.columns("verbs_reg_mr", "pd", "dev")) == {(trace.region["pd"], "standin0")}
    again = trace.named("verbs_reg_mr")[-1]
    assert trace.columns("verbs_dereg_mr", "mr") == [(again["mr"],)]
    assert (again["lkey"], again["access"]) == (trace.region["lkey"] + 2, trace.region["access"])
    frames = trace.columns("rdmatrace_frame", "stack", "function")
    assert (again["stack"], "forms") in frames


def test_a_refusal_has_its_figures(memory):
    trace = memory("refusals")
    assert trace.columns("verbs_reg_failed", "range") == [(0,), (2,), (0,), (1,)]
    first = trace.named("verbs_reg_failed")[0]
    assert (first["error"], first["regions"], first["max_mr"]) == (errno.ENOMEM, 1, 1000)
    assert first["memlock"] == 4096 or (os.getuid() == 0 and first["memlock"] == -1)
    assert 5 < first["maps"] < first["max_map_count"]


def test_a_release_that_fails_leaves_the_region_live(memory):
    trace = memory("refusals")
    assert trace.columns("verbs_dereg_mr", "error") == [(0,), (errno.EBUSY,)]
    assert tool.report(trace.path)["regions"]["live_at_end"] == 2


def test_closing_the_device_deregisters_nothing_but_ends_the_watch(memory):
    trace = memory("closing")
    assert not trace.named("verbs_dereg_mr") and not trace.named("verbs_unmap")
    assert len(trace.named("verbs_qp_destroy")) == 1


def test_efas_direct_path_is_said_once_to_be_out_of_sight(memory):
    trace = memory("direct")
    assert trace.columns("rdmatrace_unavailable", "what") == [
        ("the data path of EFA's direct queues",)
    ]
    assert "FI_EFA_USE_DATA_PATH_DIRECT=0" in str(tool.report(trace.path)["findings"])


def test_a_vendors_open_or_a_refused_query_hides_nothing(memory):
    trace = memory("vendors_open")
    assert not trace.named("rdmatrace_unavailable") and trace.named("verbs_dereg_mr")


def test_another_allocator_is_said_to_be_out_of_sight(tmp_path):
    preload = f"LD_PRELOAD={TRACER}:{PROGRAMS / 'libverbs_plugin.so'}"
    trace = Trace(tmp_path, "env", preload, PROGRAMS / "memory_cases", "free_large")
    assert not trace.named("verbs_unmap")
    assert "allocator" in trace.named("rdmatrace_unavailable")[0]["why"]


@pytest.mark.parametrize(
    "case, how",
    [
        ("unmap", "munmap"),
        ("map_over", "mmap"),
        ("shrink", "mremap"),
        ("move", "mremap"),
        ("dont_need", "madvise"),
        ("lazy_free", "MADV_FREE"),
        ("punch", "madvise"),
        ("detach", "shmdt"),
        ("lower_break", "sbrk"),
        ("free_large", "free"),
        ("realloc_smaller", "realloc"),
    ],
)
def test_exactly_the_dropped_pages_are_recorded(memory, case, how):
    trace = memory(case)
    expected = (trace.said["start"], trace.said["length"], how)
    assert trace.columns("verbs_unmap", "addr", "length", "how") == [expected]


@pytest.mark.parametrize("case", ["trim", "trim_arena"])
def test_a_free_that_trims_a_heap_is_recorded(memory, case):
    trace = memory(case)
    (unmap,) = trace.named("verbs_unmap")
    assert unmap["how"] == "free"
    assert unmap["addr"] <= trace.said["inside"] < unmap["addr"] + unmap["length"]


def test_what_takes_no_pinned_page_is_not_recorded(memory):
    trace = memory("harmless")
    assert not trace.named("verbs_unmap") and not trace.named("rdmatrace_unavailable")
    assert trace.columns("rdmatrace_exit", "how")[-1] == (0,)


def test_overlapping_regions_agree_with_a_plain_list(memory):
    trace = memory("random_unmaps")
    intact, expected = {}, []
    for verb, first, count, *slot in trace.lines[1:]:
        pages = set(range(int(first), int(first) + int(count)))
        if verb == "enrol":
            intact[slot[0]] = pages
        elif any(pages & left for left in intact.values()):
            expected.append((trace.said["base"] + int(first) * PAGE, len(pages) * PAGE))
            intact = {slot: left - pages for slot, left in intact.items()}
    assert 50 < len(expected) < 700
    assert trace.columns("verbs_unmap", "addr", "length") == expected


def test_errno_is_kept(memory):
    assert len(memory("keeps_errno").named("verbs_unmap")) == 3


@pytest.mark.parametrize("case", ["next_symbol", "twins"])
def test_other_look_ups_pass_the_tracer_by(memory, case):
    assert len(memory(case).named("verbs_reg_mr")) == 1


@pytest.mark.parametrize("args", [(), ("by-version",)])
def test_a_program_that_loads_the_library_gives_the_same_events(tmp_path, args):
    def story(trace):
        fields = "event", "qpn", "lkey", "length", "status", "reason"
        return [[e.get(f) for f in fields] for e in trace.events if e["event"].startswith("verbs")]

    linked = story(Trace(tmp_path, "verbs_linked"))
    loaded = Trace(tmp_path, "verbs_loading", *args)
    assert story(loaded) == linked and len(linked) == 11
    assert tool.rules(tool.report(loaded.path), "error") == ["stale-key"]


def test_a_qp_carries_all_its_values_so_far(traffic):
    trace = traffic("set_up")
    assert trace.columns("verbs_qp", "state", "gid") == [(0, "-"), (2, "fe80::1"), (3, "fe80::1")]
    last = trace.named("verbs_qp")[-1]
    expected = dict(type=2, access=7, port=1, lid=7, psn=0x11, dest_qpn=0x999, dest_psn=0x22)
    expected |= dict(dest_lid=7, timeout=14, retry_cnt=6, rnr_retry=5, min_rnr_timer=12)
    assert {name: last[name] for name in expected} == expected
    assert trace.columns("verbs_async", "type", "qpn") == [(1, last["qpn"]), (10, 0)]
    assert trace.columns("verbs_qp_destroy", "qpn") == [(last["qpn"],)]


def test_traffic_does_not_grow_the_file(traffic):
    trace = traffic("steady")
    assert len([e for e in trace.events if e["event"].startswith("verbs")]) < 20
    assert trace.columns("verbs_receives", "posted", "completed")[-1] == (5000, 5000)


def test_all_keeps_every_request(traffic):
    trace = traffic("steady", options=["--all"])
    found = sorted((r["wr_id"], trace.offset(r)) for r in trace.named("verbs_request"))
    assert found == [(i, offset) for i in range(5000) for offset in (0, 8, 16)]


def test_failures_find_their_requests(traffic):
    trace = traffic("failures")
    write, flush, stranger = trace.requests(FAILED)
    assert (write["status"], write["opcode"], trace.offset(write)) == (10, WRITE, 8)
    assert (write["rkey"], write["vendor_err"]) == (trace.region["rkey"], 0x88)
    assert write["rnr_naks"] == -1 and 0 < write["posted"] <= write["time"]
    assert (flush["status"], flush["opcode"], trace.offset(flush)) == (5, RECEIVE, 16)
    assert (stranger["wr_id"], stranger["posted"]) == (12345, 0)


def test_the_wrong_sge_is_the_one_named(traffic):
    trace = traffic("wrong_sge")
    listed, inline = trace.requests(FAILED)
    assert (trace.offset(listed), listed["sges"], listed["total"]) == (4 * PAGE - 1, 3, 24)
    assert (inline["sges"], inline["total"]) == (0, 24)


def test_a_shared_wr_id_is_settled_by_the_keys_or_left_unknown(traffic):
    trace = traffic("same_wr_id")
    settled, in_doubt = trace.requests(FAILED)
    assert (settled["opcode"], trace.offset(settled)) == (SEND, 4 * PAGE)
    assert in_doubt["posted"] == 0
    assert [r["rkey"] for r in trace.requests(SUSPECT)] == [trace.region["rkey"], 77]


def test_a_wrong_key_behind_the_first_flush_is_written(traffic):
    trace = traffic("flushed_batch")
    assert [r["wr_id"] - NEVER for r in trace.requests(SUSPECT)] == [2]
    assert tool.rules(tool.report(trace.path), "error", "note") == ["out-of-range"]


def test_a_slow_write_is_put_down_to_the_unsignalled_send_before_it(traffic):
    (slow,) = traffic("unsignalled_stall").requests(SLOW)
    assert (slow["wr_id"], slow["opcode"]) == (2, SEND)


def test_only_a_send_that_was_polled_for_in_vain_is_given_up(traffic):
    assert [r["wr_id"] - NEVER for r in traffic("giving_up").requests(ABANDONED)] == [1, 2]


def test_a_message_that_lands_on_lost_pages(traffic):
    assert [r["wr_id"] for r in traffic("lost_under_a_receive").requests(UNMAPPED)] == [2]


def test_shared_pages_are_lost_only_with_their_last_mapping(traffic):
    trace = traffic("shared_pages")
    assert [r["wr_id"] for r in trace.requests(UNMAPPED)] == [0]
    assert tool.only(tool.report(trace.path), "use-after-unmap")["count"] == 1


def test_the_extended_interfaces(traffic):
    trace = traffic("extended", options=["--all"])
    assert trace.columns("verbs_request", "reason", "status", "rkey", "remote_addr", "total") == [
        (COMPLETED, 0, 0x77, 0x7000, 32),
        (FAILED, 10, 0x77, 0x7000, 32),
    ]


def test_a_stall_has_its_proof_and_the_counters(traffic, tmp_path):
    counters = tmp_path / "ports" / "1" / "hw_counters"
    counters.mkdir(parents=True)
    (counters / "rcvd_rnr_err").write_text("9\n")
    (slow,) = traffic("stall").requests(SLOW)
    assert slow["posted"] < slow["pending_until"] <= slow["time"]
    assert slow["rnr_naks"] == 3


def test_polling_late_proves_nothing_and_is_bounded(traffic):
    assert [r["pending_until"] for r in traffic("late_polls").requests(SLOW)] == [0] * 8


def test_only_a_real_wait_for_an_event_is_proof(traffic):
    waited, late = traffic("waiting").requests(SLOW)
    assert waited["pending_until"] - waited["posted"] >= 100 * MS
    assert late["pending_until"] == 0


def test_an_srq(traffic):
    trace = traffic("shared_receives")
    (failed,) = trace.requests(FAILED)
    assert (failed["opcode"], trace.offset(failed)) == (RECEIVE, 8)
    assert trace.columns("verbs_refill", "qpn", "srq") == [(0, trace.said["srq"])] * 2
    assert all(e["time"] - e["empty_since"] >= 5 * MS for e in trace.named("verbs_refill"))
    assert trace.columns("verbs_receives", "qpn", "posted", "completed")[-1] == (0, 3, 2)


def test_lost_pages_are_noticed_at_the_first_post_that_touches_them(traffic):
    assert [r["wr_id"] for r in traffic("lost_pages").requests(UNMAPPED)] == [3, 6]


def test_a_kill_shows_what_was_outstanding(traffic):
    trace = traffic("killed", status=128 + 9)
    assert sorted(r["wr_id"] - NEVER for r in trace.requests(OUTSTANDING)) == [2, 3]
    assert "forked child" in trace.named("rdmatrace_unavailable")[0]["what"]
    assert sorted(trace.columns("rdmatrace_exit", "how")) == [(0,), (1,)]


def check_threads(trace):
    shared = trace.named("verbs_qp")[0]["qpn"]
    done = [r for r in trace.named("verbs_request") if r["qpn"] == shared]
    assert len({(r["wr_id"], r["opcode"]) for r in done}) == len(done) > 1600
    assert len(trace.requests(UNMAPPED)) == 160


def test_threads_share_a_qp_and_a_cq(traffic):
    check_threads(traffic("threads", options=["--all"]))


def test_it_is_clean_under_thread_sanitizer(tmp_path):
    program = PROGRAMS / "traffic_cases_tsan"
    if not program.exists():
        pytest.skip("this build has no ThreadSanitizer")
    # It links its own copy of the tracer. Older sanitizers cannot start with wide randomisation.
    command = ["-u", "LD_PRELOAD", "setarch", os.uname().machine, "-R", program, "threads"]
    check_threads(Trace(tmp_path, "env", *command, options=["--all"]))


@pytest.fixture
def hardware(tmp_path):
    return lambda case, **options: Trace(tmp_path, "hardware_cases", case, **options)


@pytest.mark.parametrize("case, suspects", [("gpu_write", 0), ("gpu_writes", 2)])
def test_an_empty_request_with_the_same_wr_id_is_not_suspected(hardware, case, suspects):
    trace = hardware(case)
    assert len(trace.requests(SUSPECT)) == suspects
    assert "ACS" in tool.only(tool.report(trace.path), "completion-error")["advice"]


@pytest.mark.parametrize(
    "case, rule",
    [
        ("null_region", "out-of-range"),
        ("imported_domain", "out-of-range"),
        ("another_imported_domain", "wrong-pd"),
    ],
)
def test_a_null_key_or_an_import_does_not_take_the_blame(hardware, case, rule):
    assert hardware(case).rules("error") == [rule]


def test_flow_control_on_efa_is_bounded_and_no_error(hardware):
    trace = hardware("efa_flow_control")
    assert 100 <= len(trace.requests(FAILED)) < 500 and not trace.rules("error")


def test_an_idle_qp_has_nothing_outstanding(hardware):
    trace = hardware("idle_when_killed", status=128 + 9)
    assert [r["signalled"] for r in trace.requests(OUTSTANDING)] == [0]
    assert "request-outstanding" not in trace.rules()


@pytest.mark.parametrize("when, rule", [("before", "process-died"), ("after", "completion-error")])
def test_the_order_of_a_failure_and_a_death_is_exact(traffic, when, rule):
    result = tool.report(traffic(f"peer_is_killed_{when}").path)
    assert tool.rules(result, "error") == [rule]
    assert ("killed by SIGKILL" in tool.only(result, rule)["message"]) == (when == "before")
