"""Recorders that are given one path, and what a recorder finds there."""

import gzip
import os
import signal
import subprocess

import pytest
from dat_ticks import Ticks
from filesystems import LOCAL, NFS, NFS_WITHOUT_LOCKS, WITHOUT_LINKS, names, rdmatrace_without
from perffile import PerfFile
from tool import FIXTURES, PROGRAM, ROOT, json_lines, report, run
from traced import wait_until

OURS = (FIXTURES / "nfs-clean.dat").read_bytes()
TEXT = (FIXTURES / "nfs-unmap-fault.edited.txt").read_bytes()
PRECIOUS = {
    "trace-cmd's": Ticks().fill(9).build(),
    "version 6": Ticks(version=6).fill(9).build(),
    "perf.data": PerfFile().build(),
    "text": TEXT,
    "no columns": b"xprtrdma_reply: task:1@1 xid=0x00000001 credits=1\n",
    "packed": gzip.compress(OURS),
    "two of ours": OURS * 2,
}
each_file_system = pytest.mark.parametrize("features", [LOCAL, NFS, NFS_WITHOUT_LOCKS])


def start(folder, features=LOCAL, name="job.dat", before=()):
    """Its program runs until its input is closed."""
    return subprocess.Popen(
        [*before, *rdmatrace_without(features), "run", "-q", "-o", name, "--", "cat"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(recorder):
    said = recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 0, said
    return said


def recorder_of(path):
    (pid,) = [line["pid"] for line in json_lines("print", "-e", "*_host", path) if "pid" in line]
    return pid


def started(folder, features=LOCAL, name="job.dat"):
    recorder = start(folder, features, name)
    wait_until((folder / name).exists)
    return recorder


@pytest.mark.parametrize("features", [LOCAL, NFS, NFS_WITHOUT_LOCKS, WITHOUT_LINKS])
def test_the_later_takes_another_name_and_says_so(tmp_path, features):
    first = started(tmp_path, features)
    wait_until(lambda: (tmp_path / "job.dat").stat().st_size)
    later = start(tmp_path, features)
    other = f"job.{later.pid}.dat"
    assert f"job.dat is taken by another recording, so this one goes to {other}" in finish(later)
    assert finish(first) == ""
    assert names(tmp_path) == [other, "job.dat"]
    assert [recorder_of(tmp_path / name) for name in names(tmp_path)] == [later.pid, first.pid]


@pytest.mark.parametrize(
    "name, other",
    [("job", "job.{}"), (".job", ".job.{}"), ("a.b/job", "a.b/job.{}"), ("a.b.dat", "a.b.{}.dat")],
)
def test_the_other_name_keeps_the_folder_and_the_extension(tmp_path, name, other):
    (tmp_path / "a.b").mkdir()
    first, later = started(tmp_path, name=name), start(tmp_path, name=name)
    finish(later)
    finish(first)
    assert recorder_of(tmp_path / other.format(later.pid)) == later.pid


def test_the_longest_name_has_another_too(tmp_path):
    name = "x" * 251 + ".dat"
    first, later = started(tmp_path, name=name), start(tmp_path, name=name)
    finish(later)
    finish(first)
    assert names(tmp_path)[0].endswith(f"x.{later.pid}.dat")


@each_file_system
@pytest.mark.parametrize("earlier", [None, OURS, TEXT, b""], ids=["none", "ours", "text", "empty"])
def test_many_that_start_at_once_all_keep_their_recordings(tmp_path, features, earlier):
    if earlier is not None:
        (tmp_path / "job.dat").write_bytes(earlier)
    gate = ["sh", "-c", 'read -r go; exec "$@"', "-"]
    recorders = [start(tmp_path, features, before=gate) for _ in range(12)]
    for recorder in recorders:
        os.write(recorder.stdin.fileno(), b"\n")
    # None may end before all have a place, since a finished recording can be replaced.
    wait_until(lambda: len(list(tmp_path.glob("job.*.dat"))) == len(recorders) - 1)
    said = [finish(recorder) for recorder in recorders]
    assert sum("is taken" in words for words in said) == len(recorders) - 1
    if earlier == TEXT:
        assert (tmp_path / "job.dat.old").read_bytes() == TEXT
        (tmp_path / "job.dat.old").unlink()
    files = list(tmp_path.iterdir())
    assert sorted(map(recorder_of, files)) == sorted(recorder.pid for recorder in recorders)
    assert not any(report(path)["input"]["lost"] for path in files)


@each_file_system
@pytest.mark.parametrize("earlier", [OURS, b"", b"Remember the milk.\n"], ids=len)
def test_a_finished_recording_of_ours_is_replaced_as_any_other_file(tmp_path, features, earlier):
    (tmp_path / "job.dat").write_bytes(earlier)
    for _ in range(2):
        recorder = start(tmp_path, features)
        assert finish(recorder) == ""
        assert names(tmp_path) == ["job.dat"] and recorder_of(tmp_path / "job.dat") == recorder.pid


@pytest.mark.parametrize("features", [LOCAL, NFS, WITHOUT_LINKS])
@pytest.mark.parametrize("kind", PRECIOUS)
def test_someone_elses_is_set_aside(tmp_path, features, kind):
    (tmp_path / "job.dat").write_bytes(PRECIOUS[kind])
    (tmp_path / "job.dat.old").write_text("older")
    recorder = start(tmp_path, features)
    assert "kept as job.dat.old-2" in finish(recorder)
    assert names(tmp_path) == ["job.dat", "job.dat.old", "job.dat.old-2"]
    assert (tmp_path / "job.dat.old").read_text() == "older"
    assert (tmp_path / "job.dat.old-2").read_bytes() == PRECIOUS[kind]
    assert recorder_of(tmp_path / "job.dat") == recorder.pid


def test_but_not_for_a_program_that_cannot_start(tmp_path):
    (tmp_path / "job.dat").write_bytes(TEXT)
    assert run("run", "-o", "job.dat", "--", "./missing", cwd=tmp_path).returncode == 127
    assert names(tmp_path) == ["job.dat"] and (tmp_path / "job.dat").read_bytes() == TEXT


def test_a_killed_recorders_file_is_set_aside_though_its_program_lives(tmp_path):
    with started(tmp_path) as killed:
        killed.send_signal(signal.SIGKILL)
        killed.wait()
        assert "kept as job.dat.old" in finish(start(tmp_path))
    assert names(tmp_path) == ["job.dat", "job.dat.old"]
    assert recorder_of(tmp_path / "job.dat.old") == killed.pid


def test_an_unfinished_file_of_another_host_may_be_live(tmp_path):
    spool = (ROOT / "tests" / "releases" / "1" / "run-killed.dat").read_bytes()
    spool = spool.replace(b"Linux lab ", b"Linux ~~~ ")
    (tmp_path / "job.dat").write_bytes(spool)
    assert "is taken" in finish(start(tmp_path))
    assert (tmp_path / "job.dat").read_bytes() == spool


@each_file_system
def test_a_file_that_took_the_path_meanwhile_stays(tmp_path, features):
    recorder = started(tmp_path, features)
    wait_until(lambda: names(tmp_path) == ["job.dat"])
    (tmp_path / "new").write_bytes(OURS)
    (tmp_path / "new").rename(tmp_path / "job.dat")
    assert "is taken" in finish(recorder)
    assert (tmp_path / "job.dat").read_bytes() == OURS
    assert recorder_of(tmp_path / f"job.{recorder.pid}.dat") == recorder.pid


def test_no_message_goes_into_the_file_where_stderr_is_closed(tmp_path):
    (tmp_path / "job.dat").write_bytes(TEXT)
    command = ["sh", "-c", '"$0" run -o job.dat -- true <&- >&- 2>&-', PROGRAM]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert b"kept as" not in (tmp_path / "job.dat").read_bytes()
    assert not report(tmp_path / "job.dat")["input"]["lost"]


def test_the_report_is_on_the_file_that_was_written(tmp_path):
    first = started(tmp_path)
    said = run("run", "-o", "job.dat", "--", "true", cwd=tmp_path).stderr
    finish(first)
    assert f"wrote {names(tmp_path)[0]}:" in said and "snapshot" not in said
