"""`run` as a launcher: what the program sees, signals, statuses and files."""

import os
import pty
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import tool
from traced import build, events, record, start, steps, wait_until

PARKED = [(7, 1), (7, 3)]
TRACER = "librdmatrace-verbs.so"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")


def installed(folder, tracer_in=None):
    """A copy of rdmatrace. An empty library stands in for the tracer."""
    (folder / "bin").mkdir(parents=True)
    if tracer_in:
        (folder / tracer_in).mkdir(parents=True, exist_ok=True)
        empty = ["cc", "-shared", "-x", "c", "/dev/null", "-o", folder / tracer_in / TRACER]
        subprocess.run(empty, check=True)
    return shutil.copy(tool.PROGRAM, folder / "bin")


def run_copy(program, folder, *command, **rest):
    done = subprocess.run([program, "run", *command], cwd=folder, capture_output=True, **rest)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(), " ".join(done.stderr.decode().split())


def test_streams_and_status_are_the_programs(tmp_path):
    done = record(tmp_path, "sh", "-c", "cat; echo oops >&2; exit 42", stdin="in", status=42)
    assert (done.stdout, done.stderr) == ("in", "oops\n")
    assert [path.name for path in tmp_path.iterdir()] == ["trace.dat"]
    assert events(tmp_path)[0].name == "rdmatrace_host"


@pytest.mark.parametrize("setting", [[], ["--ignore-signal=CHLD,HUP", "--block-signal=USR2"]])
def test_the_program_starts_with_the_signals_as_they_were(tmp_path, setting):
    def masks(*tracer):
        command = ["env", *setting, *tracer, "grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
        return subprocess.check_output(command, cwd=tmp_path)

    assert masks(tool.PROGRAM, "run", "-q", "--") == masks()


def test_a_script_with_no_first_line_runs_as_in_a_shell(tmp_path):
    (tmp_path / "script").write_text("echo ran\n")
    (tmp_path / "script").chmod(0o755)
    assert record(tmp_path, tmp_path / "script").stdout == "ran\n"


def test_streams_that_were_closed_stay_closed_and_harm_no_file(tmp_path):
    script = (
        '"$0" run -- sh -c "test ! -e /dev/fd/0 -a ! -e /dev/fd/1 -a ! -e /dev/fd/2" <&- >&- 2>&-'
    )
    subprocess.run(["sh", "-c", script, tool.PROGRAM], cwd=tmp_path, check=True)
    assert tool.report(tmp_path / "trace.dat")["verdict"]["result"] == "clean"


def test_a_reader_sees_the_end_when_the_program_closes_its_output(tmp_path):
    with start(tmp_path, "sh", "-c", "echo waiting; exec >&-; read x") as running:
        assert running.stdout.read() == b"" and running.poll() is None


def test_a_program_that_cannot_start_leaves_the_old_file(tmp_path):
    (tmp_path / "trace.dat").write_text("old")
    missing = record(tmp_path, "no-such-program", status=127)
    assert "cannot run no-such-program: No such file" in missing.stderr
    assert "Permission denied" in record(tmp_path, tmp_path / "trace.dat", status=126).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "options, said",
    [
        (["-o", "/proc/missing/trace.dat"], "cannot make the folder /proc/missing"),
        (["-o", "a%q"], "%h, %p or %%"),
        (["-o", "a%"], "%h, %p or %%"),
        (["-o", "-"], "the name of a file"),
        (["--buffer", "2G"], "4K to 1G"),
        (["-o", "/dev/null", "--fail-on", "error"], "regular file"),
    ],
)
def test_bad_options_start_nothing(tmp_path, options, said):
    done = tool.run("run", *options, "touch", "started", cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_program_itself_is_no_output(tmp_path):
    program = shutil.copy("/bin/true", tmp_path)
    done = tool.run("run", "-o", program, "--", program)
    assert done.returncode == 2 and "it is the program" in done.stderr
    assert Path(program).read_bytes() == Path("/bin/true").read_bytes()


def test_no_command():
    done = tool.run("run")
    assert done.returncode == 2 and "name the program" in done.stderr


def test_host_and_pid_in_the_name(tmp_path):
    done = tool.run("run", "-o", "%h.%p.%%", "sh", "-c", "echo $PPID", cwd=tmp_path)
    assert (tmp_path / f"{socket.gethostname()}.{done.stdout.strip()}.%").exists()


def test_the_report_and_fail_on(tmp_path):
    fault = (build("pins.c"), "insert 1 4096 9")
    done = record(tmp_path, *fault, options=[])
    assert done.stdout == "" and "pin-refcount" in done.stderr
    assert record(tmp_path, *fault, options=["-q", "--fail-on", "error"], status=1).stderr == ""
    record(tmp_path, fault[0], "insert 1 4096 2", options=["--fail-on", "error"])
    record(tmp_path, "sh", "-c", '"$@"; exit 3', "-", *fault, options=["--fail-on=error"], status=3)


def test_parked_records_stay_out_of_a_clean_exit(tmp_path):
    record(tmp_path, build("steps.c"), "park")
    assert steps(tmp_path) == []


def test_sigusr1_writes_parked_records_and_the_program_goes_on(tmp_path):
    with start(tmp_path, build("steps.c"), "park") as running:
        running.send_signal(signal.SIGUSR1)
        wait_until(lambda: steps(tmp_path) == PARKED)
    assert running.returncode == 0 and steps(tmp_path) == PARKED


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2])
def test_signals_are_passed_on_and_parked_records_written_once(tmp_path, number):
    with start(tmp_path, "env", "--default-signal", build("steps.c"), "park") as running:
        running.send_signal(number)
        assert running.wait(30) == 128 + number
    assert steps(tmp_path) == PARKED
    assert events(tmp_path)[-1].text.endswith("how=KILLED")


