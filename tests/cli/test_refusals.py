"""Refused calls: their causes, and when they are only probes. No program made these traces.

The lab has each cause that Soft-RoCE can give. These are the others, and what must stay a note.
"""

import pytest
from tool import json_lines, only, report, rules
from verbstrace import VerbsTrace, found, silent

RTR = 0x129181
QP_SIZES = dict(qp_type="RC", max_send_wr=8, max_recv_wr=8, max_send_sge=1, max_recv_sge=1)


def listed(**values):
    return ",".join(f"{name}={value}" for name, value in values.items()) or "-"


def started(*modules, **port):
    trace = VerbsTrace().stack(*modules or ["demo"]).stack("demo", stack=2)
    trace.add("device", dev="mlx5_0").add("port", dev="mlx5_0", gids=1, **port)
    return trace.add("gid", dev="mlx5_0")


def refuse(trace, call="ibv_create_cq", known=None, error=22, **arguments):
    fields = {name: arguments.pop(name) for name in ("qpn", "echo", "aim") if name in arguments}
    lists = {"arguments": listed(**arguments), "known": listed(**known or {})}
    return trace.add("refused", dev="mlx5_0", call=call, error=error, stack=1, **lists, **fields)


def modify(trace, state, qp_type="RC", error=22, **arguments):
    known = dict(state=state, qp_type=qp_type, port=1)
    return refuse(trace, "ibv_modify_qp", known, error, qpn=0x11, **arguments)


def post(trace, error=12, opcode="SEND", num_sge=1, length=8, **known):
    queue = dict(batch=1, max_wr=16, max_sge=2, outstanding=0, signalled=0, state="RTS")
    known = queue | dict(qp_type="RC", max_inline_data=0) | known
    request = dict(opcode=opcode, num_sge=num_sge, length=length)
    return refuse(trace, "ibv_post_send", known, error, qpn=0x11, aim=2, **request)


def levels(trace):
    return [f["level"] for f in report(str(trace))["findings"] if f["rule"] == "operation-failed"]


def goes_on(trace):
    return trace.add("object", kind="PD", id=0xA, stack=2)


def test_the_argument_and_the_limit_are_named():
    trace = refuse(started(), "ibv_create_qp", **QP_SIZES | {"max_send_wr": 65536}).exited(7, 1)
    finding = found(trace, "operation-failed", "max_send_wr is 65536, and this device allows 16384")
    assert finding["object"]["call"] == "ibv_create_qp"
    assert finding["called_in"][0]["function"] == "f0"


def test_a_value_at_its_limit_is_not_blamed():
    trace = refuse(started(), "ibv_create_qp", **QP_SIZES | {"max_send_wr": 16384})
    found(trace, "operation-failed", "No check of rdmatrace's explains", "max_send_wr 16384")


def test_the_receive_sizes_of_a_qp_with_an_srq_are_not_blamed():
    trace = refuse(started(), "ibv_create_qp", **QP_SIZES | {"max_recv_wr": 65536}, srq="0x5")
    found(trace, "operation-failed", "No check of")


@pytest.mark.parametrize("size, words", [(4096, "is 4096, which is more"), (900, "No check of")])
def test_inline_data_has_no_stated_limit(size, words):
    trace = refuse(started(), "ibv_create_qp", **QP_SIZES, max_inline_data=size)
    found(trace, "operation-failed", words)


@pytest.mark.parametrize(
    "state, arguments, words",
    [
        ("INIT", dict(attr_mask=RTR, qp_state="RTR", path_mtu=5), "4096 bytes, and port 1 has an"),
        ("INIT", dict(attr_mask=RTR, qp_state="RTR", max_dest_rd_atomic=17), "allows 16"),
        ("RESET", dict(attr_mask=0x39, qp_state="INIT", port_num=1, pkey_index=1), "1 entry"),
        ("RESET", dict(attr_mask=0x38), "Without IBV_QP_STATE"),
        ("RTR", dict(attr_mask=0x8), "lacks IBV_QP_STATE"),
        ("RESET", dict(attr_mask=1, qp_state="ERR"), "cannot move to ERR"),
        ("RTS", dict(attr_mask=0x201, qp_state="RTS"), "does not take IBV_QP_TIMEOUT"),
        ("SQD", dict(attr_mask=0x201, qp_state="SQD"), "No check of"),
        ("INIT", dict(attr_mask=RTR | 0x200000, qp_state="RTR", path_mtu=3), "No check of"),
    ],
)
def test_modify(state, arguments, words):
    found(modify(started(), state, **arguments), "operation-failed", words)


def test_the_mask_of_a_drivers_own_qp_is_not_judged():
    found(
        modify(started(), "INIT", "DRIVER", attr_mask=1, qp_state="RTR"), "operation-failed", "No"
    )


@pytest.mark.parametrize(
    "port, words",
    [(dict(ethernet=0), "No check of"), (dict(ethernet=0, grh_required=1), "needs a GRH")],
)
def test_infiniband_needs_a_grh_only_if_it_says_so(port, words):
    path = {"ah_attr.port_num": 1, "dlid": 4, "is_global": 0}
    found(refuse(started(**port), "ibv_create_ah", **path), "operation-failed", words)


