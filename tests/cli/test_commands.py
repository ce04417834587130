"""report, print and rules as a user meets them. Traces that are not fixtures are built."""

import fnmatch
import os
import re
import shlex

import pytest
from nfstrace import Lost, Trace
from tool import FIXTURES, ROOT, json_lines, only, report, rules, run

CLEAN, FAULTY = FIXTURES / "nfs-clean.dat", FIXTURES / "nfs-unmap-fault.edited.txt"


def warm(start=0):
    t = Trace()
    t.wait(start)
    t.warm_up()
    return t


def assert_refused(done, *words):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert all(word in done.stderr for word in words), done.stderr


@pytest.mark.parametrize("command", ["report", "print"])
@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"\x7fELF\2\1\1\0\0\0\0\0\0\0\0\0", "not a trace"),
        (b"Just some words.\nAt 12:30: more words\n", "no trace events"),
        (b"x" * (20 << 20), "longer than"),
    ],
    ids=["missing", "empty", "binary", "prose", "one long line"],
)
def test_unusable_input(tmp_path, command, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    assert_refused(run(command, tmp_path / "input"), str(tmp_path / "input"), cause)


def test_a_directory_and_the_default_file(tmp_path):
    assert_refused(run("report", tmp_path), "the folder has no recordings")
    assert_refused(run("report", cwd=tmp_path), "trace.dat")
    assert_refused(run("report", CLEAN, tmp_path / "second"), "second")


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads any file")
def test_an_unreadable_file(tmp_path):
    (tmp_path / "secret").touch(mode=0)
    assert_refused(run("report", tmp_path / "secret"), "Permission denied")


def test_the_report_gives_verdict_findings_and_summary_in_turn():
    done = run("report", FAULTY)
    parts = ["1 error", "unmap-while-registered", "0x15b4", "xprtrdma_mr_unmap:", "Next:", "Uses"]
    places = [done.stdout.index(part) for part in parts]
    assert places == sorted(places) and places[0] < done.stdout.index("\n")
    assert (done.returncode, done.stderr) == (1, "") and "\x1b" not in done.stdout
    for words in "Peak exposed", "remotely", "99th percentile", "latency", "Longest lived":
        assert words in done.stdout


def test_fail_on_and_ignore():
    t = Trace()
    t.send(t.warm_up()[0])
    t.wait(6)
    t.transport_completion("wc_send")
    for level, status in ("error", 0), ("warning", 1), ("never", 0):
        assert run("report", "-", "--fail-on", level, stdin=t.text()).returncode == status
    assert run("report", FAULTY, "--fail-on", "never").returncode == 0
    assert not rules(report(FAULTY, "--ignore", "stale-key,unmap-while-registered"))


@pytest.mark.parametrize("option", ["--fail-on", "--ignore", "--long-exposure", "--nonsense"])
def test_a_bad_option_is_named(option):
    done = run("report", CLEAN, option, "bogus")
    assert (done.returncode, done.stdout) == (2, "") and option in done.stderr


def test_several_files_merge_in_time_and_keep_their_own_regions(tmp_path):
    paths = [tmp_path / name for name in ("a.txt", "b.dat", "c.txt")]
    paths[0].write_text(warm(3e-6).text())
    paths[1].write_bytes(warm().dat())
    paths[2].write_text(warm(6e-6).text())
    events = json_lines("print", *paths)
    assert [e["time_ns"] for e in events] == sorted(e["time_ns"] for e in events)
    assert [e["file"] for e in events[:3]] == [str(paths[i]) for i in (1, 0, 2)]
    result = report(*paths)
    assert result["input"]["events"] == len(events) == 3 * len(warm().events())
    assert result["regions"]["uses"] == 9 and not rules(result)


@pytest.mark.parametrize("form", ["text", "dat"])
def test_print_selects_events_and_times(form):
    trace = getattr(warm(), form)()

    def printed(*options):
        return [e["event"][9:] for e in json_lines("print", "-", *options, stdin=trace)]

    assert printed("-e", "*_reminv", "-e", "rpcrdma:*reply") == ["reply", "mr_reminv"]
    assert printed("-e", "rpcrdma") == printed()
    assert printed("--from", "100.000020", "--to", "100.000030") == ["chunk_write", "mr_map"]
    assert "no event matches" in run("print", "-", "-e", "other:*", stdin=trace).stderr


def test_json_gives_text_the_fields_of_the_binary_record():
    text, binary = (
        json_lines("print", "-", stdin=form)[0] for form in (warm().text(), warm().dat())
    )
    text["fields"]["offset"] = int(text["fields"]["offset"], 16)
    assert text["fields"] == binary["fields"] and text["text"].startswith("task:")


def test_printed_text_is_printed_unchanged():
    text = run("print", CLEAN).stdout
    assert run("print", "-", stdin=text).stdout == text
    assert report(text)["regions"]["uses"] == report(CLEAN)["regions"]["uses"] > 0


def test_report_reads_back_the_gaps_that_print_marks():
    t = Trace()
    a = t.warm_up()[0]
    t.send(a)
    t.reply(a)
    t.cpu = 1
    t.unmap(a)
    t.cpu = 0
    t.entries.append(Lost(0, 5))
    t.send(a)
    text = run("print", "-", stdin=t.text()).stdout
    assert "CPU:0 [LOST 5 EVENTS]\n" in text and rules(report(text)) == ["events-lost"]
    assert "built\nCPU:0 [LOST 5 EVENTS]\n" in run("print", "-", stdin=t.dat()).stdout
    lines = list(warm().lines())
    excerpt = run("print", "-", stdin="".join(lines[:3] + ["(cut)\n"] + lines[4:])).stdout
    assert "\n...\n" in excerpt and rules(report(excerpt)) == ["events-lost"]


def test_rules_lists_and_explains():
    listed = dict(line.split()[:2] for line in run("rules").stdout.splitlines())
    assert (listed["stale-key"], listed["long-exposure"]) == ("error", "warning")
    for name, level in listed.items():
        done = run("rules", name)
        assert done.returncode == 0 and name in done.stdout and level in done.stdout
    assert_refused(run("rules", "bogus"), "bogus")


def test_the_suggested_recording_is_complete_and_safe():
    advice = only(report("a-1 [000] 1.000000: other: x\n"), "not-visible")["advice"]
    words = shlex.split(advice[advice.index("trace-cmd record") :].splitlines()[0])
    patterns = [word for flag, word in zip(words, words[1:]) if flag == "-e"]
    dangerous = "xprtrdma_frwr_alloc"
    for pattern in patterns:
        for name in dangerous, "rpcrdma", "rpcrdma:" + dangerous:
            assert not fnmatch.fnmatch(name, pattern)
            assert pattern.startswith("*") or not re.search(pattern, name)
    sources = [
        ROOT / f"src/drivers/kernel/{name}.c" for name in ("rpcrdma", "svcrdma", "rdma_core")
    ]
    read = {name for path in sources for name in re.findall(r'EVENT\("(\w+)"', path.read_text())}
    recorded = {name for pattern in patterns for name in fnmatch.filter(read, pattern)}
    assert read - recorded == {dangerous}
