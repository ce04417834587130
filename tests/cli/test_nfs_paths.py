"""Each legal path and each fault of the NFS/RDMA client, in built traces of every era."""

import pytest
from nfstrace import ERAS, PEER, SENDER, WINDOW, Lost, Trace
from tool import only, report, rules

MAPPED_ERAS = ERAS[1:]
EXACT_ERAS = ["B", "C", "D", "E"]


def check(t, *expected, options=()):
    """Text and trace.dat must give just these errors and warnings, and the same totals."""
    text, binary = report(t.text(), *options), report(t.dat(), *options)
    for result in text, binary:
        assert rules(result, "error", "warning") == list(expected), result["findings"]
    assert rules(text) == rules(binary)
    for key in "uses", "bytes", "peak_bytes", "live_at_end", "ended":
        assert text["regions"][key] == binary["regions"][key]
    return text


def check_fault(t, rule, key, level="error"):
    finding = only(check(t, rule), rule)
    assert (finding["level"], finding["count"]) == (level, 1)
    assert finding["object"]["key"] == hex(key) and finding["evidence"]
    return finding


def started(era="E"):
    t = Trace(era)
    return t, *t.warm_up()


LEGAL = []


def legal(eras, *expected, live=0):
    def add(path):
        LEGAL.extend(
            pytest.param(path, era, expected, live, id=f"{path.__name__}-{era}") for era in eras
        )

    return add


@legal(ERAS)
def keys_wrap(t, a, b):
    for call in range(6):
        t.send(a, b, length=4096 * (call + 1))
        t.reply(a)
        t.remote(a)
        t.local(b)


@legal(ERAS)
def given_up(t, a, b):
    t.send(a, b)
    if not t.before("D"):
        t.call_event("mrs_zap", a)
    t.local(a, b, last="wc_li_wake")


@legal(["4.16", "A", "4.20"])
def unmap_and_even_reuse_before_the_wake(t, a, b):
    t.send(a)
    t.reply(a)
    t.localinv(a)
    t.unmap(a)
    t.send(a)
    t.complete(a, "wc_li_wake")
    t.reply(a)
    t.local(a)


@legal(["4.16", "A"])
def flushed_wake_then_unmap(t, a, b):
    t.send(a)
    t.reply(a)
    t.localinv(a)
    t.complete(a, "wc_li_wake", 5)
    t.unmap(a)


@legal(MAPPED_ERAS)
def call_not_built(t, a, b):
    t.map(a)
    t.client("nomrs" if t.before("D") else "nomrs_err", PEER, addr="192.0.2.7", port="20049")
    t.marshal_failed(a)
    t.unmap(a, SENDER)
    t.send(a, b)
    t.reply(a)
    t.local(a, b)


@legal(["E"])
def mapped_then_dropped(t, a, b):
    t.map(a)
    t.tear_down(a)


@legal(EXACT_ERAS, "connection-lost")
def flushes_around_teardown(t, a, b):
    t.send(a)
    t.send(b)
    t.complete(a, "wc_fastreg", 5)
    t.reply(b)
    t.localinv(b)
    t.connection("disconnect")
    t.complete(b, status=5)
    t.tear_down(a, b)


@legal(["E"], "connection-lost")
def flushed_region_waits_for_teardown(t, a, b):
    t.send(a)
    t.reply(a)
    t.localinv(a)
    t.complete(a, status=5)
    t.wait(60)
    t.tear_down(a, status=-103)


@legal(MAPPED_ERAS[:-1])
def recycled_on_retransmit(t, a, b):
    t.send(a)
    t.recycle(a)
    t.unmap(a)
    t.send(b)
    t.reply(b)
    t.local(b)


@legal(["A"], "connection-lost")
def recovered_with_no_unmap_and_a_new_key(t, a, b):
    t.send(a, b)
    t.reply(a)
    for region in a, b:
        t.localinv(region)
        t.complete(region, "wc_li", 5)
        t.recycle(region)
    t.tear_down()
    t.wait(60)
    t.map(a, turns=0x40)
    t.reply(a)
    t.local(a)


@legal(["B", "C", "D"])
def vanishes_at_disconnect(t, a, b):
    t.map(a)
    t.connection("disconnect")
    t.dereg(a.id)
    t.wait(60)
    fresh = t.region(mr_id=a.id if t.by_pointer else None)
    t.send(fresh)
    t.reply(fresh)
    t.local(fresh)


