"""The same programs traced and untraced: the tracer changes nothing, and says what it gave up."""

import subprocess

import pytest

import tool
from standin import FAILED, PROGRAMS, TRACER, UNMAPPED, Trace, needs_standin
from traced import build, record

pytestmark = needs_standin
ASTRAY = ["the requests of some queues"]
DISPLACED = "the unmapping of registered memory"


def both(folder, program, case):
    untraced = subprocess.run(
        [PROGRAMS / program, case], capture_output=True, text=True, timeout=60
    )
    assert untraced.returncode == 0, untraced.stderr
    trace = Trace(folder, program, case)
    assert trace.output == untraced.stdout
    return trace


@pytest.mark.parametrize(
    "case",
    [
        "refused_unread",
        "refused_for_other_reasons",
        "more_than_promised",
        "destroy_in_batch",
        "devx_modify",
        "batch_across_threads",
    ],
)
def test_the_queue_is_still_followed_after(tmp_path, case):
    trace = both(tmp_path, "odd_cases", case)
    errors = [rule for rule in trace.rules("error") if rule != "operation-failed"]
    assert not trace.notes() and errors == ["out-of-range"]


@pytest.mark.parametrize(
    "case",
    [
        "cyclic_chains",
        "modify_in_batch",
        "batch_never_ended",
        "post_in_handler",
        "jump_from_handler",
    ],
)
def test_a_queue_that_cannot_be_followed_still_has_its_failures(tmp_path, case):
    trace = both(tmp_path, "odd_cases", case)
    assert trace.notes() == ASTRAY
    assert [(r["status"], r["posted"]) for r in trace.requests(FAILED)] == [(4, 0)]


def test_a_handler_that_tears_down_in_the_middle_of_a_post(tmp_path):
    trace = both(tmp_path, "odd_cases", "destroy_in_handler")
    assert trace.said == {"destroyed": 0, "released": 0} and not trace.rules("error", "warning")


def test_a_reregistration_gets_its_own_arguments(tmp_path):
    trace = both(tmp_path, "odd_cases", "rereg")
    assert trace.said["moved"] and trace.said["refused"]
    first, moved, _ = trace.named("verbs_reg_mr")
    assert moved["access"] == first["access"] and moved["pd"] != first["pd"]


def test_a_cq_that_cannot_give_qp_numbers_is_made_without(tmp_path):
    assert both(tmp_path, "odd_cases", "cq_flags").notes() == ["the completions of an extended CQ"]


@pytest.mark.parametrize("case, count", [("unmap_in_handler", 2000), ("unmap_on_a_small_stack", 2)])
def test_every_unmap_in_a_signal_handler_is_recorded(tmp_path, case, count):
    assert len(both(tmp_path, "odd_cases", case).named("verbs_unmap")) == count


def test_a_slow_counter_holds_up_no_other_thread(tmp_path):
    counters = tmp_path / "ports" / "1" / "hw_counters"
    counters.mkdir(parents=True)
    (counters / "rcvd_rnr_err").write_text("9\n")
    trace = Trace(tmp_path, "odd_cases", "slow_counter")
    assert not trace.notes() and [r["rnr_naks"] for r in trace.requests(FAILED)] == [3]


@pytest.mark.parametrize(
    "case, looks, lost",
    [
        ("anonymous_pages_unmapped", 0, 1),
        ("anonymous_pages_mapped_twice", 1, 0),
        ("file_pages_unmapped", 1, 1),
    ],
)
def test_the_mappings_are_read_under_no_lock_and_only_if_in_doubt(tmp_path, case, looks, lost):
    trace = Trace(tmp_path, "odd_cases", case)
    assert (trace.said["looks"], len(trace.requests(UNMAPPED))) == (looks, lost)
    assert not trace.notes()


def with_ucx(folder, program):
    if not (PROGRAMS / program).exists():
        pytest.skip("UCX was not installed at the build")
    return both(folder, program, "both_hooks")


@pytest.mark.parametrize("program", ["ucx_direct", "ucx_indirect", "ucx_late"])
def test_ucx_and_the_tracer_both_hear_of_each_unmap(tmp_path, program):
    trace = with_ucx(tmp_path, program)
    assert trace.said == {"told_of_free": 1, "told_of_munmap": 1}
    assert trace.columns("verbs_unmap", "how") == [("free",), ("munmap",)]
    assert trace.rules("error") == ["use-after-unmap"] and not trace.notes()


