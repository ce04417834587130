"""Log lines in the formats of the real programs. The hosts and numbers are invented."""

from tool import FIXTURES, report, rules

EXAMPLES = {path.stem: path.read_text() for path in sorted((FIXTURES / "logs").glob("*.log"))}
ZEROS = "00000000 00000000 00000000 00000000\n"
NVME_ROWS = "".join(f"000000{row}0:{' 00' * 16}\n" for row in range(3))
NVME_ROWS += "00000030: 00 00 00 00 08 00 78 06 25 00 03 d9 01 4e 6b d2\n"


def nccl(text, host=1, level="WARN", pid=70):
    place = "transport/net_ib.cc:1909 " if level == "WARN" else ""
    return f"node{host}:{pid}:{pid + 9} [0] {place}NCCL {level} {text}\n"


def hello(host, device="mlx5_0"):
    text = f"NET/IB : Using [0]{device}:1/RoCE [RO]; OOB eth0:192.0.2.{host}<0>"
    return nccl(text, host, "INFO")


def completion(host, peer, status=12, vendor=129):
    result = f"status={status} opcode=0 len=0 vendor err {vendor} (Send)"
    return nccl(f"NET/IB : Got completion from peer 192.0.2.{peer}<4000> with {result}", host)


def ucx(text, level=None, pid=70):
    if level:
        return f"[1770802927.473099] [node1:{pid:<5}:0]     ib_md.c:177  UCX  {level:5} {text}\n"
    return f"[node1:{pid:<5}:0:{pid}] ib_mlx5_log.c:177  {text}\n"


def dump(last, host="node1"):
    return f"mlx5: {host}: got completion with error:\n{ZEROS * 3}{last}\n"


def prefixed(text, prefix):
    """The prefix may have {n}, the number of the line."""
    return "".join(prefix.format(n=n) + line for n, line in enumerate(text.splitlines(True), 1))


def the(text, rule="completion-error"):
    """The one finding above a note."""
    result = report(text)
    assert rules(result, "error", "warning") == [rule], result["findings"]
    return result["findings"][0]


def assert_says(finding, *words, **parts):
    assert [word for word in words if word not in finding["message"]] == [], finding["message"]
    assert {key: finding["object"].get(key) for key in parts} == parts


PEER = "NET/IB : Got completion from peer 192.0.2.4<4000> with"
GIDS = "localGid ::ffff:192.0.2.101 remoteGid"
NAMED = "status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0)"
TIMED_OUT = "status 12, vendor code 0x81"
DIRECT = "Transport retry count exceeded on mlx5_1:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)"
RETRIES = "transport retry counter exceeded"
BOUND = "memory bind operation error (6)"

