"""The reader's limits, and what it does with very many objects. No program made these traces."""

import os
import subprocess

import pytest
from drivertrace import DriverTrace
from hosts import Host, link
from nfstrace import Trace
from schema import payload
from test_damage import cap_memory
from tool import PROGRAM, json_lines, only, report, rules, run
from verbstrace import VerbsTrace

LIMIT = 1000
# Past 1,024, the older regions are packed.
MANY = 3000


def own(event, **changes):
    return f"{event}: {payload(event, **changes)}"


REGISTER = own("verbs_reg_mr", mr="0x#", lkey="0x#", rkey="0x#")
MAP = "xprtrdma_mr_map: task:#@00000001 mr.id=# nents=1 4096@0x1000:0x#00 (TO_DEVICE)"
PIN = "hfi1_mmu_rb_insert: MMU node addr 0x#000, len 4096, refcount 2"
WAIT = "svcrdma_sq_full: addr=192.0.2.1:900 sc_sq_avail=-1/128"

# Which limit, and an event that adds one if a number takes the place of #.
BEGINNINGS = {
    "qps": ("QPS", own("verbs_qp", qpn="0x#")),
    "a program's regions": ("REGIONS", REGISTER),
    "the kernel's regions": ("REGIONS", MAP),
    "pins": ("REGIONS", PIN),
    "processes": ("PROCESSES", own("rdmatrace_rank", proc="#")),
    "threads": ("THREADS", WAIT),
}
each_kind = pytest.mark.parametrize("kind, event", BEGINNINGS.values(), ids=BEGINNINGS)


def lines(count, *events, first=1, time="1.000000"):
    return "".join(
        f"a-# [000] {time}: {event}\n".replace("#", str(number))
        for number in range(first, first + count)
        for event in events
    )


def limited(kind, limit=LIMIT):
    environment = os.environ | {f"RDMATRACE_READ_MAX_{kind}": str(limit)}
    return {"env": environment, "preexec_fn": cap_memory}


def assert_refused(done, name, kind, limit=LIMIT):
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{name}: more than {limit:,} " in done.stderr
    assert f"set RDMATRACE_READ_MAX_{kind} to a larger number" in done.stderr


@each_kind
def test_a_file_is_read_up_to_the_limit_and_refused_past_it(tmp_path, kind, event):
    path = tmp_path / "many.txt"
    path.write_text(lines(LIMIT, event))
    assert run("report", path, **limited(kind)).stdout == run("report", path).stdout != ""
    path.write_text(lines(LIMIT + 1, event))
    assert_refused(run("report", path, **limited(kind)), path, kind)


@each_kind
def test_a_pipe_without_end_is_refused_at_once(kind, event):
    line = f"a-# [000] 1.000000: {event}"
    endless = f'BEGIN {{ while (++n) {{ s = "{line}"; gsub(/#/, n, s); print s }} }}'
    with subprocess.Popen(["awk", endless], stdout=subprocess.PIPE) as writer:
        done = subprocess.run(
            [PROGRAM, "report", "-"],
            stdin=writer.stdout,
            capture_output=True,
            text=True,
            timeout=60,
            **limited(kind),
        )
    assert_refused(done, "standard input", kind)


@pytest.mark.parametrize(
    "kind, events",
    [
        ("QPS", [own("verbs_qp", qpn="0x#"), own("verbs_qp_destroy", qpn="0x#")]),
        ("REGIONS", [REGISTER, own("verbs_dereg_mr", mr="0x#")]),
        ("PROCESSES", [own("rdmatrace_rank", proc="#"), own("rdmatrace_exit", proc="#")]),
    ],
)
def test_what_has_ended_does_not_count(kind, events):
    done = run("report", "-", stdin=lines(5 * LIMIT, *events), **limited(kind, 2))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "command", [["list", "qps"], ["explain", "--key", "1"], ["report", "--html", "page.html"]]
)
def test_other_commands_refuse_too_and_leave_no_output(tmp_path, command):
    (tmp_path / "many.txt").write_text(lines(LIMIT + 1, REGISTER))
    done = run(*command, "many.txt", cwd=tmp_path, **limited("REGIONS"))
    assert_refused(done, "many.txt", "REGIONS")
    assert os.listdir(tmp_path) == ["many.txt"]