# Behind another library, UCX 1.13 deadlocks by itself in this mode.
@pytest.mark.parametrize("program", ["ucx_direct", "ucx_late"])
def test_hooks_that_take_the_place_of_ours_are_a_note(tmp_path, program, monkeypatch):
    monkeypatch.setenv("UCX_MEM_MMAP_HOOK_MODE", "reloc")
    trace = with_ucx(tmp_path, program)
    assert trace.said["told_of_munmap"] and DISPLACED in trace.notes()


OWN_MUNMAP = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>
static int (*next)(void *, size_t);
__attribute__((constructor))
static void find(void) { next = CHAINS ? dlsym(RTLD_NEXT, "munmap") : 0; }
int munmap(void *at, size_t size) { return next ? next(at, size) : syscall(SYS_munmap, at, size); }
"""


@pytest.mark.parametrize("chains", [0, 1])
def test_a_munmap_in_front_of_ours_is_a_note_unless_it_calls_ours(tmp_path, chains):
    (tmp_path / "own.c").write_text(OWN_MUNMAP)
    library = build(tmp_path / "own.c", "-shared", "-fPIC", f"-DCHAINS={chains}")
    trace = Trace(
        tmp_path, "env", f"LD_PRELOAD={library}:{TRACER}", PROGRAMS / "memory_cases", "unmap"
    )
    assert (len(trace.named("verbs_unmap")), trace.notes()) == (chains, [DISPLACED] * (1 - chains))


WAYS = "execl execlp execle execv execve execvpe posix_spawn posix_spawnp".split()


def notes(folder):
    found = tool.json_lines("print", folder / "trace.dat", "-e", "rdmatrace_unavailable")
    return [event["fields"]["what"] for event in found]


@pytest.mark.parametrize("way", WAYS)
def test_a_wrapper_that_sets_ld_preload_gets_both_libraries(tmp_path, way):
    maps = record(tmp_path, PROGRAMS / "starting", way, "/bin/cat", "/proc/self/maps").stdout
    assert TRACER.name in maps and "/libm.so" in maps and not notes(tmp_path)
    record(tmp_path, PROGRAMS / "starting", way, "/no/such/program", "x", status=9)
    assert not notes(tmp_path)


def test_a_fault_is_found_behind_such_a_wrapper(tmp_path):
    trace = Trace(tmp_path, "env", "LD_PRELOAD=libm.so.6", PROGRAMS / "verbs_linked")
    assert trace.rules("error", "note") == ["stale-key"]


@pytest.mark.parametrize(
    "command, name",
    [
        ([PROGRAMS / "starting", "system", "true", "x"], "sh"),
        ([PROGRAMS / "starting", "popen", "true", "x"], "sh"),
        (["env", "-i", "/bin/true"], "true"),
        (["env", "-u", "LD_PRELOAD", "true"], "true"),
    ],
)
def test_a_program_that_goes_untraced_is_named(tmp_path, command, name):
    record(tmp_path, *command)
    assert notes(tmp_path) == [f"the programs '{name}'"]
    assert tool.report(tmp_path / "trace.dat")["verdict"]["result"] == "inconclusive"


def test_so_is_a_static_one_behind_a_shell(tmp_path):
    record(tmp_path, "sh", "-c", '"$0"; "$0"; /bin/true', build("macros.c", "-static"))
    assert notes(tmp_path) == ["the programs 'macros'"]


def test_an_environment_that_was_emptied_stays_empty(tmp_path):
    assert record(tmp_path, "env", "-i", "A=1", "/usr/bin/env").stdout == "A=1\n"


def test_what_shells_and_libc_start_is_traced(tmp_path):
    script = "import os, subprocess; os.system('true'); subprocess.run(['sh', '-c', 'ls | cat'])"
    record(tmp_path, "/usr/bin/python3", "-c", script, cwd=tmp_path)
    assert not notes(tmp_path)


def test_a_wrapper_that_sets_asan_options_keeps_them(tmp_path):
    program = build("macros.c", "-fsanitize=address", compiler="gcc")
    wrapper = "env", "ASAN_OPTIONS=detect_leaks=0"
    assert record(tmp_path, *wrapper, program).stdout == "on\n"
    assert record(tmp_path, *wrapper, "printenv", "ASAN_OPTIONS").stdout == "detect_leaks=0\n"


@pytest.mark.parametrize("value", ["libm.so.6", ""])
def test_a_wrapper_that_starts_itself_until_it_sees_its_own_value(tmp_path, value):
    script = tmp_path / "wrapper"
    again = f'[ "$LD_PRELOAD" = "{value}" ] || LD_PRELOAD={value} exec sh "$0"'
    script.write_text(f"{again}\ncat /proc/self/maps\n")
    assert TRACER.name in record(tmp_path, "sh", script).stdout and not notes(tmp_path)
