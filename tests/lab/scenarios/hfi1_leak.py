"""The client never drops its reference to a node whose memory is unmapped."""

from tool import only, rules

SCRIPT = """
hfi1_up
rdmatrace record --only hfi1 -- drive lab_hfi1 <<END
open
# Apart, because splitting a mapping invalidates all of the 2 MiB around the cut.
mmap 0x7e0000000000 16384
mmap 0x7e0000100000 65536
mmap 0x7e0000200000 4096
get 0x7e0000000000 16384
put 0
get 0x7e0000100000 65536
get 0x7e0000200000 4096
put 2
munmap 0x7e0000100000 65536
munmap 0x7e0000000000 16384
sleep 20
close
END
"""


def test_pins(run):
    result, [leaked] = run.check_pins()
    if run.kernel == "6.1":  # It traces no release, and the report must say so.
        assert rules(result) == ["not-visible"]
    else:
        assert rules(result) == ["pin-leak"]
        assert only(result, "pin-leak")["object"]["addr"] == leaked["addr"]
