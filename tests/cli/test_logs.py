"""Each format of log line, and the forms in which people save a log. All the logs are invented."""

import gzip
import re

import pytest
from logs import COMPLETIONS, DIRECT, EXAMPLES, NVME_ROWS, PEER, PREFIXES, REFUSALS, ZEROS
from logs import assert_says, completion, dump, hello, nccl, prefixed, the, ucx
from tool import FIXTURES, PROGRAM, json_lines, only, report, rules, run

PERFTEST, DMESG = EXAMPLES["perftest-mlx5-dump"], EXAMPLES["dmesg-nvme"]


def test_time_outs_point_at_the_silent_peer_and_the_flushes_fold():
    [finding] = report(FIXTURES / "logs/nccl-retry-exceeded.log")["findings"]
    words = "RETRY_EXC_ERR", "0x81", "point at 192.0.2.14, which logs nothing", "The 6 flushes"
    assert_says(finding, *words, "line 9, though a flush", peer="192.0.2.14", host="node01")
    lines = EXAMPLES["nccl-retry-exceeded"].splitlines()
    assert finding["evidence"] == [f"line {n}: {lines[n - 1]}" for n in (9, 17)]
    assert (finding["rule"], finding["count"], finding["line"]) == ("completion-error", 2, 9)


def test_two_refused_calls_stay_apart():
    modify, register = report(EXAMPLES["nccl-refused-calls"])["findings"]
    assert (modify["rule"], register["rule"]) == ("operation-failed", "registration-failed")
    assert_says(modify, "INIT to RTR", "(61)", "index 5 is empty", device="mlx5_2", host="node05")
    assert_says(register, "ENOMEM", "one possible cause", call="ibv_reg_mr_iova2", host="node06")
    assert register["count"] == 2 and register["also"][0]["pid"] == 22052


def test_two_lines_of_ucx_are_one_failure():
    finding = the(EXAMPLES["ucx-remote-access"])
    words = "An RDMA Read", "status 10, vendor code 0x88", "QP 0x2c71 at LID 27", "cannot tell"
    assert_says(finding, *words, qpn="0x1b4e", key="0x1d6f42", len=262144, pid=20817)
    assert finding["count"] == 1 and len(finding["evidence"]) == 2


def test_perftests_header_and_dump_and_status_are_one_failure():
    words = "An RDMA Write", "status 4, vendor code 0x51", "QP 0x2f3", "very first", "ACS"
    assert_says(the(PERFTEST), *words, qpn="0x1a7", device="mlx5_1", host="node07")
    assert the(PERFTEST)["count"] == 1
    assert "very first" not in the(PERFTEST.replace("ccnt=0", "ccnt=100"))["message"]


def test_dmesg_has_a_failure_and_an_outage():
    failure, outage = report(DMESG)["findings"]
    words = "A registration", "status 6, vendor code 0x78", "nvme1"
    assert_says(failure, *words, qpn="0x3d9", device="mlx5_0")
    assert (failure["rule"], failure["count"]) == ("completion-error", 1)
    assert (outage["rule"], outage["level"]) == ("connection-lost", "warning")
    assert outage["outage_us"] == 10_700_817


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_report_ends_with_a_command(name):
    done = run("report", "-", stdin=EXAMPLES[name])
    assert done.returncode == 1 and not done.stderr and done.stdout.startswith("Faults found")
    assert re.search(r"rdmatrace (run|record) .*\n +rdmatrace report \S+\n$", done.stdout)


@pytest.mark.parametrize("name", COMPLETIONS)
def test_each_spelling_of_a_completion(name):
    text, words, parts = COMPLETIONS[name]
    finding = the(text)
    assert_says(finding, *words, **parts)
    assert finding["count"] == 1


@pytest.mark.parametrize("name", REFUSALS)
def test_each_spelling_of_a_refusal(name):
    text, call, words = REFUSALS[name]
    [finding] = report(text)["findings"]
    assert finding["rule"] == ("registration-failed" if "reg_mr" in call else "operation-failed")
    assert_says(finding, words, call=call)
    assert finding["count"] == 1


