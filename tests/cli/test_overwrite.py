"""No output takes the place of a recording, and no temporary file is left."""

import gzip
import lzma
import os
import re
import resource
import signal
import subprocess

import pytest
from dat_ticks import Ticks
from filesystems import LOCAL, NFS, WITHOUT_LINKS, names, need_unnamed_files, rdmatrace_without
from perffile import PerfFile
from tool import FIXTURES, PROGRAM, ROOT, run

FAULT = FIXTURES / "nfs-unmap-fault.edited.txt"
TEXT, DAT = FAULT.read_bytes(), (FIXTURES / "nfs-clean.dat").read_bytes()
WRITERS = [["report", "--fail-on=never", "--html"], ["export", "-o"], ["metrics", "--textfile"]]
each_writer = pytest.mark.parametrize("writer", WRITERS, ids=lambda words: words[0])

RECORDINGS = {
    "ours": DAT,
    "version 6": Ticks(version=6).fill(9).build(),
    "version 7": Ticks().fill(9).build(),
    "killed": (ROOT / "tests" / "releases" / "1" / "run-killed.dat").read_bytes(),
    "cut off": DAT[:40],
    "perf.data": PerfFile().build(),
    "text": TEXT,
    "a mail": b"Hello,\n" + b"it hangs.\n" * 50_000 + re.sub(rb"(?m)^", b"> ", TEXT),
    "a web page": b"<!DOCTYPE html>\n<title>Bug 7</title><pre>\n" + TEXT,
    "no columns": re.sub(rb"(?m)^.*\d: (?=xprtrdma)", b"", TEXT),
    "UTF-16": TEXT.decode().encode("utf-16"),
    "gzip": gzip.compress(DAT),
    "xz": lzma.compress(TEXT),
    "xz, cut off": lzma.compress(DAT)[:30],
}
OTHERS = {
    "empty": b"",
    "prose": b"Remember the milk.\n",
    "settings": b"version = 3\nmax_size: 5\n",
    "binary": bytes(range(256)),
    "gzip": gzip.compress(b"Remember the milk.\n"),
}


def assert_refused(done, path, content):
    assert done.returncode == 2 and path.name in done.stderr and "another file" in done.stderr
    assert path.read_bytes() == content


@each_writer
@pytest.mark.parametrize("kind", RECORDINGS)
def test_a_recording_is_left_alone(tmp_path, writer, kind):
    (tmp_path / "out").write_bytes(RECORDINGS[kind])
    assert_refused(run(*writer, tmp_path / "out", FAULT), tmp_path / "out", RECORDINGS[kind])
    assert names(tmp_path) == ["out"]


@each_writer
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_also_behind_a_link(tmp_path, writer, link):
    (tmp_path / "real").write_bytes(DAT)
    link(tmp_path / "real", tmp_path / "out")
    assert_refused(run(*writer, tmp_path / "out", FAULT), tmp_path / "out", DAT)


