"""record leaves tracefs as it found it, however it ends, and keeps what it had."""

import tool
from record_helpers import HELPERS, ticks

SCRIPT = (
    HELPERS
    + r"""
state() {
    ls $TRACING/instances
    cat $TRACING/{set_event,tracing_on,trace_clock,trace_options,dynamic_events}
    # Older kernels allocate the top buffer at the first use of any.
    sed -E 's/.*expanded: ([0-9]+).*/\1/' $TRACING/buffer_size_kb | xargs -I{} expr {} / 16
}
state >before
unchanged() { state | diff before -; }

exits 7 rdmatrace record $TICKS -o normal.dat -- bash -c 'cd /; exit 7'
unchanged

for signal in INT TERM HUP; do
    start $signal $TICKS
    tick 10
    kill -$signal $recorder
    wait $recorder
    unchanged
done

start command $TICKS -- sleep 100
kill -TERM $recorder
exits 143 wait $recorder
rdmatrace record $TICKS -o timed.dat --duration 200ms -- sleep 100
unchanged

mkdir small
mount -t tmpfs -o size=64k small small
exits 2 rdmatrace record -e raw_syscalls -o small/full.dat -- \
    dd if=/dev/zero of=/dev/null bs=1 2>full.log
unchanged
ls -A small >full.files
cp small/full.dat .
exits 2 rdmatrace record $TICKS -o small/full.dat -- true 2>still-full.log
cmp full.dat small/full.dat
umount small
unchanged

# One is killed while another runs. A third clears up after it, and disturbs nothing else.
mkdir $TRACING/instances/rdmatrace-mine
start survivor $TICKS
survivor=$recorder
start killed $TICKS
tick 20
saved() { [[ $(rdmatrace print -e sys_enter_chdir killed.dat | grep -c chdir) == 20 ]]; }
wait_for saved
kill -KILL $recorder
exits 137 wait $recorder
[[ $(<$TRACING/instances/rdmatrace-$recorder-0/tracing_on) == 0 ]]
rdmatrace record $TICKS -o third.dat -- true
[[ ! -e $TRACING/instances/rdmatrace-$recorder-0 ]]
tick 5
kill -INT $survivor
wait $survivor
rmdir $TRACING/instances/rdmatrace-mine
unchanged
[[ $(stat -c %a normal.dat killed.dat) == $'600\n600' && -z $(find . -name '.rdmatrace*') ]]
chmod a+r ./*.dat
"""
)


def test_every_end_leaves_a_whole_file(run):
    assert ticks(run / "normal.dat") == 1
    for name in "INT", "TERM", "HUP":
        assert ticks(run / f"{name}.dat") == 10
        assert not run.report(trace=f"{name}.dat")["input"]["lost"]


def test_a_killed_recording_is_readable_and_says_that_it_is_cut(run):
    assert ticks(run / "killed.dat") == 20
    assert "cut short" in tool.run("report", run / "killed.dat").stderr
    assert run.report(trace="killed.dat")["input"]["lost"]


def test_the_other_recording_goes_on(run):
    assert ticks(run / "survivor.dat") == 25


def test_a_full_disk_is_explained_and_keeps_what_fitted(run):
    assert "full.dat: No space left on device; make room" in run.text("full.log")
    assert run.text("full.files") == "full.dat\n"
    assert run.report(trace="full.dat")["input"]["events"] > 100
    assert len(run.text("still-full.log").splitlines()) == 1