# Each is one failed completion: its text, words of the message, and parts of the object.
COMPLETIONS = {
    "nccl 2.9": (
        nccl("NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129"),
        [TIMED_OUT, "does not say which peer", "If the NIC is a ConnectX"],
        {"host": "node1", "pid": 70, "peer": None, "rank": None},
    ),
    "nccl 2.10": (
        nccl(f"{PEER} error 12, opcode 32611, len 32611, vendor err 129"),
        [TIMED_OUT, "A work request failed"],
        {"peer": "192.0.2.4", "len": None},
    ),
    "nccl 2.18": (
        nccl(f"{PEER} error 12, opcode 0, len 0, vendor err 129 (Recv) {GIDS} ::ffff:192.0.2.104"),
        [TIMED_OUT, "at GID ::ffff:192.0.2.104", "local GID is ::ffff:192.0.2.101"],
        {"peer": "192.0.2.4"},
    ),
    "nccl 2.22": (
        nccl(f"{PEER} status=12 opcode=0 len=0 vendor err 129 (Send) {GIDS}sfd00::4 hca mlx5_3"),
        [TIMED_OUT, "at GID fd00::4,", "On mlx5"],
        {"device": "mlx5_3"},
    ),
    "nccl 2.28": (
        nccl(f"{PEER} {NAMED} reqSize=0 vendor_err=129 req_type=Send hca mlx5_0"),
        [TIMED_OUT],
        {"peer": "192.0.2.4"},
    ),
    "nccl 2.29": (
        nccl("NET/IB: Got CQE with error (devIndex=0, req=0x1, comm=0x2 (send), qp_num=423)")
        + nccl(f"{PEER} {NAMED} vendor_err=129  hca mlx5_0"),
        [TIMED_OUT],
        {"qpn": "0x1a7", "peer": "192.0.2.4"},
    ),
    "nccl over IPv6": (
        nccl(PEER.replace("192.0.2.4", "fe80::9:df54%ib0") + " error 4, opcode 1, vendor err 81"),
        ["status 4, vendor code 0x51"],
        {"peer": "fe80::9:df54"},
    ),
    "nccl after libmlx5": (
        dump("00000000 00008813 08006214 0000f6d2", "node1.example.org")
        + completion(1, 4, 10, 136),
        ["An RDMA Write on QP 0x6214", "logged by NCCL", "On mlx5"],
        {"pid": 70, "peer": "192.0.2.4"},
    ),
    "nccl before libmlx5": (
        completion(1, 4, 10, 136) + dump("00000000 00008813 08006214 0000f6d2"),
        ["An RDMA Write on QP 0x6214"],
        {"pid": 70},
    ),
    "nccl and pytorch": (
        completion(1, 4) + f"[rank3]: Last error:\n[rank3]: {PEER} status=12 vendor err 129\n",
        [TIMED_OUT],
        {"pid": 70, "rank": 3},
    ),
    "ucx 1.5": (
        ucx("FATAL: Error on mlx5_3:1 QP 0xe6d7 wqe[021]: Remote access (synd 0x13 vend 0x88) ")[
            :-1
        ]
        + "opcode RDMA_READ\n",
        ["An RDMA Read", "status 10", "queue was 21"],
        {"qpn": "0xe6d7", "device": "mlx5_3", "pid": 70},
    ),
    "ucx dc on roce": (
        ucx(DIRECT)
        + ucx(
            "DCI QP 0x14e4 wqe[0]: SEND s-e [rqpn 0x2248a rmac 02:00:00:00:00:04 sgix 0 "
            "dgid fe80::ff:fe00:4 tc 0] [inl len 18]"
        ),
        [TIMED_OUT, "A send of 18 bytes", "QP 0x2248a at GID fe80::ff:fe00:4"],
        {"qpn": "0x14e4", "peer": "fe80::ff:fe00:4", "device": "mlx5_1"},
    ),
    "ucx dc": (
        ucx(DIRECT)
        + ucx("DCI QP 0xa9f wqe[6]: CSWAP s-- [rqpn 0xa66 rlid 703] [rva 0x8 rkey 0x5]"),
        ["A compare-and-swap", "points at LID 703"],
        {"key": "0x5", "peer": "LID 703"},
    ),
    "ucx goes on": (
        ucx(DIRECT, "DIAG")
        + ucx(
            "RC QP 0x1b wqe[2]: RDMA_WRITE s-- [rva 0x10 rkey 0x20] [va 0x30 len 8 lkey 0x40] "
            "[rqpn 0x2c dlid=49152 sl=0 port=1 src_path_bits=0 dgid=::ffff:192.0.2.4 sgid_index=3]",
            "DIAG",
        ),
        [TIMED_OUT, "did not abort"],
        {"peer": "::ffff:192.0.2.4", "key": "0x20", "len": 8, "host": "node1"},
    ),
    "ucx receive": (
        ucx("Local protection on mlx5_0:1/IB (synd 0x4 vend 0x32 hw_synd 0/0)")
        + ucx("SRQ QP 0x77 wqe[3]: next_wqe 4 desc 0x7f00 -"),
        ["A receive on QP 0x77", "low confidence"],
        {},
    ),
    "ucx rc_v": (
        ucx(f"send completion with error: {RETRIES} [qpn 0x95 wrid 0x4vendor_err 0x81]")
        + ucx("[rqpn 0xa1 dlid=1 sl=0 port=1 src_path_bits=0]"),
        [TIMED_OUT, "A work request", "QP 0xa1 at LID 1"],
        {"qpn": "0x95"},
    ),
    "ucx rc_v, older": (
        ucx("send completion with error: remote invalid request error qpn 0x9 wrid 0x1"),
        ["status 9)"],
        {"qpn": "0x9"},
    ),
    "ucx ud_v": (
        ucx("Fatal: receive completion[0] with error on mlx4_0/0x55: local length error, ")[:-1]
        + "vendor_err 0xd7 wr_id 0x1\n",
        ["A receive", "status 1, vendor code 0xd7"],
        {"device": "mlx4_0"},
    ),
    "perftest, newer": (
        " Completion with error at server\n"
        " Failed status-local protection error (4): wr_id 0 syndrom 0x51\n rcnt=0\n",
        ["A receive failed", "status 4, vendor code 0x51"],
        {},
    ),
    "pingpong": (
        "  local address:  LID 0x0000, QPN 0x000011, PSN 0x1, GID ::ffff:192.0.2.1\n"
        "  remote address: LID 0x0000, QPN 0x000012, PSN 0x2, GID ::ffff:192.0.2.4\n"
        f"Failed status {RETRIES} (12) for wr_id 2\n",
        ["QP 0x12 at GID ::ffff:192.0.2.4"],
        {"qpn": "0x11"},
    ),
    "libmlx5 alone": (
        dump("0000002a 9d005304 00000042 0019b0e2"),
        ["A receive on QP 0x42", "status 4, vendor code 0x53", "queue was 25"],
        {"host": "node1"},
    ),
    "libmlx5, cut short": (dump("")[:-40], ["missing or cut short"], {"host": "node1"}),
    "mlx5_ib, older": (
        "mlx5_1:dump_cqe:272:(pid 0): dump error cqe\n" + NVME_ROWS,
        ["A registration (UMR) on QP 0x3d9", "status 6, vendor code 0x78"],
        {"device": "mlx5_1"},
    ),
    "mlx5_ib, oldest": (
        "mlx5_warn:mlx5_1:dump_cqe:257:(pid 0): dump error cqe\n"
        f"{ZEROS * 3}00000000 08007806 250003d9 014e6bd2\n"
        f"iser: iser_err_comp: memreg failure: {BOUND} vend_err 78\n",
        ["QP 0x3d9", "logged by iSER"],
        {"device": "mlx5_1"},
    ),
    "mlx5_ib, with no rows": (
        "infiniband mlx5_0: dump_cqe:273:(pid 0): WC error: 6, Message: memory bind\n"
        f"nvme nvme1: MEMREG for CQE 0x1 failed with status {BOUND}\n",
        ["A registration on mlx5_0", "nvme1"],
        {},
    ),
    "nvmet": (
        "nvmet_rdma: RDMA READ for CQE 0x00000000a41c07e2 failed with status remote access error "
        "(10).\n",
        ["An RDMA Read", "status 10", "NVMe target"],
        {},
    ),
    "nvmet, newer": (
        f"nvmet_rdma: RDMA WRITE for CQE failed with status {RETRIES} (12).\n",
        ["An RDMA Write", "status 12"],
        {},
    ),
    "isert": (
        f"isert: isert_print_wc: rdma read failure: {RETRIES} (12) vend_err 0x81\n",
        ["An RDMA Read", TIMED_OUT],
        {},
    ),
    "srp": (
        f"scsi host5: ib_srp: failed FAST REG status {BOUND} for CQE 000000001\n",
        ["A registration", "SRP for host5"],
        {},
    ),
    "srpt": ("ib_srpt receiving failed for ioctx 00000001 with status 4\n", ["A receive"], {}),
    "rpcrdma": (f"rpcrdma: Send: {RETRIES} (12/0x81)\n", ["A send", TIMED_OUT, "NFS client"], {}),
    "rds": (
        "send completion on <::ffff:192.0.2.1,::ffff:192.0.2.4,0> had status 12 "
        f"({RETRIES}), vendor err 0x81, disconnecting and reconnecting\n",
        ["A send", TIMED_OUT],
        {"peer": "::ffff:192.0.2.4"},
    ),
    "ksmbd": (
        "ksmbd: smb_direct: Send error. status='remote access error (10)', opcode=0\n",
        ["A send", "status 10"],
        {},
    ),
    "ipoib": ("ib0: failed cm send event (status=12, wrid=9 vend_err 0x81)\n", [TIMED_OUT], {}),
}