def test_also_by_live_metrics(tmp_path):
    (tmp_path / "out").write_bytes(DAT)
    # With no folders there is no tracefs instance, so this cannot trace the host even if it fails.
    command = [*rdmatrace_without("folders"), "metrics", "--textfile", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert_refused(done, tmp_path / "out", DAT)


@each_writer
@pytest.mark.parametrize("name", ["out", "symbolic", "hard", "-"])
def test_an_input_is_left_alone_even_with_no_events(tmp_path, writer, name):
    out = tmp_path / "out"
    out.write_bytes(b"# tracer: nop\n")
    os.symlink(out, tmp_path / "symbolic")
    os.link(out, tmp_path / "hard")
    with out.open() as stdin:
        command = [PROGRAM, *writer, out, name]
        done = subprocess.run(command, stdin=stdin, cwd=tmp_path, capture_output=True, text=True)
    assert_refused(done, out, b"# tracer: nop\n")


@each_writer
@pytest.mark.parametrize("kind", OTHERS)
def test_another_file_is_replaced(tmp_path, writer, kind):
    (tmp_path / "out").write_bytes(OTHERS[kind])
    assert run(*writer, tmp_path / "out", FAULT).returncode == 0
    assert (tmp_path / "out").read_text() == run(*writer, "-", FAULT).stdout


@each_writer
@pytest.mark.parametrize("earlier", [*([*words, "-"] for words in WRITERS), ["report", "--json"]])
def test_an_earlier_output_is_replaced(tmp_path, writer, earlier):
    (tmp_path / "out").write_text(run(*earlier, FAULT).stdout)
    assert run(*writer, tmp_path / "out", FIXTURES / "hfi1-clean.dat").returncode == 0
    assert "nfs-unmap-fault" not in (tmp_path / "out").read_text()


@each_writer
def test_a_pipe_is_written_and_not_read(tmp_path, writer):
    os.mkfifo(tmp_path / "out")
    with subprocess.Popen([PROGRAM, *writer, tmp_path / "out", FAULT], stdout=subprocess.DEVNULL):
        written = (tmp_path / "out").read_text()
    assert written == run(*writer, "-", FAULT).stdout


def start_writing(folder, features, writer=WRITERS[1], signals="--default-signal"):
    """Returns the process, with its output open, and the pipe that it waits on."""
    os.mkfifo(folder / "in")
    running = subprocess.Popen(
        ["env", signals, *rdmatrace_without(features), *writer, "out", "in"],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    )
    pipe = (folder / "in").open("wb")
    pipe.write(b"#\n" * 200_000)  # More than a pipe holds.
    pipe.flush()
    return running, pipe


def test_a_recording_that_appears_meanwhile_is_left_alone(tmp_path):
    running, pipe = start_writing(tmp_path, LOCAL)
    (tmp_path / "out").write_bytes(DAT)
    with pipe:
        pipe.write(TEXT)
    assert running.wait(60) == 2
    assert (tmp_path / "out").read_bytes() == DAT and names(tmp_path) == ["in", "out"]


@pytest.mark.parametrize("writer", WRITERS[:2], ids=lambda words: words[0])
@pytest.mark.parametrize(
    "features, name",
    [(LOCAL, "SIGKILL"), (LOCAL, "SIGTERM")]
    + [(NFS, "SIG" + name) for name in "TERM INT HUP QUIT PIPE XFSZ USR1 ABRT PWR RTMIN".split()],
)
def test_no_signal_leaves_a_file(tmp_path, writer, features, name):
    if features == LOCAL:
        need_unnamed_files(tmp_path)
    (tmp_path / "out").write_text("earlier")
    running, pipe = start_writing(tmp_path, features, writer)
    with pipe:
        # report is still copying its input, to a file that never has a name.
        assert len(names(tmp_path)) == (3 if features == NFS and "export" in writer else 2)
        running.send_signal(signal.Signals[name])
        assert running.wait(60) == -signal.Signals[name]
    assert names(tmp_path) == ["in", "out"] and (tmp_path / "out").read_text() == "earlier"


@pytest.mark.parametrize("features", [LOCAL, NFS, WITHOUT_LINKS])
def test_a_signal_that_is_ignored_or_harmless_costs_nothing(tmp_path, features):
    running, pipe = start_writing(tmp_path, features, signals="--ignore-signal=HUP")
    with pipe:
        for number in signal.SIGHUP, signal.SIGWINCH, signal.SIGCHLD, signal.SIGCONT:
            running.send_signal(number)
        pipe.write(TEXT)
    assert running.wait(60) == 0
    assert names(tmp_path) == ["in", "out"] and "traceEvents" in (tmp_path / "out").read_text()


@pytest.mark.parametrize("features", [LOCAL, NFS])
def test_the_umask_applies(tmp_path, features):
    command = [*rdmatrace_without(features), "export", "-o", tmp_path / "out", FAULT]
    subprocess.run(command, check=True, umask=0o027)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o640
