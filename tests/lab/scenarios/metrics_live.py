"""The exporter on a live kernel: a leak is found while its pin is still open."""

SCRIPT = """
hfi1_up
rdmatrace metrics --only hfi1 --listen 9734 --textfile live.prom 2>told &
wait_for grep -q serving told
exec 7<>/dev/tcp/127.0.0.1/9734 # A client that never asks.
drive lab_hfi1 <<END
open
mmap 0x7e0000000000 16384
mmap 0x7e0000100000 65536
get 0x7e0000000000 16384
put 0
get 0x7e0000100000 65536
munmap 0x7e0000100000 65536
close
END
wait_for grep -q "^rdmatrace_registrations_total.* 2$" live.prom
[[ $KERNEL == 6.1 ]] || wait_for grep -q "rule=.pin-leak.* 1$" live.prom
exec 8<>/dev/tcp/127.0.0.1/9734
printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&8
cat <&8 >scraped
kill $!
wait $!
[[ -z $(ls /sys/kernel/tracing/instances) ]]
"""


def test_the_scrape(run):
    page = run.text("scraped")
    assert 'rdmatrace_registrations_total{device="unknown"} 2\n' in page
    assert "rdmatrace_lost_events_total 0\n" in page
    leaks = int(run.kernel != "6.1")  # 6.1 traces no release.
    assert f'rdmatrace_findings_total{{rule="pin-leak",level="warning"}} {leaks}\n' in page
