"""top on the running kernel: it counts NFS's regions, and leaves tracefs as it found it."""

SCRIPT = r"""
nfs_up
unchanged() { [[ -z $(ls /sys/kernel/tracing/instances) ]]; }

rdmatrace top -b -n 3 -d 100ms --only nfs >counted
unchanged

rdmatrace top -d 200ms --only nfs >frames &
top=$!
wait_for test -s frames
dd if=/dev/zero of="$NFS/top" bs=64k count=8 oflag=direct
wait_for grep -qF '[nfs]' frames
kill -INT $top
wait $top
unchanged

rdmatrace top -d 50ms --only nfs | head -1 >first
unchanged

# script gives it a terminal. The key waits for the first picture.
press() { wait_for grep -qs 'q quit' "$1" && printf %b "$2"; }
for key in q '\003'; do
    rm -f screen
    press screen "$key" | TERM=xterm script -qefc 'exec rdmatrace top --only nfs' screen >/dev/null
    grep -qF $'\033[?1049l' screen
    unchanged
done
"""


def test_it_prints_as_many_frames_as_asked(run):
    assert run.text("counted").count("rdmatrace top  live") == 3


def test_the_kernel_user_has_a_row(run):
    rows = [line.split() for line in run.text("frames").splitlines() if line.endswith("[nfs]")]
    assert any(float(row[6]) > 0 for row in rows)
    assert rows[-1][7] != "-"
    assert "error:" not in run.text("frames")
