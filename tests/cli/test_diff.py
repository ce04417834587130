"""Each kind of difference on built jobs, beside the nearest change that is none."""

import pytest
from diffs import CREATE, OTHER, REGISTER, Process, between, brief, build, compare, functions, work

MIB = 1 << 20
LIBRARY = {"frames": {"library": "/lib/libucx.so.0"}}
STRIPPED = {"has_symbols": False}


def the_difference(result):
    assert len(result["differences"]) == 1, brief(result)
    return result["differences"][0]


def loses_events(it):
    it.lines.append("CPU:0 [LOST 7 EVENTS]\n")
    it.uses("object", kind="PD")


def leaks(stack):
    return lambda it: [it.register(0x900 + 2 * n, stack=it.id(stack)) for n in range(100)]


# Roles


@pytest.mark.parametrize(
    "good, bad",
    [
        ({}, {}),
        ({"has_ranks": False}, {"has_ranks": False}),
        ({"has_ranks": False}, {}),
        ({}, {"frames": {"line": 11}}),
        ({}, {"frames": STRIPPED}),
        ({"frames": STRIPPED}, {"frames": STRIPPED | {"line": 11}}),
        (LIBRARY, {"frames": {"library": "/opt/libucx.so.1", "line": 70}}),
    ],
    ids=["same", "no ranks", "ranks in one", "rebuilt", "stripped", "both stripped", "library"],
)
def test_only_a_real_change_shows_through_other_ids_hosts_and_builds(tmp_path, good, bad):
    assert not brief(between(tmp_path, good, **bad))
    changed = build(tmp_path / "changed", 3, **bad, qp={"timeout": 18}, regions=100)
    assert brief(compare(tmp_path / "good", changed)) == [
        ("timeout", 14, 18),
        ("registrations", 40, 400),
    ]


@pytest.mark.parametrize("frames", [{}, STRIPPED], ids=["symbols", "none"])
def test_two_calls_in_one_function_are_told_apart_when_their_lines_move(tmp_path, frames):
    def two_calls(line, first, second):
        def more(it):
            it.call(7, "pool", "main", line=line, **frames).registers(first, 7)
            it.call(8, "pool", "main", line=line, **frames).registers(second, 8)

        return {"more": more, "size": 3, "only": [0]}

    assert not brief(between(tmp_path, two_calls(50, 2, 200), **two_calls(51, 2, 200)))
    changed = build(tmp_path / "changed", 3, **two_calls(51, 20, 200))
    assert brief(compare(tmp_path / "good", changed)) == [("registrations", 2, 20)]


def test_a_function_that_was_renamed_does_the_same_work(tmp_path):
    def calls(name):
        return {"more": lambda it: it.call(7, name, "main").registers(50, 7)}

    assert not brief(between(tmp_path, calls("old"), **calls("new")))


def test_another_number_of_ranks_is_one_difference_and_hides_no_other(tmp_path):
    assert brief(between(tmp_path, size=20)) == [("ranks", 4, 20)]
    changed = build(tmp_path / "changed", 3, size=20, qp={"timeout": 18})
    assert compare(tmp_path / "good", changed)["differences"][1]["ranks"] == "0-19"


def test_one_rank_against_its_job_or_another_rank(tmp_path):
    job = build(tmp_path / "job", 1, only=[0], qp={"timeout": 20}, more=lambda it: it.refused())
    first, second, *_ = sorted(build(tmp_path / "other", 2).iterdir())
    for pair in (job, first), (first, job), (first, second):
        assert not brief(compare(*pair))


def test_one_file_against_a_job_says_which_ranks_were_left_out(tmp_path):
    assert not between(tmp_path)["not_compared"]
    job, one = tmp_path / "good", tmp_path / "bad" / "2-8.txt"
    for pair in (job, one), (one, job):
        (words,) = compare(*pair)["not_compared"]
        assert words.startswith(f"{one} has no recording of ranks 1-3,")


def test_a_rank_with_no_recording(tmp_path):
    between(tmp_path)
    (tmp_path / "bad" / "2-4.txt").unlink()
    found = the_difference(compare(tmp_path / "good", tmp_path / "bad"))
    assert (found["attribute"], found["ranks"]) == ("missing_ranks", "2")


