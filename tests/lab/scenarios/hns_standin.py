"""A STAND-IN: the events have the hns layout, but no hns code runs and the values are made up."""

SCRIPT = """
hns_standin_up
rdmatrace record --only hns -- drive lab_hns_standin <<END
buffer 1 12 0 131072 2
region 0xffffb2968000 131072 512 1 1 4 0
region 0 0 768 2 0 0 3 # a DMA region, with no buffer
buffer 1 12 1 262144 1
region 0 262144 1024 2 1 64 1 # fast-reg
buffer 3 12 0 32768 2 4096 1 16384 2 # a QP's, so no region follows
buffer 1 12 0 0x140000000 2 # 5 GiB, cut to 32 bits
region 0xfffe00000000 0x140000000 1280 1 2 1310720 0
END
"""


def test_regions(run):
    run.check_regions()
