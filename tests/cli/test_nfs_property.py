"""A simulated workload on four CPUs, with planted faults and random loss. The traces are built."""

import random
from collections import namedtuple

import pytest
from nfstrace import Lost, Trace
from tool import report

CPUS = 4
FAULTS = ["unmap-while-registered", "reuse-without-release", "stale-key", "completion-error"]
Fault = namedtuple("Fault", "rule key start end")


class Workload:
    def __init__(self, seed, faulty):
        self.random, self.t = random.Random(seed), Trace()
        self.pool = list(self.t.warm_up()) + [self.t.region() for _ in range(9)]
        self.faults, self.leaked = [], {}
        plan = dict(zip(self.random.sample(range(5, 90), len(FAULTS)), FAULTS)) if faulty else {}
        waiting, running = [self.call(plan.get(n)) for n in range(120)], []
        while waiting or running:
            if waiting and len(running) < 4:
                running.append(waiting.pop(0))
            call = self.random.choice(running)
            self.t.cpu = self.random.randrange(CPUS)
            if not next(call, False):
                running.remove(call)

    def call(self, fault):
        """Yields wherever the kernel may move on to another CPU."""
        t, start = self.t, self.t.time
        regions = [self.pool.pop(0) for _ in range(self.random.randint(1, 3))]
        t.map(*regions, length=self.random.randint(1, 1 << 20))
        for leak in filter(None, (self.leaked.pop(region.id, None) for region in regions)):
            self.faults.append(leak._replace(end=t.time))
        victim, key = regions[0], regions[0].handle
        if not fault and self.random.random() < 0.1:
            t.marshal_failed(victim)
            for region in regions:
                t.unmap(region)
        else:
            t.post(*regions)
            yield True
            yield from self.finish(regions, fault)
        if fault == "reuse-without-release":
            self.leaked[victim.id] = Fault(fault, key, start, None)
        elif fault:
            self.faults.append(Fault(fault, key, start, t.time))
        self.pool += regions

    def finish(self, regions, fault):
        t, victim = self.t, regions[0]
        given_up = not fault and self.random.random() < 0.1
        if given_up:
            t.call_event("mrs_zap", victim)
        else:
            t.reply(victim)
        if fault == "unmap-while-registered":
            t.unmap(victim)
            regions = regions[1:]
        elif not fault and not given_up and self.random.random() < 0.6:
            t.remote(victim)
            regions = regions[1:]
        for region in regions:
            wrong = fault == "stale-key" and region is victim
            t.localinv(region, handle=region.handle ^ 0x55 * wrong)
        for region in regions:
            yield True
            name = "wc_li_wake" if given_up else "wc_li_done"
            status = 6 * (fault == "completion-error" and region is victim)
            t.complete(region, name if region is regions[-1] else "wc_li", status)
            if fault != "reuse-without-release" or region is not victim:
                t.unmap(region)

    def lose(self):
        """Drops runs of events from single CPUs. Returns the stretches that each was silent."""
        entries, gaps = self.t.entries, []
        for cpu in self.random.sample(range(CPUS), self.random.randint(1, 3)):
            own = [e for e in entries if not isinstance(e, Lost) and e.cpu == cpu]
            count = self.random.choice([1, 2, 3, 10, 40])
            first = self.random.randrange(1, len(own) - count)
            entries.insert(entries.index(own[first + count]), Lost(cpu, count))
            for event in own[first : first + count]:
                entries.remove(event)
            gaps.append((own[first - 1].time, own[first + count].time))
        return gaps


def alarms(trace):
    return {
        (finding["rule"], int(found.get("key", "0"), 16))
        for finding in report(trace)["findings"]
        if finding["level"] != "note"
        for found in [finding["object"], *finding["also"]]
    }


def assert_no_false_alarm(found, faults):
    # Loss can take a failed completion's key away; the failure is real all the same.
    planted = {(f.rule, f.key) for f in faults}
    failed = any(f.rule == "completion-error" for f in faults)
    assert not {a for a in found - planted if not (failed and a[0] == "completion-error")}


@pytest.mark.parametrize("seed", range(5))
def test_with_no_loss_exactly_the_planted_faults_are_found(seed):
    work = Workload(seed, faulty=True)
    assert len(work.faults) == len(FAULTS)
    for trace in work.t.text(), work.t.text(header=False), work.t.dat():
        assert alarms(trace) == {(f.rule, f.key) for f in work.faults}


@pytest.mark.parametrize("seed", range(40))
def test_loss_gives_no_false_alarm_and_no_miss_away_from_it(seed):
    work = Workload(seed, faulty=True)
    gaps = work.lose()
    clear = [f for f in work.faults if all(f.end < a or b < f.start for a, b in gaps)]
    for trace in work.t.text(), work.t.text(header=False), work.t.dat():
        found = alarms(trace)
        assert_no_false_alarm(found, work.faults)
        assert {(f.rule, f.key) for f in clear} <= found


@pytest.mark.parametrize("seed", [*range(25), 158])
def test_headerless_text_may_be_cut_anywhere(seed):
    work = Workload(seed, faulty=False)
    work.lose()
    lines = list(work.t.lines())
    markers = [at for at, line in enumerate(lines) if "LOST" in line]
    ends = [max(30, at - back) for at in markers for back in (0, 3, 10, 30)]
    for end in ends + work.random.sample(range(30, len(lines)), 4):
        text = "".join(lines[work.random.choice([0, work.random.randrange(end - 10)]) : end])
        assert not alarms(text[: len(text) - work.random.choice([0, 1, 17, 60])]), end
