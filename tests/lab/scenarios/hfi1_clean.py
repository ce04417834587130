"""The pin cache with hits, an eviction, and an invalidation of a node that is still in use."""

from tool import rules

SCRIPT = """
hfi1_up
rdmatrace record --only hfi1 -- drive lab_hfi1 <<END
open
# Apart, because splitting a mapping invalidates all of the 2 MiB around the cut.
mmap 0x7e0000000000 16384
mmap 0x7e0000100000 32768
mmap 0x7e0000200000 4096
mmap 0x7e0000300000 65536
get 0x7e0000000000 16384
put 0
get 0x7e0000100000 32768
put 1
get 0x7e0000200000 4096
put 2
get 0x7e0000300000 65536
get 0x7e0000100000 32768
put 1
evict 1
munmap 0x7e0000100000 32768
munmap 0x7e0000300000 65536
sleep 20
put 3
close
END
"""


def test_pins(run):
    result, leaked = run.check_pins()
    assert not leaked and not rules(result, "error", "warning")
