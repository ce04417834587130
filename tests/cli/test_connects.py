"""The connection manager's events. No program made these traces."""

import pytest
from hosts import Host, judged
from tool import json_lines, report, rules

SERVER, CLIENT = "192.0.2.2:7471", "192.0.2.1:40000"


def attempt(host, event="REJECTED", status=8, peer=SERVER, **made):
    host.does("object", kind="CM_ID", id=0x1D, **made).does("cm_call", peer=peer, stack=1)
    host.does("cm_event", peer=peer, local=CLIENT, event=event, status=status)
    return host.does("object_end", id=0x1D)


def client(*modules):
    return Host("a", 1, 500).stack(*modules or ["demo"]).at(5)


def server():
    host = Host("b", 2, 9000).does("device").does("port", gids=1)
    return host.does("gid", gid="::ffff:192.0.2.2").does("object", kind="CM_ID", id=0x1D)


def listens(host, port=7471):
    return host.does("cm_call", call="LISTEN", local=f"0.0.0.0:{port}", peer="-")


def levels(host):
    return [(f["rule"], f["level"]) for f in report(str(host))["findings"]]


@pytest.mark.parametrize(
    "event, status, words",
    [
        ("REJECTED", 8, "no listener"),
        ("REJECTED", 10, "stale connection"),
        ("REJECTED", -111, "no listener"),
        ("REJECTED", 77, "does not know"),
        ("UNREACHABLE", -110, "never answered"),
        ("ADDR_ERROR", -19, "no RDMA device"),
        ("ROUTE_ERROR", -110, "no path"),
        ("CONNECT_ERROR", -1, "could not connect its QP"),
    ],
)
def test_each_event_is_decoded(tmp_path, event, status, words):
    [finding] = judged(tmp_path, attempt(client(), event, status))
    assert (finding["rule"], finding["level"]) == ("connect-failed", "error")
    assert words in finding["message"] and finding["object"]["peer"] == SERVER


@pytest.mark.parametrize("event", ["ESTABLISHED", "DISCONNECTED", "TIMEWAIT_EXIT"])
def test_a_connection_that_is_made_and_closed(event):
    assert not rules(report(str(attempt(client(), event, 0))))


@pytest.mark.parametrize(
    "story, words",
    [
        (lambda host: listens(host.at(9)), "began to listen on 0.0.0.0:7471 only 4 s later"),
        (lambda host: listens(host).at(2).does("object_end", id=0x1D), "had stopped listening"),
        (lambda host: listens(host, 12061), "listened on 0.0.0.0:12061"),
    ],
)
def test_the_servers_recording_says_why(tmp_path, story, words):
    [finding] = judged(tmp_path, attempt(client()), story(server()))
    assert "Process 2 on b " + words in finding["message"]


def test_a_listener_on_another_host_is_not_named(tmp_path):
    [finding] = judged(tmp_path, attempt(client(), peer="192.0.2.3:7471"), listens(server()))
    assert "Process 2" not in finding["message"]


def test_tries_that_end_in_success_are_one_warning(tmp_path):
    host = attempt(attempt(attempt(client())), "ESTABLISHED", 0)
    [finding] = judged(tmp_path, host)
    assert (finding["level"], finding["count"]) == ("warning", 2)


@pytest.mark.parametrize("status, level", [(0, "warning"), (1, "error")])
def test_another_address_of_the_service_may_do(status, level):
    host = attempt(attempt(client(), peer="[::2]:7471"), "ESTABLISHED", 0).exited(1, status)
    assert levels(host) == [("connect-failed", level)]


@pytest.mark.parametrize("status, level", [(0, "note"), (1, "error")])
def test_a_librarys_try_and_a_servers(status, level):
    for host in attempt(client("libfabric.so.1", "demo")), attempt(client(), parent=0x1C):
        assert levels(host.exited(1, status)) == [("connect-failed", level)]


def test_an_id_has_a_life():
    [row] = json_lines("list", "objects", "-", stdin=str(attempt(client())))
    expected = dict(kind="cm_id", local=CLIENT, peer=SERVER, state="REJECTED", outcome="destroyed")
    assert expected.items() <= row.items()
