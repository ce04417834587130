"""Runs `rdmatrace diff`, and builds the jobs that it compares. No program made those."""

import json

from hosts import Host
from tool import run

CREATE, CONNECT, START, REGISTER, OTHER = range(1, 6)
CALLERS = {CREATE: "create", CONNECT: "connect", START: "start", REGISTER: "stage", OTHER: "other"}


def compare(good, bad, *options):
    done = run("diff", "--json", good, bad, *options)
    assert done.returncode in (0, 1), done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == bool(result["differences"])
    return result


def brief(result):
    return [(d["attribute"], d["good"], d["bad"]) for d in result["differences"]]


def functions(difference):
    return [frame["function"] for frame in difference["stack"]]


class Process(Host):
    """One of a ring. All that must not matter comes from `seed`: ids, hosts, times and paths."""

    def __init__(self, number, seed, size, has_ranks=True, frames=None, device=None, port=None):
        super().__init__(f"{seed}-{(size - number) * seed}", seed * 1000 + number, 50 * seed)
        self.number, self.seed, self.size, self.dev = number, seed, size, f"mlx5_{seed}"
        self.count = 0
        self.does("rdmatrace_command", rank=number if has_ranks else -1, job=seed, name=f"a{seed}")
        if has_ranks:
            self.does("rdmatrace_rank", rank=number, size=size, job=seed, name=str(seed))
        for stack, function in CALLERS.items():
            self.call(stack, function, "main", **frames or {})
        self.uses("device", **{"fw_ver": "20.1", "vendor_id": 0x2C9} | (device or {}))
        self.uses("port", **{"rate": 100_000, "lid": self.pid, "gids": 2} | (port or {}))
        for index, kind in enumerate(("ROCE_V1", "ROCE_V2")):
            self.uses("gid", index=index, gid=self.gid, type=kind)

    def uses(self, event, /, **fields):
        return self.does(event, **{"dev": self.dev} | fields)

    def call(self, stack, *names, line=10, library=None, has_symbols=True):
        """With a `library`, the innermost function is in that."""
        for depth, name in enumerate(names):
            place = {"function": name, "file": "app.c", "line": line + stack}
            place = place if has_symbols else {"function": "", "file": "", "line": 0}
            place |= {"module": library if library and not depth else f"/{self.seed}/a{self.seed}"}
            place |= {"stack": self.id(stack), "depth": depth, "offset": 16 * (line + stack)}
            self.add("rdmatrace_frame", **place)
        return self

    def id(self, number):
        return self.seed * 0x10000 + number

    def link(self, step, stack=CREATE, sizes=None, **attributes):
        """Connects to the process that is `step` further on."""
        other = (self.number + step) % self.size
        own = {"qpn": self.id(0x100 + step), "gid": self.gid, "psn": self.seed, "mtu": 4096}
        peer = {"dest_qpn": self.id(0x100 - step), "dest_psn": self.seed}
        peer |= {"dest_gid": f"::{self.seed * 1000 + other}"}
        alone = {"dest_qpn": 0, "dest_gid": "-", "timeout": 0}
        self.uses("qp", state="RESET", stack=self.id(stack), **own | attributes | alone)
        self.uses("qp_size", qpn=own["qpn"], **sizes or {})
        self.uses("qp", state="RTR", stack=self.id(CONNECT), **own | peer | attributes)
        return self.uses("qp", state="RTS", stack=self.id(START), **own | peer | attributes)

    def registers(self, times, stack=REGISTER, **fields):
        for _ in range(times):
            self.count += 1
            key = self.id(2 * self.count)
            self.register(key, dev=self.dev, addr=key << 16, stack=self.id(stack), **fields)
            self.uses("dereg_mr", mr=key)
        return self

    def sends(self, step, requests, size=4096, buckets=None, seconds=1):
        """`buckets` gives the share of the requests in each bucket of latencies."""
        qpn, first = self.id(0x100 + step), self.now
        counts = {"requests": requests, "messages": requests, "bytes": requests * size}
        times = {"first_message": first, "last_message": self.wait(seconds).now}
        self.uses("rdmatrace_traffic", qpn=qpn, **counts, **times)
        shares = {f"b{n}": int(share * requests) for n, share in (buckets or {3: 1}).items()}
        return self.uses("rdmatrace_latency", qpn=qpn, longest=10**10, **shares)

    def refused(self, call="ibv_create_cq", stack=OTHER, **fields):
        """It then goes on, so this is no error."""
        self.uses("refused", call=call, stack=self.id(stack), **fields)
        return self.uses("object", kind="PD", id=self.id(0xA0))


def build(folder, seed, size=4, only=None, **settings):
    """A setting that is a function gets the rank. The ranks that are not in `only` lack them."""
    folder.mkdir()
    for number in range(size):
        applies = settings if only is None or number in only else {}
        work(number, seed, size, **applies).save(folder)
    return folder


def work(number, seed, size, qp=None, onward=None, regions=10, traffic=None, more=None, **rest):
    """`onward` and `traffic` are for the QP to the next process. `more` may do anything."""
    status, qp = rest.pop("status", 0), qp or {}
    it = Process(number, seed, size, **rest)
    it.link(1, **qp | (onward or {})).link(-1, **qp).registers(regions)
    it.sends(1, **{"requests": 1000} | (traffic(number) if callable(traffic) else traffic or {}))
    it.sends(-1, 1000)
    if more:
        more(it)
    return it.exited(it.pid, status) if status >= 0 else it.killed(it.pid, -status)


def between(folder, good=None, **bad):
    """Builds both jobs, and compares them."""
    return compare(build(folder / "good", 1, **good or {}), build(folder / "bad", 2, **bad))