NO_MEMORY = "Cannot allocate memory"
LIMIT = "Please set max locked memory (ulimit -l) to 'unlimited' (current: 64 kbytes)"

# Each is one refused call: its text, the call, and words of the message.
REFUSALS = {
    "nccl, old": (
        nccl("Call to ibv_modify_qp failed with error Invalid argument"),
        "ibv_modify_qp",
        "EINVAL",
    ),
    "nccl 2.19": (
        nccl("Call to ibv_modify_qp failed with error Keine Daten errno 61"),
        "ibv_modify_qp",
        "ENODATA (61). It was logged by NCCL in process 70 on node1. A GID index that",
    ),
    "nccl on InfiniBand": (
        nccl(
            "Call to ibv_modify_qp failed with 22 Invalid argument, on dev mlx5_0:1, curr state "
            "RTR, next state RTS, local GID index -1, local GID N/A, remote GID N/A"
        ),
        "ibv_modify_qp",
        "from RTR to RTS on mlx5_0 failed with EINVAL (22). It was logged by NCCL in process 70 on "
        "node1. The first",
    ),
    "nccl, oldest": (nccl("Call to ibv_reg_mr failed"), "ibv_reg_mr", "gives no errno"),
    "nccl post": (
        nccl(f"ibv_post_send() failed with error {NO_MEMORY}, Bad WR 0x1, First WR 0x1"),
        "ibv_post_send",
        "ENOMEM",
    ),
    "ucx memory": (
        ucx(f"ibv_reg_mr(address=0x7f00, length=4096, access=0xf) failed: {NO_MEMORY}", "ERROR")
        + ucx("failed to register address 0x7f00 on md[4]=mlx5_0: Input/output error", "ERROR"),
        "ibv_reg_mr",
        "of 4096 bytes failed with ENOMEM",
    ),
    "ucx cq": (
        ucx(f"mlx5_0: ibv_create_cq(cqe=4096) failed: {NO_MEMORY} : {LIMIT}", "ERROR"),
        "ibv_create_cq",
        "limit was 64.0 KiB",
    ),
    "ucx qp": (
        ucx("iface=0x1: failed to create UD QP TX wr:256 sge:6: Invalid argument", "ERROR"),
        "ibv_create_qp",
        "EINVAL",
    ),
    "ucx rtr": (
        ucx("error modifying QP to RTR: Connection timed out", "ERROR"),
        "ibv_modify_qp",
        "does not answer ARP",
    ),
    "ucx devx": (
        ucx("mlx5dv_devx_obj_create(QP) failed on mlx5_1, syndrome 0x9: No such device", "ERROR"),
        "mlx5dv_devx_obj_create",
        "on mlx5_1 failed with ENODEV",
    ),
    "ucx post": (
        ucx("Fatal: ibv_post_send() returned 22 (Invalid argument)"),
        "ibv_post_send",
        "EINVAL",
    ),
    "perftest memory": (
        "Couldn't allocate MR with error=14\nfailed to create mr\nFailed to create MR\n",
        "ibv_reg_mr",
        "EFAULT",
    ),
    "perftest qp": ("Unable to create QP.\nFailed to create QP.\n", "ibv_create_qp", "perftest"),
    "perftest rtr": ("Failed to modify QP 423 to RTR\n", "ibv_modify_qp", "to RTR failed"),
}