# Findings and endings


def test_the_likeliest_cause_comes_first(tmp_path):
    def more(it):
        it.refused().fail(dev=it.dev, qpn=it.id(0x101), status="GENERAL_ERR")

    settings = {"qp": {"timeout": 3}, "device": {"fw_ver": "21", "memlock": 0}, "regions": 100}
    traffic = {"requests": 10_000, "buckets": {12: 1}}
    result = between(tmp_path, more=more, status=1, traffic=traffic, **settings)
    kinds = "finding verdict ending device host qp refusal registration traffic latency"
    assert list(dict.fromkeys(d["kind"] for d in result["differences"])) == kinds.split()
    first = result["differences"][0]
    assert (first["rule"], first["level"], first["good"]) == ("completion-error", "error", 0)
    assert (result["good"]["result"], result["bad"]["result"]) == ("clean", "faults")


def test_a_finding_is_known_by_its_place(tmp_path):
    assert not brief(between(tmp_path, {"more": leaks(REGISTER)}, more=leaks(REGISTER)))
    moved = compare(tmp_path / "good", build(tmp_path / "moved", 3, more=leaks(OTHER)))
    assert [(functions(d)[0], d["good"], d["bad"]) for d in moved["differences"][:2]] == [
        ("other", 0, 400),
        ("stage", 400, 0),
    ]


def test_an_ignored_rule_is_no_difference(tmp_path):
    found = the_difference(between(tmp_path, {"regions": 110}, more=leaks(REGISTER)))
    assert (found["rule"], found["ranks"]) == ("region-leak", "0-3")
    assert not brief(compare(tmp_path / "good", tmp_path / "bad", "--ignore", "region-leak"))


def test_a_rank_that_ends_otherwise(tmp_path):
    result = between(tmp_path, status=3, only=[2])
    assert ("ending", "exited with status 0", "exited with status 3") in brief(result)
    assert [d["ranks"] for d in result["differences"] if d["kind"] == "ending"] == ["2"]
    assert not brief(compare(tmp_path / "bad", build(tmp_path / "same", 3, status=3, only=[2])))


def test_lost_events_change_no_verdict_and_hide_what_is_less(tmp_path):
    result = between(tmp_path, more=loses_events, regions=1, traffic={"requests": 1})
    assert result["bad"]["result"] == "inconclusive" and not brief(result)
    assert "incomplete" in result["not_compared"][0]
    more = build(tmp_path / "more", 3, more=loses_events, regions=100)
    assert brief(compare(tmp_path / "good", more)) == [("registrations", 40, 400)]


@pytest.mark.parametrize("seconds, is_told", [(10, True), (100, False)])
def test_programs_that_still_run_are_compared_by_their_rates(tmp_path, seconds, is_told):
    good = Process(0, 1, 1).wait(10).registers(10).save(tmp_path)
    bad = Process(0, 2, 1).wait(seconds).registers(100).save(tmp_path)
    result = compare(good, bad)
    assert brief(result) == [("registrations", 10, 100)] * is_told
    excuse = f"{bad} has far more registrations, but it was also recorded for longer."
    assert result["not_compared"] == [excuse] * (not is_told)


def test_a_program_that_has_not_ended(tmp_path):
    good, bad = Process(0, 1, 1).registers(100), Process(0, 2, 1).registers(10)
    result = compare(good.exited(good.pid).save(tmp_path), bad.save(tmp_path))
    assert brief(result) == [("result", "clean", "inconclusive")]


# Devices


