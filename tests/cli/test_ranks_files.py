"""A folder of ranks: its files, clocks, tables and size. These traces are built, not recorded."""

import gzip
import os
import resource

import pytest
from hosts import REAL_START
from ranks import Rank, judge, others, pass_round, ring
from tool import FIXTURES, json_lines, only, report, rules, run


def healthy(count=4):
    return [rank.exits() for rank in pass_round(ring(count))]


def test_a_healthy_folder_is_clean_whatever_else_lies_in_it(tmp_path):
    job = healthy()
    (tmp_path / "slurm-7.out").write_text("step 1\n" + str(Rank(9, 10)))
    (tmp_path / ".hidden.dat").touch()
    (tmp_path / "older").mkdir()
    Rank(9, 10).save(tmp_path / "older")
    result = judge(tmp_path, job)
    assert result["verdict"]["result"] == "clean" and not rules(result)
    assert [file["rank"] for file in result["files"]] == [0, 1, 2, 3]


def test_a_folder_for_each_host_and_compressed_files(tmp_path):
    for rank in healthy():
        (tmp_path / rank.name).mkdir()
        (tmp_path / rank.name / "trace.gz").write_bytes(gzip.compress(str(rank).encode()))
    assert report(tmp_path)["job"]["recorded_ranks"] == "0-3"


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize("content", [None, b"", b"\x17\x08\x44tracing7", b"\0" * 5000, b"junk\n"])
def test_a_missing_or_broken_file_is_a_note_and_a_suspect(tmp_path, content, by_name):
    files = [rank.save(tmp_path) for rank in others(healthy(), 2)]
    files.insert(0, tmp_path / "7.2.dat")
    if content is not None:
        files[0].write_bytes(content)
    result = report(*files) if by_name else report(tmp_path)
    assert result["verdict"]["result"] == "inconclusive" and set(rules(result)) == {"not-visible"}
    assert result["job"]["missing_ranks"] == result["job"]["suspect_ranks"] == "2"
    assert any("no readable recording of rank 2" in f["message"] for f in result["findings"])


def test_a_folder_of_only_broken_files_is_refused(tmp_path):
    for name in "a.dat", "b.dat":
        (tmp_path / name).touch()
    done = run("report", tmp_path)
    assert done.returncode == 2 and "a.dat: it is empty" in done.stderr


def test_no_output_replaces_a_recording_in_the_folder(tmp_path):
    first, *_ = (rank.save(tmp_path) for rank in healthy())
    before = first.read_text()
    assert run("report", tmp_path, "--html", first).returncode == 2 and first.read_text() == before


@pytest.mark.parametrize(
    "command", ["print", "export -o -", "metrics", "list qps", "report --html -", "report --full"]
)
def test_every_command_takes_a_folder_with_a_broken_file(tmp_path, command):
    judge(tmp_path, others(healthy(), 2))
    (tmp_path / "7.2.dat").touch()
    done = run(*command.split(), tmp_path)
    assert done.returncode == 0 and done.stdout and "7.2.dat: it is empty" in done.stderr


def test_tables_and_stories_name_ranks(tmp_path):
    judge(tmp_path, healthy())
    rows = json_lines("list", "qps", tmp_path)
    sent = {(row["rank"], row["peer_rank"]): row["requests"] for row in rows if row["requests"]}
    assert sent == {(0, 1): 10, (1, 2): 10, (2, 3): 10, (3, 0): 10}
    assert "of rank 1 (process 101)" in run("explain", tmp_path, "--qp", "0x101").stdout


def leaking(count, stack_of):
    job = pass_round(ring(count))
    for rank in job:
        rank.stack("demo", stack=stack_of(rank.rank)).register(stack=stack_of(rank.rank)).exits()
    return job


def test_one_finding_on_many_ranks_has_ranges(tmp_path):
    result = judge(tmp_path, leaking(12, lambda rank: 1 + (rank in (3, 4))))
    assert [(f["ranks"], f["count"]) for f in result["findings"]] == [("0-2,5-11", 10), ("3-4", 2)]
    assert "region-leak on ranks 0-2, 5-11" in run("report", tmp_path).stdout


def test_many_ranks_need_few_descriptors_and_two_screens(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

    judge(tmp_path, leaking(300, lambda rank: 1 + rank))
    brief = run("report", tmp_path, preexec_fn=limit).stdout
    assert len(brief.splitlines()) <= 100 and "Further findings" in brief
    assert run("report", "--full", tmp_path).stdout.count("warning: region-leak") == 300


def test_the_number_of_cores_changes_nothing(tmp_path):
    def one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    files = sorted(FIXTURES.glob("*.dat")) * 2
    alone = run("report", "--json", *files, preexec_fn=one_core).stdout
    assert run("report", "--json", *files).stdout == alone


def ping_pong(clock_error):
    """Each message takes 100 us."""
    a, b = Rank(0, 2), Rank(1, 2, clock_error=clock_error)
    a.join(b)
    a.at(3).traffic(b, sent=5, received=5, sent_at=(1, 2), received_at=(1.0002, 2.0002))
    b.at(3).traffic(a, sent=5, received=5, sent_at=(1.0001, 2.0001), received_at=(1.0001, 2.0001))
    return a, b


def test_messages_tighten_the_clocks(tmp_path):
    skew = judge(tmp_path, ping_pong(0.004))["job"]["clock_skew_us"]
    assert 100 <= skew < 500
    assert "as their messages show" in run("report", tmp_path).stdout


def test_messages_one_way_leave_the_skew_as_assumed(tmp_path):
    judge(tmp_path, healthy())
    assert "as assumed" in run("report", tmp_path).stdout


@pytest.mark.parametrize("clock_error", [-3, 0.009, 3])
def test_the_order_of_deaths_survives_a_wrong_clock(tmp_path, clock_error):
    a, b = ping_pong(clock_error)
    b.at(5).dies()
    a.at(5.004).stopped(since=5)
    result = judge(tmp_path, [a, b])
    assert only(result, "process-died")["object"]["rank"] == 1
    assert result["job"]["first_fault_at"] == pytest.approx(REAL_START / 1e9 + 5, abs=0.001)


def test_traffic_that_is_written_after_another_process_has_the_qp_number(tmp_path):
    host, peer = Rank(0, 2), Rank(1, 2)
    host.join(peer)
    first, host.pid = host.pid, host.pid + 50
    host.at(2).connect(peer, 0x101, 0x100)
    host.pid = first
    host.at(3).traffic(peer, sent=10, since=host.time(1))
    [row] = judge(tmp_path, [host])["traffic"]
    assert (row["pid"], row["requests"]) == (first, 10)