PREFIXES = {
    "srun": " 3: ",
    "mpirun": "[1,3]<stderr>:",
    "mpirun 5": "[prterun-node1-77@1,3]<stderr>: ",
    "mpirun with times": "Wed Feb 11 09:42:07 2026[1,3]<stdout>:",
    "torchrun": "[default3]:",
    "pytorch": "[rank3]: ",
    "pdsh": "node1: ",
    "ray": "\033[36m(Worker pid=77, ip=192.0.2.1)\033[0m ",
    "kubectl": "[pod/train-0/main] 2026-02-11T09:42:07.{n:09}Z ",
    "syslog": "Feb  1 09:42:07 node7 train[77]: ",
    "mail": "> > ",
    "grep -n": "slurm-1.out:{n}:",
    "cat -n": "{n:6}\t",
    "hydra": "[3] ",
    "indented": "    ",
}


def samples():
    yield from EXAMPLES.values()
    yield from (entry[0] for entry in [*COMPLETIONS.values(), *REFUSALS.values()])
    yield from (prefixed(EXAMPLES["perftest-mlx5-dump"], prefix) for prefix in PREFIXES.values())
    yield "".join(hello(host) + completion(host, host % 3 + 1) for host in (1, 2, 3, 4))
    yield nccl("NET/IB : mlx5_0:1 Got async event : port error") + completion(1, 2)