@pytest.mark.parametrize(
    "syndrome, status",
    zip(b"\1\2\4\6\x10\x11\x12\x13\x14\x22\x7f", (1, 2, 4, 6, 7, 8, 9, 10, 11, 16, 21)),
)
def test_each_syndrome(syndrome, status):
    finding = the(dump(f"00000000 000001{syndrome:02x} 10abcdef 0102ffd3"))
    assert_says(finding, "An RDMA Read", f"(status {status}, ", "was 258", qpn="0xabcdef")


def test_status_13_has_its_own_rule_and_on_efa_is_no_fault():
    the(hello(1) + completion(1, 2, 13, 135), "rnr-exhausted")
    assert not rules(report(hello(1, "efa_0") + completion(1, 2, 13, 10)), "error", "warning")


@pytest.mark.parametrize("device, has_hint", [("mlx5_0", 1), ("ibp3s0", 1), ("bnxt_re0", 0)])
def test_a_vendor_code_is_not_read_on_another_makers_nic(device, has_hint):
    message = the(hello(1, device) + completion(1, 2))["message"]
    assert ("no answer came" in message) == has_hint
    assert ("If the NIC is" in message) == (device == "ibp3s0")


def gist(result):
    def without_lines(finding):
        message = re.sub(r"line \d+| on node\w+", "", finding["message"])
        return finding["rule"], finding["count"], finding.get("outage_us"), message

    return [without_lines(finding) for finding in result["findings"]]


TITLE = "# My job\ncpus=8\nepoch 3 [5] 100: loss: 2\nstep 5 1.250: INFO:root: ok\n"
JUNK = bytes(range(11, 256)) + b"\x1f\x8b\x08\0\0\n"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "title": lambda text: f"{TITLE}```\n{text}```\nThanks",
    "no last newline": str.rstrip,
    "colours": lambda text: re.sub(r"(\w{4})(\w+)", "\033[1;31m\\1\033[m\033[K\\2", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "junk": lambda text: b"\0" * 99 + JUNK + text.encode().replace(b"\n", b"\n" + JUNK),
    "progress bar": lambda text: text.replace("\n", "\n\r 45%|███  | 9/20\r"),
}


@pytest.mark.parametrize("form", [*SAVED, *PREFIXES])
def test_as_people_save_and_paste_it(form):
    text = "".join(EXAMPLES.values())
    changed = SAVED[form](text) if form in SAVED else prefixed(text, PREFIXES[form])
    assert len(rules(report(text))) == 7
    assert gist(report(changed)) == gist(report(text))


@pytest.mark.parametrize("name", PREFIXES)
def test_only_some_prefixes_give_a_rank(name):
    finding = the(prefixed(completion(1, 2), PREFIXES[name]))
    gives_rank = name.startswith(("srun", "mpirun", "pytorch"))
    assert_says(finding, rank=3 if gives_rank else None, host="node1", pid=70)


@pytest.mark.parametrize(
    "stamp, outage, host",
    [
        ("[Wed Feb 11 09:42:{s:02} 2026] ", 11, None),
        ("2026-02-11T09:42:{s:02},250000+00:00 ", 11, None),
        ("Feb 11 09:42:{s:02} node7 kernel: ", 11, "node7"),
        ("2026-02-11T09:42:{s:02}+0100 node7.example.org kernel: ", 11, "node7"),
        ("Feb 11 09:42:00 node7 kernel: [  {s}.000001] ", 11, "node7"),
        ("node7: [{s}.5] [    T9] ", 11, "node7"),
        ("<4>[{s}.5] ", 11, None),
        ("kern  :warn  : [{s}.5] ", 11, None),
        ("4,812,{s}000000,-;", 11, None),
        ("[  +0.0000{s}] ", None, None),
        ("", None, None),
    ],
)
def test_each_clock_of_dmesg(stamp, outage, host):
    text = re.sub(r"\[ \d\d(\d\d)\.\d+\] ", lambda m: stamp.format(s=int(m[1]) % 60), DMESG)
    failure, lost = report(text)["findings"]
    assert failure["count"] == 1 and failure["object"].get("host") == host
    assert lost.get("outage_us") == (outage and outage * 10**6) and "came back" in lost["message"]


def mixed(*texts):
    return "".join(map("".join, zip(*(text.splitlines(True) for text in texts))))


FIRST = dump("00000000 00005104 080001a7 00003cd2").replace(ZEROS, ZEROS[:-3] + "d0\n")
SECOND = dump("00000000 00008813 100002b8 00003cd2", "node2")


