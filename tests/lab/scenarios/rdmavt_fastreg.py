"""Fast-registered regions of every shape, with maps that fall short and one that is refused."""

SCRIPT = """
rdmavt_up
rdmatrace record --only rdmavt -- drive lab_rdmavt <<END
connect 0 7 20
allocate 0 8
map 0 0 0 4096 0x4000 4096 0x8000 4096
register 0 0
map 0 512 0x10000 8192 0x14000 1000 # reused, with an offset
allocate 1 8
map 1 0 0x18064 5000 # starts inside a page
allocate 2 8
map 2 0 0x20000 4096 0x22000 2000 0x24000 4096 # stops at the gap
allocate 3 2
map 3 0 0x28000 16384 # stops when the region is full
allocate 4 300
map 4 0 0x40000 0x104000 # more than one table of pages
map 1 8192 0x30000 4096 # the offset is past the end
free 0
free 1
free 2
free 3
free 4
destroy 0
END
"""


def test_regions(run):
    run.check_regions()