@pytest.fixture
def job(tmp_path):
    a, b = Host("a", 1, 100), Host("b", 2, 200)
    link(a, b)
    a.save(tmp_path)
    b.register(0x201).register(0x301).save(tmp_path)
    return tmp_path


def test_a_job_is_not_judged_without_a_file_that_is_past_a_limit(job):
    assert_refused(run("report", job, **limited("REGIONS", 1)), job / "b.txt", "REGIONS", 1)


def test_the_first_file_too_many_is_named(job):
    assert run("report", job, **limited("FILES", 2)).returncode == 0
    assert_refused(run("report", job, **limited("FILES", 1)), job / "b.txt", "FILES", 1)


@pytest.mark.parametrize("value", ["0", "many", "-1"])
def test_a_limit_must_be_a_number(job, value):
    done = run("report", job, **limited("QPS", value))
    assert done.returncode == 2
    assert f"RDMATRACE_READ_MAX_QPS must be a number above 0, not '{value}'" in done.stderr


def with_and_without_a_crowd(before, event, after):
    """The same lines, also with so many regions between them that the earlier ones are packed."""
    time = before[-1].split(": ")[0].split()[-1]
    crowd = lines(MANY, event, first=100_000, time=time)
    return "".join(before + after), "".join([*before, crowd, *after])


def told(text, key):
    done = run("explain", "--key", hex(key), "-", stdin=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("is_invalidated", [False, True])
def test_a_packed_region_of_the_kernel_keeps_its_story(is_invalidated):
    t = Trace()
    region, *_ = t.warm_up()
    t.send(region)
    split = len(t.entries)
    t.reply(region)
    (t.remote if is_invalidated else t.unmap)(region)
    events = list(t.lines())
    alone, crowded = with_and_without_a_crowd(events[:split], MAP, events[split:])
    assert told(crowded, region.handle) == told(alone, region.handle)
    assert "the reply arrived" in told(alone, region.handle)
    assert rules(report(crowded), "error") == ["unmap-while-registered"] * (not is_invalidated)


@pytest.mark.parametrize(
    "end, rule",
    [
        (lambda t: t.request(remote_addr=0x90000), "out-of-range"),
        (lambda t: t.add("dereg_mr").request(), "stale-key"),
        (lambda t: t.add("refused", call="ibv_dealloc_pd", error=16, object=0xA), None),
        (lambda t: t.exited(7), "region-leak"),
    ],
)
def test_a_packed_region_of_a_program_keeps_its_findings(end, rule):
    t = VerbsTrace().pair().add("reg_mr")
    split = len(t.lines)
    end(t)
    others = REGISTER.replace("proc=7", "proc=8")
    alone, crowded = with_and_without_a_crowd(t.lines[:split], others, t.lines[split:])
    findings = report(alone)["findings"]
    assert any(f["object"].get("key") and rule in (f["rule"], None) for f in findings)
    assert report(crowded)["findings"] == findings
    assert told(crowded, 0x201) == told(alone, 0x201)


@pytest.mark.parametrize("event", [MAP, REGISTER], ids=["kernel", "program"])
def test_every_packed_region_is_listed(event):
    rows = json_lines("list", "regions", "-", stdin=lines(MANY, event))
    assert len({row["key"] for row in rows if row["live"]}) == MANY


def test_a_busy_domain_counts_all_of_its_regions():
    refusal = own("verbs_refused", call="ibv_dealloc_pd", error=16, object=0xA)
    result = report(lines(MANY, REGISTER) + lines(1, refusal))
    message = only(result, rules(result, "error", "warning")[0])["message"]
    assert f"key 0x3; the region with key 0x4; and {MANY - 4} more" in message


@pytest.mark.parametrize("order", ["start", "-start", "qpn", "-waited", "outcome", "rank"])
def test_the_first_rows_are_those_of_the_whole_list(tmp_path, order):
    for name, uptime in ("a", 5000), ("b", 100):
        t = DriverTrace()
        t.now = uptime * 10**9
        for number in range(200):
            t.cycles(1, qpn=number * 7 % 5 + 2, to=(1280, 640, 2560)[number % 3])
        host = str(Host(name, 1, uptime))
        (tmp_path / f"{name}.txt").write_text(host + t.text(header=False))
    command = ["list", "waits", "--sort", order, tmp_path / "a.txt", tmp_path / "b.txt"]
    rows = json_lines(*command)
    assert len(rows) == 400
    assert json_lines(*command, "-n", 5) == rows[:5]