def test_dumps_that_are_mixed_go_by_their_tags():
    one, two = report(mixed(prefixed(FIRST, "0: "), prefixed(SECOND, "1: ")))["findings"]
    assert_says(one, "status 4", qpn="0x1a7", host="node1", rank=0)
    assert_says(two, "status 10", qpn="0x2b8", host="node2", rank=1)


def test_with_no_tags_neither_host_is_named():
    objects = [finding["object"] for finding in report(mixed(FIRST, SECOND))["findings"]]
    assert {(it["qpn"], it.get("host")) for it in objects} == {("0x1a7", None), ("0x2b8", None)}


def test_other_text_inside_a_dump():
    assert_says(the(FIRST.replace("\n", "\nstep 7 loss 2.4\n")), "status 4", host="node1")


def test_the_lines_of_two_ucx_processes_are_not_crossed():
    text = EXAMPLES["ucx-remote-access"]
    other = text.replace("20817", "20900").replace("0x1b4e", "0x99").replace("0x13", "0x12")
    one, two = report(mixed(text, other))["findings"]
    assert_says(one, "status 10", qpn="0x1b4e", pid=20817)
    assert_says(two, "status 9", qpn="0x99", pid=20900)


HEADER, ERRORS = PERFTEST.split("mlx5: ")
TIME_OUT = " Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81\n"


def test_perftests_errors_on_one_line():
    finding = the("mlx5: " + ERRORS.replace("\n", " "))
    assert_says(finding, "An RDMA Write", "status 4", "logged by perftest", qpn="0x1a7")
    assert_says(the(TIME_OUT.replace("\n", "")), "status 12, vendor code 0x81")


def test_perftests_header_may_come_after_its_errors():
    earlier = HEADER.replace("2f3", "777") + " 65536 5000 97.1 97.0 0.18\n" + "-" * 87 + "\n"
    assert_says(the(earlier + TIME_OUT + HEADER), "An RDMA Write", "QP 0x2f3", qpn="0x1a7")
    assert_says(the(earlier + TIME_OUT), "A work request", peer=None, qpn=None)


def test_perftest_with_two_qps_on_roce():
    def address(side, qpn, host):
        gid = f"00:00:00:00:00:00:00:00:00:00:255:255:192:00:02:{host:02}"
        return f" {side} address: LID 0000 QPN {qpn:#06x} PSN 0x1\n GID: {gid}\n"

    header = address("local", 0x1A6, 1) + address("local", 0x1A7, 1)
    header += address("remote", 0x2F2, 4) + address("remote", 0x2F3, 4)
    assert_says(the(header + "mlx5: " + ERRORS), "QP 0x2f3 at GID ::ffff:192.0.2.4")
    assert_says(the(header + TIME_OUT), "peer is at GID", qpn=None, peer="::ffff:192.0.2.4")


