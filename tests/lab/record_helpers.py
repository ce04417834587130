"""For the record_* scenarios. A tick is a chdir call, which nothing else in the guest makes."""

import tool

HELPERS = r"""
TRACING=/sys/kernel/tracing
modprobe ib_core
TICKS="--only core -e syscalls:sys_enter_chdir"

tick() { for ((i = 0; i < $1; i++)); do cd .; done; }

# exits STATUS COMMAND...
exits() {
    local status=0
    "${@:2}" || status=$?
    ((status == $1))
}

# start NAME OPTION...: records to NAME.dat in the background, as $recorder.
start() {
    rdmatrace record -o "$1.dat" "${@:2}" >"$1.out" 2>"$1.log" &
    recorder=$!
    wait_for grep -qs ': recording' "$1.log"
}
"""


def ticks(path):
    return tool.run("print", "-e", "sys_enter_chdir", path).stdout.count("sys_chdir(")
