"""A process's series ends with it, however it ends and whatever it held."""

import re

KERNEL = "6.1"

SCRIPT = r"""
rxe_up
hfi1_up
mkfifo input
exec 3<>input
hold() { exec hold_regions hold 2 <input >"$1" 3>&-; }
shows() { grep -q "pid=\"$1\"" live.prom; }
lacks() { ! shows "$1"; }

hold early &
early=$!
wait_for test -s early
rdmatrace metrics --only probes,hfi1 --textfile live.prom 3>&- &
exporter=$!
wait_for test -s live.prom
hold killed &
killed=$!
# Its parent never waits for it.
(hold zombie & echo $! >zombie.pid && exec sleep 100 3>&-) &
parent=$!
mkfifo steps
drive lab_hfi1 <steps >/dev/null 3>&- &
pinner=$!
exec 4>steps
printf '%s\n' open 'mmap 0x7e0000000000 16384' 'get 0x7e0000000000 16384' >&4
wait_for test -s zombie
pids=($early $killed $(<zombie.pid) $pinner)
for pid in "${pids[@]}"; do wait_for shows $pid; done
cp live.prom before.prom

kill -KILL $killed
wait_for lacks $killed
cp live.prom between.prom
printf '%s\n' 'put 0' close >&4
exec 3>&- 4>&-
for pid in "${pids[@]}"; do wait_for lacks $pid; done
as_nobody verbs_mistakes memlock >/dev/null
as_nobody verbs_mistakes rnr-stall >/dev/null
wait_for grep -q 'registration-failed.* 1$' live.prom
wait_for grep -q '^rdmatrace_rnr_waits_total.*rxe0.* [1-9]' live.prom
wait_for lacks '[0-9]*'
kill $exporter $parent
wait $exporter
wait
rm input steps
"""


def pids(run, name):
    return set(re.findall(r'pid="(\d+)"', run.text(f"{name}.prom")))


def test_only_the_series_of_the_dead_go(run):
    killed = str(run.truth("region", "killed")[0]["pid"])
    assert len(pids(run, "before")) == 4
    assert pids(run, "between") == pids(run, "before") - {killed}
    assert not pids(run, "live")


def test_the_device_keeps_their_counts(run):
    def figure(name, page):
        return int(re.search(rf'rdmatrace_{name}{{device="rxe0"}} (\d+)', run.text(page))[1])

    assert figure("registrations_total", "live.prom") > figure("registrations_total", "before.prom")
    assert (figure("live_regions", "before.prom"), figure("live_regions", "live.prom")) == (6, 0)