@legal(["E"], live=1)
def write_pad(t, a, b):
    pad = t.region(client=0xFFFFFFFF)
    pad.length, t.uses, t.bytes = 4, t.uses + 1, t.bytes + 4
    t.step("mr_map", pad)
    t.post(pad)
    t.wait(60)
    t.call_event("chunk_wp", pad, f" {WINDOW} (last)", client_id=3, task_id=9)


@legal(["C", "D", "E"])
def births_and_deaths_of_other_regions(t, a, b):
    t.alloc(900)
    t.send(a)
    t.dereg(901)
    t.dereg(a.id)  # a user's region, on another device
    t.reply(a)
    t.remote(a)


@legal(MAPPED_ERAS, live=2)
def stops_mid_life(t, a, b):
    t.send(a, b)


@legal(["C", "D", "E"])
def two_devices_share_an_id(t, a, b):
    twin = t.region(mr_id=a.id, client=4)
    for first, second in (a, twin), (twin, a):
        t.send(first)
        t.send(second)
        t.reply(first)
        t.local(first)
        t.reply(second)
        t.remote(second)
        t.send(first)
        t.send(second)
        for region in first, second:
            t.reply(region)
            t.localinv(region)
        for region in second, first:
            t.complete(region)
            t.unmap(region)


@pytest.mark.parametrize("path, era, expected, live", LEGAL)
def test_a_legal_path(path, era, expected, live):
    t, a, b, _ = started(era)
    path(t, a, b)
    results = [check(t, *expected)]
    results += [report(t.text(header=False))]
    results += [report(t.text(form)) for form in ("raw", "ptrval") if t.by_pointer]
    for result in results:
        regions = result["regions"]
        assert rules(result, "error", "warning") == list(expected)
        assert not result["input"]["lost"], result["findings"]
        totals = (0, 0, 0) if era == "4.16" else (t.uses, t.bytes, live)
        assert (regions["uses"], regions["bytes"], regions["live_at_end"]) == totals


@pytest.mark.parametrize("era", ["4.16", "A"])
@pytest.mark.parametrize("pointers", ["hashed", "ptrval"])
def test_fmr_has_no_completions_and_changes_the_whole_key(era, pointers):
    t = Trace(era)
    regions = t.region(), t.region()
    for _ in range(4):
        t.send(*regions)
        t.reply(regions[0])
        for step in t.localinv, t.unmap:
            for region in regions:
                step(region)
        for region in regions:
            region.handle += 0x100000
    result = report(t.text(pointers))
    assert not rules(result, "error", "warning")
    assert result["regions"]["ended"]["local"] == 8


@pytest.mark.parametrize("era", ERAS)
def test_a_trace_may_start_and_stop_anywhere(era):
    t, a, b, _ = started(era)
    t.send(a, b)
    t.reply(a)
    t.remote(a)
    t.local(b)
    lines = list(t.lines())
    for cut in range(1, len(lines)):
        for part in lines[:cut], lines[cut:]:
            assert not rules(report("".join(part)), "error", "warning"), part


@pytest.mark.parametrize("lead", [-1, 0, 1, 2, 77])
@pytest.mark.parametrize("steps", range(4))
def test_two_devices_share_an_id_and_a_keys_index(lead, steps):
    t, a, _, _ = started()
    t.send(a)
    twin = t.region(a.id, a.handle & ~0xFF | (a.handle + lead - 1) & 0xFF, client=4)
    rest = [t.reply, t.localinv, t.complete, t.unmap]
    for step in rest[:steps]:
        step(a)
    t.send(twin)
    for step, region in [(s, a) for s in rest[steps:]] + [(s, twin) for s in rest]:
        step(region)
    check(t)


@pytest.mark.parametrize("era", ["A", "4.20", "B", "C", "E"])
def test_unmap_with_no_invalidation(era):
    t, a, _, _ = started(era)
    t.send(a)
    t.reply(a)
    t.unmap(a)
    check_fault(t, "unmap-while-registered", a.handle, "error" if era == "E" else "warning")


def test_era_d_says_that_it_cannot_show_remote_invalidation():
    notes = [f["message"] for f in check(started("D")[0])["findings"]]
    assert any("no remote invalidation" in note for note in notes)


@pytest.mark.parametrize("era", ["C", "D", "E"])
def test_unmap_before_the_completion(era):
    t, a, _, _ = started(era)
    t.send(a)
    t.reply(a)
    t.localinv(a)
    t.unmap(a)
    t.complete(a)
    check_fault(t, "unmap-while-registered", a.handle, "error" if era == "E" else "warning")