HEALTHY = {
    "nccl": hello(1)
    + nccl("Call to ibv_query_ece failed with error Operation not supported errno 95", 1, "INFO")
    + nccl("Call to ibv_modify_qp failed with 110 Connection timed out, retrying 1/34", 1, "INFO")
    + nccl(f"{PEER} status=0 opcode=0 len=8 wr_id=1", 1, "TRACE")
    + nccl("NET/IB : mlx5_0:1 Got non-fatal async event: client reregistration(17)"),
    "ucx": ucx("ibv_reg_mr(address=0x1, length=8, access=0xf) failed: Bad address", "DEBUG")
    + ucx("ibv_open_device(mlx5_1) failed: No such device", "DIAG")
    + ucx("unused environment variable: UCX_X", "WARN")
    + ucx(DIRECT, "TRACE")
    + '  136  "%s on %s (synd 0x%x vend 0x%x)", "send completion with error: %s"\n',
    "perftest": HEADER + " 65536 5000 97.1 97.0 0.18\n",
    "dmesg": "mlx5_core 0000:08:00.0 eth0: Error cqe on cqn 0x4, ci 0x0, qn 0x1, opcode 0xd\n"
    + NVME_ROWS
    + "00000000 00005104 080001a7 00003cd2\n"
    + 'nvme nvme1: creating 16 I/O queues.\nnvme nvme1: Removing ctrl: NQN "disk"\n',
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_log_with_no_failure_gives_no_error_and_proves_nothing(name):
    result = report(HEALTHY[name])
    assert rules(result) == ["not-visible"] and "has none" in result["findings"][0]["message"]
    assert result["verdict"]["result"] == "inconclusive"


def test_flushes_alone_are_not_called_clean():
    result = report(completion(1, 2, 5, 249) * 3)
    assert_says(only(result, "not-visible"), "3 flushes", "peer 192.0.2.2", "an earlier error")
    assert len(rules(result)) == 1 and result["verdict"]["result"] == "inconclusive"


def test_a_warning_that_is_not_understood_is_quoted_unless_it_follows_the_cause():
    warning = nccl("Cuda failure 'out of memory'")
    assert "Cuda failure" in only(report(warning), "not-visible")["evidence"][0]
    assert rules(report(warning + completion(2, 1))) == ["completion-error", "not-visible"]
    assert rules(report(completion(2, 1) + warning)) == ["completion-error"]


@pytest.mark.parametrize("text", ["step 1 loss 2.4\n", ZEROS + NVME_ROWS + "-" * 87 + "\n"])
def test_a_log_with_no_rdma_line_is_told_so(text):
    done = run("report", "-", stdin=text)
    assert done.returncode == 2 and "RDMA line of NCCL, UCX" in done.stderr


def test_a_program_that_holds_the_words_is_no_log():
    done = run("report", PROGRAM)
    assert done.returncode == 2 and "not a trace" in done.stderr


def test_a_status_that_the_end_of_the_input_may_have_cut_is_not_read():
    assert rules(report(nccl(f"{PEER} status=1").rstrip())) == ["not-visible"]


def test_a_compressed_log_that_is_cut_short():
    done = run("report", "-", stdin=gzip.compress(completion(1, 2).encode() * 999)[:-9])
    assert done.returncode == 1 and "gzip" in done.stderr


def test_a_failure_after_megabytes_of_other_text():
    text = "step 7 loss 2.4\n" * 150_000 + "x" * (17 << 20) + "\n" + "y" * 9999 + " "
    finding = the(text + completion(1, 2)[:-1] + " " + "z" * 9999)
    assert finding["line"] == 150_002 and len(finding["evidence"][0]) < 2100


def test_events_after_megabytes_of_other_text_are_still_a_trace():
    events = (FIXTURES / "nfs-unmap-fault.edited.txt").read_text()
    result = report("some words\n" * 250_000 + events)
    assert rules(result, "error") == rules(report(events), "error") != []
    assert result["input"]["skipped_lines"] == 250_000


@pytest.mark.parametrize("columns", [True, False])
def test_text_with_events_is_a_trace_though_it_quotes_a_log(columns):
    events = "task-7 [000] 1.500000: " * columns + "mr_alloc: pd.id=1 mr.id=2 type=MEM_REG rc=0\n"
    assert report(DMESG + events)["files"][0]["format"] == "text"


def test_a_hostile_line_stays_text():
    line = nccl(f"{PEER} status=12 \033]0;title\a".replace("192.0.2.4", "$(reboot)"))
    done = run("report", "-", stdin=line)
    assert "\033" not in done.stdout and "reboot" not in the(line)["advice"] + the(line)["message"]
    page = run("report", "--html", "-", "-", stdin=completion(1, 2)[:-1] + " </script><b>\n")
    assert page.returncode == 1 and "</script><b>" not in page.stdout


def test_print_shows_the_lines_that_were_found():
    text = EXAMPLES["ucx-remote-access"]
    assert run("print", "-", stdin=text).stdout.splitlines() == [
        f"line {n}: {text.splitlines()[n - 1]}" for n in (2, 3)
    ]
    [event] = json_lines("print", "-e", "ucx_request", "-", stdin=text)
    assert (event["line"], event["fields"]["rkey"]) == (3, 0x1D6F42)
    assert event["system"] == "log"


@pytest.mark.parametrize("command", ["list qps", "explain --qp 1", "export -o -", "top"])
def test_commands_that_need_a_recording_say_so(command):
    done = run(*command.split(), FIXTURES / "logs/dmesg-nvme.log")
    assert done.returncode == 2 and "it is a log" in done.stderr


def test_metrics_count_a_logs_findings():
    done = run("metrics", FIXTURES / "logs/dmesg-nvme.log")
    assert re.search(r'rule="completion-error".*} 1\n', done.stdout)