@pytest.mark.parametrize(
    "setting, expected",
    [
        ({"device": {"fw_ver": "20.2"}}, ("firmware", "20.1", "20.2")),
        ({"device": {"vendor_id": 1}}, ("model", "vendor 0x2c9 part 0", "vendor 0x1 part 0")),
        ({"device": {"max_qp_wr": 512}}, ("max_qp_wr", 16384, 512)),
        ({"device": {"atomic_cap": 0}}, ("atomic_cap", 1, 0)),
        ({"device": {"memlock": 8 * MIB}}, ("memlock", -1, 8 * MIB)),
        ({"port": {"state": "INIT"}}, ("port_state", "ACTIVE", "INIT")),
        ({"port": {"rate": 25_000}}, ("rate_mbps", 100_000, 25_000)),
        ({"port": {"active_mtu": 4096}}, ("active_mtu", 1024, 4096)),
        ({"port": {"ethernet": 0}}, ("link_layer", "Ethernet", "InfiniBand")),
    ],
)
def test_a_device_of_some_ranks(tmp_path, setting, expected):
    result = between(tmp_path, only=[1, 2], **setting)
    assert brief(result) == [expected] and the_difference(result)["ranks"] == "1-2"


def test_ranks_that_have_swapped_hosts(tmp_path):
    odd = {"device": {"fw_ver": "19"}, "qp": {"gid_index": 1}}
    assert not brief(between(tmp_path, odd | {"only": [0]}, only=[3], **odd))


def test_a_device_or_port_that_no_qp_uses(tmp_path):
    def more(it):
        it.uses("port", port=2, state="DOWN").uses("device", dev="spare", fw_ver="1")

    assert not brief(between(tmp_path, more=more))


@pytest.mark.parametrize("state, expected", [("ACTIVE", []), ("DOWN", ["port_state"])])
def test_a_program_that_got_no_port_is_compared_in_all(tmp_path, state, expected):
    good, bad = Process(0, 1, 1), Process(0, 2, 1, port={"state": state})
    for it in good.link(1), bad:
        it.uses("port", port=2, state="DOWN").exited(it.pid)
    assert [d[0] for d in brief(compare(good.save(tmp_path), bad.save(tmp_path)))] == expected


def test_what_one_run_did_not_record_is_unknown(tmp_path):
    unknown = {"device": {"fw_ver": "-", "vendor_id": 0}, "port": {"rate": 0}}
    sizes = dict.fromkeys(("send_wr", "recv_wr", "send_sge", "recv_sge"), 0)
    assert not brief(between(tmp_path, qp={"mtu": 0, "sizes": sizes}, **unknown))
    assert not brief(compare(tmp_path / "bad", tmp_path / "good"))


# Queue pairs


@pytest.mark.parametrize(
    "qp, expected, place",
    [
        ({"timeout": 18}, [("timeout", 14, 18)], "start"),
        ({"retry_cnt": 0}, [("retry_cnt", 7, 0)], "start"),
        ({"rnr_retry": 3}, [("rnr_retry", 7, 3)], "start"),
        ({"min_rnr_timer": 0}, [("min_rnr_timer", 12, 0)], "connect"),
        ({"mtu": 1024}, [("mtu", 4096, 1024)], "connect"),
        ({"access": 3}, [("access", 7, 3)], "create"),
        ({"dest_rd_atomic": 16}, [("max_dest_rd_atomic", 1, 16)], "connect"),
        ({"rd_atomic": 0}, [("max_rd_atomic", 1, 0)], "start"),
        ({"gid_index": 1}, [("gid_index", 0, 1), ("gid_type", "RoCE v1", "RoCE v2")], "connect"),
        ({"type": "UC"}, [("transports", "RC", "UC"), ("type", "RC", "UC")], "create"),
        ({"srq": 5}, [("receive_queue", "its own", "shared")], "create"),
        ({"sizes": {"send_wr": 8}}, [("max_send_wr", 64, 8)], "create"),
        ({"sizes": {"inline_data": 60}}, [("max_inline_data", 0, 60)], "create"),
    ],
)
def test_an_attribute_of_all_qps_is_one_line(tmp_path, qp, expected, place):
    result = between(tmp_path, qp=qp)
    first = result["differences"][-1]
    assert brief(result) == expected
    assert (first["count"], first["ranks"], functions(first)) == (8, "0-3", [place, "main"])


def test_one_qp_is_known_by_its_rank_and_peer(tmp_path):
    patient = {"onward": {"timeout": 20}}
    found = the_difference(between(tmp_path, patient | {"only": [0]}, only=[0, 2], **patient))
    assert (found["count"], found["ranks"], found["peer_ranks"]) == (1, "2", "3")