@pytest.mark.parametrize("era", MAPPED_ERAS)
@pytest.mark.parametrize("invalidated", [True, False])
def test_reuse_without_release(era, invalidated):
    t, a, _, _ = started(era)
    t.send(a)
    key = a.handle
    if invalidated:
        t.reply(a)
        t.localinv(a)
        t.complete(a)
    t.send(a)
    t.reply(a)
    t.local(a)
    check_fault(t, "reuse-without-release", key)


@pytest.mark.parametrize("era", EXACT_ERAS)
@pytest.mark.parametrize("step", ["localinv", "unmap"])
@pytest.mark.parametrize("whole_window", [False, True])
def test_the_key_of_the_use_before(era, step, whole_window):
    t, a, _, _ = started(era)
    stale = a.window() if whole_window else {"handle": a.handle}
    t.send(a)
    t.reply(a)
    t.localinv(a, **stale if step == "localinv" else {})
    t.complete(a)
    t.unmap(a, **stale if step == "unmap" else {})
    check_fault(t, "stale-key", a.handle)


@pytest.mark.parametrize("era", EXACT_ERAS)
def test_a_key_that_is_not_rotated(era):
    t, a, _, _ = started(era)
    t.send(a, turns=0)
    check_fault(t, "stale-key", a.handle)


@pytest.mark.parametrize("era", ["B", "C", "E"])
def test_double_invalidation(era):
    t, a, _, _ = started(era)
    t.send(a)
    t.reply(a)
    t.reminv(a)
    t.local(a)
    check_fault(t, "stale-key", a.handle)


@pytest.mark.parametrize("era", ERAS)
def test_a_failed_invalidation(era):
    t, a, _, _ = started(era)
    t.send(a)
    t.reply(a)
    t.localinv(a)
    t.complete(a, "wc_li", 6)
    t.unmap(a)
    assert "MW_BIND_ERR" in check_fault(t, "completion-error", a.handle)["message"]


def server_write(t, region, status):
    name = "cq.id={cq_id} cid={completion_id}"
    segment = f"{name} segno={{segno}} {WINDOW}"
    t.emit("svcrdma_decode_wseg", segment, 7, cq_id=8, completion_id=1, segno=0, **region.window())
    t.emit("svcrdma_post_write_chunk", name + " sqecount=1", 7, cq_id=7, completion_id=2)
    values = {"cq_id": 7, "completion_id": 2, "status": status, "vendor_err": 0x88}
    t.emit("svcrdma_wc_write_err", f"{name} status={t.result(status)}", 8, **values)


def test_a_failure_on_the_server_names_the_clients_region():
    t, a, _, _ = started()
    t.send(a)
    t.call_event("mrs_zap", a)
    t.local(a, last="wc_li_wake")
    server_write(t, a, 5)
    check(t)
    server_write(t, a, 10)
    finding = check_fault(t, "completion-error", a.handle)
    assert "REM_ACCESS_ERR" in finding["message"] and "had withdrawn" in finding["message"]
    assert any("xprtrdma_mr_map" in line for line in finding["evidence"])


def test_the_server_and_the_client_in_two_files(tmp_path):
    client, a, _, _ = started()
    client.send(a)
    server = Trace()
    server.time = client.time
    server_write(server, a, 10)
    (tmp_path / "client.dat").write_bytes(client.dat())
    (tmp_path / "server.txt").write_text(server.text())
    both = only(report(tmp_path / "client.dat", tmp_path / "server.txt"), "completion-error")
    assert both["object"]["key"] == hex(a.handle) and "mr" in both["object"]
    assert "not in the trace" in only(report(server.text()), "completion-error")["message"]


@pytest.mark.parametrize("era", EXACT_ERAS)
@pytest.mark.parametrize("name", ["frwr_sgerr", "frwr_maperr"])
@pytest.mark.parametrize("used_before", [True, False])
def test_a_mapping_fails(era, name, used_before):
    t, a, _, _ = started(era)
    a = a if used_before else t.region()
    t.client(name, t.name_layout() + " DMA addr=0x0 (TO_DEVICE) nents=1 of 2", **t.about(a))
    if name == "frwr_maperr":
        t.unmap(a, SENDER)
    t.send(a)
    t.reply(a)
    t.local(a)
    assert not check(t, "registration-failed")["input"]["lost"]


@pytest.mark.parametrize("core", [True, False])
def test_a_failed_allocation_is_one_finding(core):
    t = started()[0]
    refill = PEER + " created {count} MRs"
    t.client("createmrs", refill, addr="192.0.2.7", port="20049", count=6)
    check(t)
    if core:
        t.alloc(0, rc=-12)
    t.client("createmrs", refill, addr="192.0.2.7", port="20049", count=0)
    finding = only(check(t, "registration-failed"), "registration-failed")
    assert ("ENOMEM" in finding["message"]) == core


