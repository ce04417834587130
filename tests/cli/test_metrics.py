"""The exporter, on recordings. The lab runs it on a live kernel."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from storagetrace import NFS, Storage
from tool import FIXTURES, PROGRAM, ROOT, report, run
from verbstrace import VerbsTrace

FAULT = FIXTURES / "nfs-unmap-fault.edited.txt"
STORAGE_ALERTS = """RdmaConnectionDown RdmaConnectionFlaps RdmaConnectsFail RdmaIoSlow
    RdmaIoLatencyHigh RdmaPortDown RdmaLinkLosesPackets""".split()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="session")
def prometheus():
    """The folder of its programs: installed, or where scripts/deps.sh has unpacked them."""
    if shutil.which("promtool") and shutil.which("prometheus"):
        return Path(shutil.which("promtool")).parent
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rdmatrace/prometheus"
    if not (cache / "unpacked").exists():
        pytest.skip("Prometheus is missing; 'scripts/deps.sh install test' fetches it")
    return cache / "usr/bin"


def samples(text):
    pairs = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name.removeprefix("rdmatrace_"): float(value) for name, value in pairs}


def many_processes():
    trace = VerbsTrace()
    for pid in range(1, 6001):
        trace.add("reg_mr", proc=pid, dev=f'd"{pid % 100}\\\x1b', length=pid)
        if pid > 100:
            trace.add("dereg_mr", proc=pid).add("rdmatrace_exit", proc=pid)
    return str(trace)


def storage(is_sick):
    t = Storage()
    t.port("DOWN", dev="unused")
    connection = t.mount()
    t.rpc()
    t.rise("packet_seq_err", by=100 if is_sick else 1)
    if not is_sick:
        return t
    t.wait(10).rpc(seconds=2)
    for _ in range(3):
        t.wait(10).peer_closes(connection)
        connection = t.wait(2).connect(NFS)
    t.wait(10).peer_closes(connection)
    t.reject(NFS)
    t.port("DOWN")
    return t


@contextlib.contextmanager
def started(*command):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def url():
    with started(PROGRAM, "metrics", "--listen", "0", FAULT) as process:
        yield re.search(r"http://127\.0\.0\.1:\d+/metrics", process.stderr.readline())[0]
    assert process.returncode == 0


def test_the_figures_agree_with_the_report():
    found, result = samples(run("metrics", FAULT).stdout), report(FAULT)
    assert found["events_total"] == result["input"]["events"]
    assert found['registrations_total{device="unknown"}'] == result["regions"]["uses"]
    assert found['live_regions{device="unknown"}'] == result["regions"]["live_at_end"]
    assert found["exposure_seconds_count"] == result["timing"]["exposure"]["count"]
    assert found['findings_total{rule="unmap-while-registered",level="error"}'] == 1
    assert found['findings_total{rule="stale-key",level="error"}'] == 0


def test_labels_are_bounded_and_nothing_is_left_out_of_the_sums():
    found = samples(run("metrics", "-", "--max-processes", "5", stdin=many_processes()).stdout)

    def series(name):
        return [value for key, value in found.items() if key.startswith(name + "{")]

    assert sorted(series("process_pinned_bytes")) == [96, 97, 98, 99, 100]
    assert len(series("pinned_bytes")) == 65 and sum(series("pinned_bytes")) == 5050
    assert sum(series("registrations_total")) == 6000


def test_promtool_accepts_the_metrics_and_the_alerts(prometheus):
    promtool = prometheus / "promtool"
    for text in (FAULT.read_text(), many_processes(), storage(is_sick=True).text()):
        page = run("metrics", "-", stdin=text).stdout
        subprocess.run([promtool, "check", "metrics"], input=page, text=True, check=True)
    alerts = ROOT / "packaging" / "alerts.yml"
    subprocess.run([promtool, "check", "rules", alerts], check=True)
    for name in re.findall(r"rdmatrace_\w+", alerts.read_text()):
        assert f"# TYPE {name.removesuffix('_bucket')} " in page


def test_storage_has_series_by_peer_operation_and_port():
    found = samples(run("metrics", "-", stdin=storage(is_sick=True).text()).stdout)
    assert found['outages_total{peer="192.0.2.2",role="client"}'] == 4
    assert found['open_outages{peer="192.0.2.2",role="client"}'] == 1
    assert found['outage_seconds_total{peer="192.0.2.2",role="client"}'] == pytest.approx(6, 0.01)
    assert found['io_slow_total{family="nfs",operation="WRITE"}'] == 1
    assert found["io_latency_seconds_count"] == 2
    assert found['port_up{device="mlx5_0",port="1"}'] == 0


@pytest.mark.parametrize("is_sick", [False, True])
def test_the_storage_alerts_fire_on_a_sick_host_and_not_on_a_healthy_one(
    prometheus, tmp_path, is_sick
):
    """The exporter's own page stands for one minute, in which each counter rises by its value."""
    page = run("metrics", "-", stdin=storage(is_sick).text()).stdout
    series = [
        {
            "series": f"rdmatrace_{name}",
            "values": f"{value}+{value * bool(re.search('_total|_bucket', name))}x40",
        }
        for name, value in samples(page).items()
    ]
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in STORAGE_ALERTS]
    firing = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "35m",
        "exp_samples": expected * is_sick,
    }
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    alerts = str(ROOT / "packaging" / "alerts.yml")
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [alerts], "tests": [test]}))
    subprocess.run([prometheus / "promtool", "test", "rules", tmp_path / "test.yml"], check=True)


def test_a_real_prometheus_scrapes_it(prometheus, url, tmp_path):
    job = {"job_name": "rdma", "static_configs": [{"targets": [url.split("/")[2]]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (tmp_path / "config").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = [f"--config.file={tmp_path}/config", f"--storage.tsdb.path={tmp_path}/data"]
    query = f"http://{address}/api/v1/query?query=rdmatrace_findings_total%3E0"
    found, deadline = [], time.monotonic() + 90
    with started(prometheus / "prometheus", *options, f"--web.listen-address={address}"):
        while not found and time.monotonic() < deadline:
            time.sleep(0.3)
            with contextlib.suppress(OSError):
                found = json.load(DIRECT.open(query, timeout=10))["data"]["result"]
    assert [(f["metric"]["rule"], f["value"][1]) for f in found] == [
        ("unmap-while-registered", "1")
    ]


def test_idle_and_slow_clients_hold_nobody_up(url):
    with contextlib.ExitStack() as stack:
        for half_a_request in [b"", b"GET /metr"] * 20:
            port = int(url.split(":")[2].split("/")[0])
            stack.enter_context(socket.create_connection(("127.0.0.1", port))).send(half_a_request)
        assert b"rdmatrace_events_total" in DIRECT.open(url, timeout=8).read()
    with pytest.raises(urllib.error.HTTPError, match="404"):
        DIRECT.open(url + "x", timeout=8)


def test_a_textfile_is_whole_and_readable_by_all(tmp_path):
    assert run("metrics", FAULT, "--textfile", tmp_path / "a.prom", umask=0o022).returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["a.prom"]
    assert (tmp_path / "a.prom").stat().st_mode & 0o777 == 0o644
    assert (tmp_path / "a.prom").read_text() == run("metrics", FAULT).stdout


def test_each_refusal_names_its_cause(url):
    for option, value, cause in [
        ("--listen", url.split("/")[2], "Address already in use"),
        ("--listen", "99999", "give PORT or HOST:PORT"),
        ("--textfile", "/no/such/folder", "No such file"),
        ("--textfile", "/dev/full", "No space left"),
    ]:
        done = run("metrics", FAULT, option, value)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr
