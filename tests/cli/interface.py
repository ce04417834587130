"""Usage: RDMATRACE=PROGRAM interface.py RELEASE_FOLDER INCLUDE_FOLDER

Lists what a build offers to scripts, and what it reads in a release's recordings, a fact a line.
"""

import hashlib
import json
import re
import shlex
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tool import FIXTURES, json_lines, report, run

TABLES = ["regions", "buffers", "pins", "waits"]
JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
# Each runs in the release's folder.
INVOCATIONS = [
    "--help",
    "--version",
    "no-such-command",
    "report --no-such-flag",
    "report missing.dat",
    "report record.sh",
    "report run.dat",
    "report run-all.dat",
    "report run-killed.dat",
    "report run-pincache.dat",
    "report record-probes.dat",
    "report --fail-on never run.dat",
    "report --fail-on warning run-all.dat",
    "report --fail-on warning run-pincache.dat",
    "report --ignore stale-key run.dat",
    "report --html /dev/null run.dat",
    "explain --key 956 run.dat",
    "explain --key 1 run.dat",
    "list regions run.dat",
    "list nothing run.dat",
    "print run.dat",
    "export run.dat",
    "export -o /dev/null run.dat",
    "metrics run.dat",
    "top -b run.dat",
    "top -b --fail-on error run.dat",
    "rules stale-key",
    "rules no-such-rule",
    "run",
    "run -o /dev/null -- true",
    "run -o /dev/null -- sh -c 'exit 7'",
    "run -o /dev/null -- sh -c 'kill -KILL $$'",
    "run -o /dev/null -- ./lossy.txt",
    "run -o /dev/null -- ./missing",
    "record --no-such-flag",
]


def recordings(release):
    return sorted(release.glob("*.dat"))


def samples(release):
    """Between them they have every family, a fault and a gap."""
    return [*recordings(release), release / "lossy.txt", *sorted(FIXTURES.glob("*-*.*"))]


def commands_and_flags(release):
    listed = run("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    for command in re.findall(r"(?m)^  (\S+)", listed):
        yield f"command {command}"
        options = r"(?m)^  (?:(-\w),|   ) (--[\w-]+)(?: (\S+))?"
        for letter, name, argument in re.findall(options, run(command, "--help").stdout):
            for spelling in filter(None, (letter, name)):
                yield f"flag {command} {spelling}" + " VALUE" * bool(argument)
            if "|" in argument:
                yield from (f"flag {command} {name}={choice}" for choice in argument.split("|"))


def exit_statuses(release):
    for words in INVOCATIONS:
        yield f"status {run(*shlex.split(words), cwd=release).returncode} {words}"


def keys_of(value, path):
    yield f"json {path} {JSON_TYPES.get(type(value), 'number')}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(inner, f"{path}[]")


def json_keys(release):
    for sample in samples(release):
        yield from keys_of(report(sample), "report")
        yield from keys_of(json.loads(run("export", "-o", "-", sample).stdout), "export")
        for table in TABLES:
            yield from keys_of(json_lines("list", table, sample), f"list-{table}")
    # An event's fields are the recording's own.
    events = json_lines("print", release / "lossy.txt", release / "run-killed.dat")
    yield from keys_of([{**e, "fields": {}} if "fields" in e else e for e in events], "print")
    with tempfile.TemporaryDirectory() as root:
        for folder in "sys", "proc":
            Path(root, folder).mkdir()
        yield from keys_of(json.loads(run("doctor", "--json", "--root", root).stdout), "doctor")


def csv_columns(release):
    for table in TABLES:
        heading = run("list", table, "--csv", recordings(release)[0]).stdout.splitlines()[0]
        for place, column in enumerate(heading.split(","), 1):
            yield f"csv {table} {place:02} {column}"


def rule_names(release):
    for name in re.findall(r"(?m)^(\S+) +(?:error|warning|note) ", run("rules").stdout):
        yield f"rule {name}"


def metrics(release):
    for sample in samples(release):
        page = run("metrics", sample).stdout
        for name, kind in re.findall(r"(?m)^# TYPE (\w+) (\w+)", page):
            yield f"metric {name} {kind}"
        for name, labels in re.findall(r"(?m)^(\w+)\{(.*)\}", page):
            for label in re.findall(r'(\w+)="(?:[^"\\]|\\.)*"', labels):
                yield f"label {name} {label}"


def header_names(include):
    for header in include.rglob("*.h"):
        if "detail" not in header.parts:
            yield f"header {header.relative_to(include)}"
        text = header.read_text()
        for name in re.findall(r"(?m)^#define (?!RDMATRACE_|rdmatrace_)(\w+)", text):
            yield f"macro {name}"
        for name in re.findall(r"(?m)^\w*_EVENT\((pincache_\w+)", text):
            yield f"tracepoint {name}"


def events_read(path):
    by_name = defaultdict(list)
    for event in json_lines("print", path):
        if "event" in event:
            by_name[event["event"]].append(event)
    for name, events in by_name.items():
        values = [[e[key] for key in ("time_ns", "cpu", "pid", "task", "fields")] for e in events]
        digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]
        yield f"events {path.name} {name} {len(events)} {','.join(events[0]['fields'])} {digest}"


def recordings_read(release):
    for path in recordings(release):
        yield from events_read(path)
        result = report(path)
        totals = result["input"]
        yield f"input {path.name} events={totals['events']} lost={totals['lost']}"
        for family, figure in ("regions", "uses"), ("regions", "bytes"), ("pins", "inserts"):
            yield f"figure {path.name} {family}.{figure} {result[family][figure]}"
        for finding in result["findings"]:
            if finding["rule"] != "not-visible":
                yield f"finding {path.name} {finding['level']} {finding['rule']} {finding['count']}"


# The kinds of fact that each gives.
SURVEYS = {
    commands_and_flags: ("command", "flag"),
    exit_statuses: ("status",),
    json_keys: ("json",),
    csv_columns: ("csv",),
    rule_names: ("rule",),
    metrics: ("metric", "label"),
    recordings_read: ("events", "input", "figure", "finding"),
}
HEADER_KINDS = ("header", "macro", "tracepoint")

if __name__ == "__main__":
    folder, include = (Path(argument).resolve() for argument in sys.argv[1:])
    facts = {fact for survey in SURVEYS for fact in survey(folder)}
    print(*sorted(facts.union(header_names(include))), sep="\n")