def test_one_qp_among_those_of_a_program_with_no_ranks(tmp_path):
    def some(*patient):
        def more(it):
            it.link(2, timeout=20 if it.number in patient else 14)

        return {"has_ranks": False, "more": more}

    assert not brief(between(tmp_path, some(0), **some(3)))
    found = the_difference(compare(tmp_path / "good", build(tmp_path / "two", 3, **some(1, 2))))
    assert (found["good"], found["bad"], found["count"]) == (14, 20, 1)


@pytest.mark.parametrize("maker, count", [("make_rc", 2), ("make_other", 1)])
def test_a_library_makes_a_qp_under_whichever_call(tmp_path, maker, count):
    good, bad = Process(0, 1, 1), Process(0, 2, 1)
    for it, timeout in (good, 14), (bad, 18):
        it.call(7, "make_rc", "open", "wire", "send", library="libx.so").link(1, 7, timeout=timeout)
    bad.call(8, maker, "open", "wire", "progress", library="libx.so").link(2, 8, timeout=18)
    assert the_difference(compare(good.save(tmp_path), bad.save(tmp_path)))["count"] == count


def test_a_qp_that_never_got_its_attributes(tmp_path):
    def more(it):
        it.uses("qp", qpn=9, state="INIT", timeout=0, access=0, mtu=0, stack=it.id(CREATE))

    assert not brief(between(tmp_path, more=more))


@pytest.mark.parametrize("count, expected", [(3, []), (30, [("qps", 8, 128)])])
def test_the_number_of_qps(tmp_path, count, expected):
    result = between(tmp_path, more=lambda it: [it.link(4 * n + 4) for n in range(count)])
    assert brief(result) == expected


@pytest.mark.parametrize("kind", ["CQ", "SRQ"])
def test_the_size_of_a_queue(tmp_path, kind):
    def makes(*sizes):
        def more(it):
            for size in sizes:
                it.uses("object", kind=kind, size=size, stack=it.id(OTHER))

        return {"more": more}

    assert not brief(between(tmp_path, makes(16, 255), **makes(255, 16, 16)))
    smaller = compare(tmp_path / "good", build(tmp_path / "smaller", 3, **makes(16, 63)))
    assert brief(smaller) == [(f"{kind.lower()}_size", 255, 63)]


# Refused calls


def test_a_refusal_that_only_one_run_has(tmp_path):
    found = the_difference(between(tmp_path, more=lambda it: it.refused(), only=[1]))
    assert (found["subject"], found["good"], found["bad"]) == ("ibv_create_cq with EINVAL", 0, 1)
    assert (found["ranks"], functions(found)[0]) == ("1", "other")
    assert brief(compare(tmp_path / "bad", tmp_path / "good")) == [("refusals", 1, 0)]


def test_a_probe_that_both_runs_make(tmp_path):
    good = {"more": lambda it: it.refused()}
    assert not brief(between(tmp_path, good, more=lambda it: it.refused().refused()))


@pytest.mark.parametrize("call, error", [("ibv_post_send", 12), ("rdma_connect", 111)])
def test_a_refusal_that_comes_of_timing(tmp_path, call, error):
    assert not brief(
        between(tmp_path, more=lambda it: it.refused(call, error=error).does("retried"))
    )


# Registrations, traffic and latency


@pytest.mark.parametrize(
    "good, bad, is_told",
    [(10, 100, True), (100, 10, True), (1, 10, True), (0, 8, True), (10, 39, False), (1, 8, False)],
)
def test_registrations(tmp_path, good, bad, is_told):
    result = between(tmp_path, {"regions": good}, regions=bad)
    assert brief(result) == [("registrations", 4 * good, 4 * bad)] * is_told
    assert all(functions(d) == ["stage", "main"] for d in result["differences"])