OTHERS = "RTMIN RTMAX PWR WINCH XCPU PIPE ABRT SEGV URG CONT TSTP VTALRM CHLD".split()


@pytest.mark.parametrize("name", OTHERS)
def test_any_other_signal_reaches_the_program(tmp_path, name):
    number = getattr(signal, f"SIG{name}")
    script = (
        f"import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [{number:d}]); "
        f"print('waiting', flush=True); exit(signal.sigtimedwait([{number:d}], 30).si_signo)"
    )
    with start(tmp_path, sys.executable, "-c", script) as running:
        running.send_signal(number)
        assert running.wait(60) == number


COUNTS_SIGNALS = """
import os, signal, sys
first, last = signal.SIGRTMIN, signal.SIGRTMIN + 1
signal.pthread_sigmask(signal.SIG_BLOCK, [first, last])
if sys.argv[1:]:
    os.setpgid(0, 0)
print("waiting", flush=True)
while signal.sigwait([first, last]) == first:
    print("got", flush=True)
"""


@pytest.mark.parametrize("where", [[], ["in a group of its own"]])
def test_a_signal_to_the_whole_group_arrives_once(tmp_path, where):
    with start(tmp_path, sys.executable, "-c", COUNTS_SIGNALS, *where, process_group=0) as running:
        wait_until((tmp_path / "trace.dat").exists)
        os.killpg(running.pid, signal.SIGRTMIN)
        assert running.stdout.readline() == b"got\n"
        running.send_signal(signal.SIGRTMIN + 1)
        assert running.stdout.read() == b""


def test_one_to_run_alone_still_arrives_after_that(tmp_path):
    with start(tmp_path, sys.executable, "-c", COUNTS_SIGNALS, process_group=0) as running:
        children = Path(f"/proc/{running.pid}/task/{running.pid}/children")
        wait_until((tmp_path / "trace.dat").exists)
        before = children.read_text().split()
        os.killpg(running.pid, signal.SIGRTMIN)
        wait_until(lambda: set(children.read_text().split()) - set(before))
        running.send_signal(signal.SIGRTMIN)
        assert [running.stdout.readline() for _ in range(2)] == [b"got\n"] * 2
        running.send_signal(signal.SIGRTMIN + 1)


def test_signals_to_the_group_and_to_run_in_turn_are_never_too_few(tmp_path):
    with start(tmp_path, sys.executable, "-c", COUNTS_SIGNALS, process_group=0) as running:
        for _ in range(10):
            os.killpg(running.pid, signal.SIGRTMIN)
            running.send_signal(signal.SIGRTMIN)
        running.send_signal(signal.SIGRTMIN + 1)
        assert running.stdout.read().count(b"got") >= 20


@pytest.mark.parametrize("keys, status", [(b"seven\n", 7), (b"\x03", 128 + signal.SIGINT)])
def test_a_program_that_takes_a_group_of_its_own_keeps_the_terminal(tmp_path, keys, status):
    script = (
        "import os; os.setpgid(0, 0); os.execlp('sh', 'sh', '-c', 'echo waiting; read x; exit 7')"
    )
    program = [sys.executable, "-c", script]
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(tmp_path)
        os.execvp("env", ["env", "--default-signal", tool.PROGRAM, "run", "-q", "--", *program])
    assert os.read(terminal, 100).startswith(b"waiting")
    wait_until(lambda: os.tcgetpgrp(terminal) != pid)
    os.write(terminal, keys)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == status
    os.close(terminal)


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_run_stops_and_goes_on_with_its_program(tmp_path):
    script = "echo waiting; echo $$; read x; true"
    with start(tmp_path, "env", "--default-signal", "sh", "-c", script, process_group=0) as running:
        program = int(running.stdout.readline())
        running.send_signal(signal.SIGTSTP)
        wait_until(lambda: state(running.pid) == state(program) == "T")
        running.send_signal(signal.SIGCONT)
    assert running.returncode == 0