def refuse_post(t, region, rc):
    t.call_event("post_send_err", region, " cq.id=5 rc={rc}", rc=rc)


def test_refused_operations():
    t, a, b, _ = started()
    t.send(a)
    refuse_post(t, a, -12)
    t.unmap(a)
    t.step("frwr_dereg", b, tail=": rc={rc}", rc=-16)
    t.call_event("post_linv_err", b, " status={status:d}", status=-22)
    post, destroy = check(t, "operation-failed", "operation-failed")["findings"]
    assert "ENOMEM" in post["message"] and "EBUSY" in destroy["message"]


@pytest.mark.parametrize("sign", ["flush", "disconnect", "old flush"])
def test_a_post_on_a_connection_that_is_down_is_an_after_effect(sign):
    t, a, _, _ = started()
    t.send(a)
    if sign == "disconnect":
        t.connection("disconnect", status=-103)
    else:
        t.transport_completion("wc_receive", 5)
    t.wait(60 * (sign == "old flush"))
    refuse_post(t, a, -107)
    assert rules(report(t.text()), "error") == ["operation-failed"] * (sign == "old flush")


@pytest.mark.parametrize("era", MAPPED_ERAS)
@pytest.mark.parametrize("ends", [True, False])
def test_long_exposure(era, ends):
    t, a, _, _ = started(era)
    t.send(a)
    t.wait(6)
    t.transport_completion("wc_send")
    if ends:
        t.reply(a)
        t.local(a)
    finding = check_fault(t, "long-exposure", a.handle, "warning")
    assert ("still is" in finding["message"]) != ends
    check(t, options=["--long-exposure", "7s"])


@pytest.mark.parametrize("era", MAPPED_ERAS)
def test_a_lost_connection_names_the_peer_and_the_first_failure(era):
    t = started(era)[0]
    for name, status in ("wc_receive", 5), ("wc_send", 12), ("wc_send", 5):
        t.transport_completion(name, status)
    t.tear_down()
    finding = only(check(t, "completion-error", "connection-lost"), "connection-lost")
    assert finding["object"]["peer"] == "[192.0.2.7]:20049"
    assert "a send, with RETRY_EXC_ERR" in finding["message"]


@pytest.mark.parametrize("era", MAPPED_ERAS)
def test_an_unmount_is_no_lost_connection(era):
    t = started(era)[0]
    t.tear_down()
    t.transport_completion("wc_receive", 5)
    check(t)


@pytest.mark.parametrize("has_gap", [False, True])
@pytest.mark.parametrize("has_disconnect", [False, True])
def test_a_call_that_may_have_ended_in_a_gap_is_not_in_flight(has_gap, has_disconnect):
    t, a, _, _ = started()
    t.send(a)
    t.entries += [Lost(0, 9)] * has_gap
    t.transport_completion("wc_send")
    if has_disconnect:
        t.tear_down(a)
    else:
        t.transport_completion("wc_receive", 5)
    assert rules(report(t.text()), "error", "warning") == ["connection-lost"] * (not has_gap)


def test_refused_connections_fold():
    t = Trace()
    for _ in range(3):
        t.connection("connect", rc=-111)
        t.connection("disconnect", status=-111)
    assert "ECONNREFUSED" in only(check(t, "connection-lost"), "connection-lost")["message"]


def test_a_fault_inside_a_gap_is_withdrawn():
    t, a, _, _ = started()
    t.send(a)
    t.reply(a)
    t.cpu = 1
    t.unmap(a)
    t.cpu = 0
    t.entries.append(Lost(0, 1))
    t.send(a)
    assert rules(check(t)) == ["events-lost"]


def test_a_key_that_jumps_is_taken_for_loss():
    t, a, _, _ = started()
    t.send(a)
    t.send(a, turns=3)
    assert rules(check(t)) == ["events-lost"]


def test_absence_proves_nothing_of_an_event_that_is_never_seen():
    t = Trace()
    a = t.region()
    t.send(a)
    t.unmap(a)
    assert "could not be checked" in only(check(t), "not-visible")["message"]


def test_an_excerpt_needs_no_final_newline():
    result = report(started("4.16")[0].text(header=False).rstrip())
    assert result["regions"]["ended"]["local"] == 2 and not result["input"]["lost"]