def test_a_gid_table_that_was_not_listed_proves_no_entry_empty():
    trace = VerbsTrace().add("device", dev="mlx5_0").add("port", dev="mlx5_0", gids=-1)
    path = {"ah_attr.port_num": 1, "is_global": 1, "sgid_index": 3, "dgid": "::2"}
    found(refuse(trace, "ibv_create_ah", **path), "operation-failed", "No check of")


@pytest.mark.parametrize(
    "what, words",
    [
        (dict(state="RTR"), "takes sends only in RTS"),
        (dict(num_sge=3), "num_sge is 3, and the queue was made for 2"),
        (dict(outstanding=16), "Nothing in it was signalled"),
        (dict(opcode="RDMA_READ", qp_type="UC"), "a QP of type UC does not have"),
        (dict(outstanding=15), "No check of"),
    ],
)
def test_mlx5_gives_enomem_for_each_fault_of_a_post(what, words):
    found(post(started(), **what), "operation-failed", words)


def test_enomem_names_the_stacks_that_hold_the_most():
    trace = started().stack("demo", "demo", stack=3)
    for number in range(960):
        trace.add("object", dev="mlx5_0", id=0x1000 + number, stack=2 if number < 60 else 3)
    refuse(trace, error=12, cqe=1)
    found(trace, "operation-failed", "960 CQs, and this device allows 1000", "900, made in f0")


def test_no_device_is_a_cause_only_for_a_program_that_fails_of_it():
    def listing():
        return refuse(started(), "ibv_get_device_list", error=0)

    found(listing().exited(7, 1), "operation-failed", "found no RDMA device")
    silent(listing().exited(7))


@pytest.mark.parametrize(
    "story, expected",
    [
        (lambda trace: trace.exited(7), ["error"]),
        (lambda trace: trace.exited(7, 1), ["error"]),
        (lambda trace: trace.add("retried").exited(7, 1), ["note"]),
        (lambda trace: trace.add("retried", aim=9).exited(7, 1), ["error"]),
        (lambda trace: trace.add("retried", proc=8).exited(7, 1), ["error"]),
        (lambda trace: goes_on(trace).exited(7, 1), ["note"]),
    ],
    ids=["ignored", "fatal", "retried", "another call", "another process", "went on"],
)
def test_a_programs_own_refusal(story, expected):
    assert levels(story(refuse(started(), cqe=99999))) == expected


@pytest.mark.parametrize(
    "error, story, expected",
    [
        (22, lambda trace: trace.exited(7), ["note"]),
        (22, lambda trace: trace.exited(7, 1), ["error"]),
        (22, lambda trace: trace.killed(7, 15), ["note"]),
        (22, lambda trace: trace.wait(60).exited(7, 1), ["note"]),
        (22, lambda trace: goes_on(trace).exited(7, 1), ["note"]),
        (95, lambda trace: trace.exited(7), []),
        (95, lambda trace: trace.exited(7, 1), []),
    ],
    ids=["survived", "fatal", "stopped", "long after", "went on", "probe", "probe, then a failure"],
)
def test_a_librarys_refusal(error, story, expected):
    trace = refuse(started("libuct_ib.so.0", "demo"), error=error, cqe=99999)
    assert levels(story(trace)) == expected


def test_a_librarys_search_for_a_limit_is_never_the_cause():
    trace = started("libfabric.so.1", "demo").add("qp", state="RESET", stack=1)
    assert levels(refuse(trace, "ibv_create_qp", **QP_SIZES).exited(7, 1)) == ["note"]


def test_what_librdmacm_was_refused_is_its_callers():
    trace = refuse(started("librdmacm.so.1", "demo"), cqe=99999)
    trace.add("refused", call="rdma_create_qp", echo=1, aim=3, stack=2).exited(7)
    assert found(trace, "operation-failed", "cqe is 99999")["count"] == 1


def test_posts_after_a_refused_step_are_its_effects():
    trace = post(modify(started(), "INIT", attr_mask=1, qp_state="RTR"), state="INIT")
    assert found(trace, "operation-failed")["object"]["call"] == "ibv_modify_qp"


def test_a_full_queue_is_flow_control_unless_the_program_ends_of_it():
    silent(post(started(), outstanding=16, signalled=4).exited(7))
    found(post(started(), outstanding=16, signalled=4).exited(7, 1), "operation-failed")


def test_a_request_that_was_dropped_counts_if_the_program_then_fails():
    def dropped():
        return post(started(), num_sge=3).add("retried", aim=2)

    silent(dropped().exited(7))
    found(dropped().exited(7, 1), "operation-failed", "num_sge is 3")


def test_a_disconnect_on_the_way_out_is_never_the_cause():
    silent(refuse(started(), "rdma_disconnect").exited(7, 1))


def test_every_refusal_is_listed():
    trace = refuse(started("libuct_ib.so.0"), "ibv_query_ece", error=95)
    refuse(trace, cqe=0, aim=2).add("retried", aim=2).exited(7)
    rows = json_lines("list", "refusals", "-", stdin=str(trace))
    assert [(row["call"], row["cause"], row["outcome"]) for row in rows] == [
        ("ibv_query_ece", "unsupported", "survived"),
        ("ibv_create_cq", "cqe", "retried"),
    ]


def test_text_in_arguments_stays_text():
    result = report(str(refuse(started(), "ibv_create_wq", name="%s%n")))
    assert rules(result, "error") and "%s%n" in only(result, "operation-failed")["message"]