def test_a_program_that_is_stopped_by_another_does_not_stop_run(tmp_path):
    with start(tmp_path, "sh", "-c", "echo waiting; echo $$; kill -STOP $$") as running:
        program = int(running.stdout.readline())
        wait_until(lambda: state(program) == "T")
        os.kill(program, signal.SIGCONT)
        assert running.wait(30) == 0


def test_a_program_that_handles_the_signal_decides(tmp_path):
    with start(tmp_path, "sh", "-c", "trap 'exit 5' TERM; echo waiting; read x") as running:
        running.terminate()
        assert running.wait(30) == 5


def test_killing_run_leaves_a_readable_file_and_the_program_running(tmp_path):
    with start(tmp_path, build("steps.c"), "flood") as running:
        wait_until(lambda: len(steps(tmp_path)) == 10)
        running.kill()
        running.stdin.write(b"\n")
        assert running.stdout.readline() == b"waiting\n"
    assert len(steps(tmp_path)) == 10


def test_a_process_that_outlives_the_command_is_a_note(tmp_path):
    script = 'exec 3<&0; "$0" flood <&3 | { head -1 >"$1"; } & until [ -s "$1" ]; do :; done'
    command = ["sh", "-c", script, build("steps.c"), tmp_path / "ready"]
    run = [tool.PROGRAM, "run", "-q", "-o", tmp_path / "trace.dat", *command]
    with subprocess.Popen(run, stdin=subprocess.PIPE) as running:
        assert running.wait(30) == 0
    assert any("outlived" in event.text for event in events(tmp_path, "rdmatrace_unavailable"))


@pytest.mark.parametrize("prefix", ["plain", "a space"])
def test_the_tracer_is_found_and_the_users_preload_kept(tmp_path, prefix):
    program = installed(tmp_path / prefix, "bin")
    theirs = build("library.c", "-shared", "-fPIC")
    environment = {**os.environ, "LD_PRELOAD": theirs, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    maps, report = run_copy(program, tmp_path, "cat", "/proc/self/maps", env=environment)
    assert TRACER in maps and str(theirs) in maps
    assert "could not trace" not in report


def test_a_missing_tracer_or_a_static_program_is_not_visible(tmp_path):
    _, report = run_copy(installed(tmp_path / "bare"), tmp_path, "true")
    assert "not-visible" in report and f"{TRACER} was not found" in report
    static = build("macros.c", "-static")
    _, report = run_copy(installed(tmp_path / "whole", "bin"), tmp_path, static)
    assert "not-visible" in report and "linked statically" in report


def test_a_program_built_with_address_sanitizer(tmp_path):
    program = build("macros.c", "-fsanitize=address", compiler="gcc")
    assert run_copy(installed(tmp_path, "bin"), tmp_path, program)[0] == "on\n"


@needs_root
def test_a_setuid_program_is_not_visible(tmp_path):
    program = shutil.copy("/bin/true", tmp_path)
    os.chown(program, 65534, 65534)
    os.chmod(program, 0o4700)
    assert "setuid" in run_copy(installed(tmp_path, "bin"), tmp_path, program)[1]


@needs_root
def test_another_user_and_a_program_that_drops_to_one():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, 65534, 65534)
        program, steps_copy = installed(folder, "bin"), shutil.copy(build("steps.c"), folder)
        run_copy(program, folder, steps_copy, "detach", user=65534, group=65534)
        assert len(steps(folder)) == 4
        drop = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        run_copy(program, folder, *drop, steps_copy, "plain", "0", "3")
        assert len(steps(folder)) == 3


def test_no_room_for_a_buffer_is_no_overflow(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10 << 20, 10 << 20))

    said = record(tmp_path, build("steps.c"), "plain", 0, 3, options=[], preexec_fn=limit).stderr
    assert "3 lost" in said and "'ulimit -f' left no room" in said and "Inconclusive" in said
    assert "overflow" not in said and "--buffer" not in said


@pytest.mark.parametrize(
    "first, second, files",
    [
        ({"RANK": "0"}, {"RANK": "1"}, 2),
        ({"PMIX_RANK": "0", "PMIX_NAMESPACE": "a"}, {"PMIX_RANK": "1", "PMIX_NAMESPACE": "a"}, 2),
        ({"PMIX_RANK": "0", "PMIX_NAMESPACE": "a"}, {"PMIX_RANK": "1", "PMIX_NAMESPACE": "b"}, 1),
        ({"RANK": "1"}, {"RANK": "1"}, 1),
        ({}, {"RANK": "1"}, 1),
    ],
)
def test_a_rank_spares_the_file_of_a_sibling_that_has_finished(tmp_path, first, second, files):
    record(tmp_path, "false", status=1, env=os.environ | first)
    said = record(tmp_path, "true", env=os.environ | second).stderr
    assert len(list(tmp_path.iterdir())) == files and ("taken" in said) == (files == 2)
    assert len(tool.report(tmp_path / "trace.dat")["job"]["ranks"]) == files - 1