@pytest.mark.parametrize(
    "bad, expected",
    [
        ([100] + [10] * 9, [("registrations", 100, 190)]),
        ([30] + [10] * 9, []),
        ([91] + [1] * 9, []),
    ],
    ids=["tenfold", "threefold", "moved"],
)
def test_the_registrations_of_one_process_among_many_with_no_ranks(tmp_path, bad, expected):
    for seed, counts in enumerate(([10] * 10, bad), 1):
        (tmp_path / str(seed)).mkdir()
        for number, count in enumerate(counts):
            work(number, seed, 10, regions=count, has_ranks=False).save(tmp_path / str(seed))
    assert brief(compare(tmp_path / "1", tmp_path / "2")) == expected


@pytest.mark.parametrize("length, is_told", [(3 * MIB, False), (10 * MIB, True)])
def test_larger_regions(tmp_path, length, is_told):
    def one(size):
        return {"more": lambda it: it.registers(1, OTHER, length=size), "only": [0]}

    result = between(tmp_path, one(MIB), **one(length))
    assert brief(result) == [("registered_bytes", MIB, length)] * is_told


def test_a_librarys_paths_from_one_call_of_the_program_are_one_line(tmp_path):
    def registers(count):
        def more(it):
            for stack, path in (7, "send"), (8, "receive"):
                for depth, name in enumerate(("reg", path, "main")):
                    module = "/bin/app" if name == "main" else "/lib/libucx.so.0"
                    place = {"depth": depth, "function": name, "module": module}
                    it.add("rdmatrace_frame", stack=it.id(stack), **place)
                it.registers(count, stack)

        return {"more": more, "only": [0]}

    found = the_difference(between(tmp_path, registers(2), **registers(40)))
    assert (found["good"], found["bad"], found["places"]) == (4, 80, 2)


def test_a_library_grows_its_pool_under_whichever_call(tmp_path):
    def grows(first, second):
        return LIBRARY | {"regions": first, "more": lambda it: it.registers(second, OTHER)}

    assert not brief(between(tmp_path, grows(40, 1), **grows(1, 40)))


@pytest.mark.parametrize(
    "traffic, expected",
    [
        ({"requests": 10_000}, [("requests", 1000, 10_000)]),
        ({"requests": 0}, [("requests", 1000, 0)]),
        ({"size": 65536}, [("bytes", 4_096_000, 65_536_000)]),
        ({"requests": 3000}, []),
        ({"size": 2048}, []),
        ({"buckets": {10: 1}}, ["latency_us"]),
        ({"buckets": {4: 1}}, []),
        ({"buckets": {0: 1}}, []),
        ({"buckets": {3: 0.3, 12: 0.7}}, []),
        ({"seconds": 60}, [("message_interval_us", 1000, 60_000)]),
        ({"seconds": 9}, []),
    ],
    ids=str,
)
def test_traffic_to_one_peer(tmp_path, traffic, expected):
    result = between(tmp_path, traffic=traffic, only=[1])
    assert [d[0] if d[0] == "latency_us" else d for d in brief(result)] == expected
    assert all((d["ranks"], d["peer_ranks"]) == ("1", "2") for d in result["differences"])


def test_work_that_went_to_other_ranks(tmp_path):
    def shares(*requests):
        return {"traffic": lambda rank: {"requests": requests[rank]}}

    assert not brief(between(tmp_path, shares(900, 900, 900, 900), **shares(10, 1200, 1190, 1200)))


@pytest.mark.parametrize("count, is_told", [(1000, False), (20_000, True)])
def test_a_moderate_slowdown_must_cost_a_second(tmp_path, count, is_told):
    many = {"requests": count}
    result = between(tmp_path, {"traffic": many}, traffic=many | {"buckets": {7: 1}})
    assert [d[0] for d in brief(result)] == ["latency_us"] * is_told


def test_a_few_slow_requests_prove_nothing(tmp_path):
    few = {"requests": 10}
    assert not brief(between(tmp_path, {"traffic": few}, traffic=few | {"buckets": {15: 1}}))


@pytest.mark.parametrize("duration, is_told", [(30_000, False), (20_000_000, True)])
def test_the_time_to_register(tmp_path, duration, is_told):
    result = between(tmp_path, regions=0, more=lambda it: it.registers(10, duration=duration))
    assert [d[0] for d in brief(result)] == ["registration_us"] * is_told
