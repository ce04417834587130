#!/usr/bin/env python3
"""Usage: check_includes.py SRC. Fails if a file includes from a folder that it must not know."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TRACE = "trace trace/dat trace/render"
MODEL_NAMES = """core link connection io call region pin completion resource qp rnr request cm
    validation silent log"""
MODELS = " ".join(f"model/{name}" for name in MODEL_NAMES.split())
VIEW = "trace trace/render model/core job view"

# What each folder may include besides itself. Only folders above it can be named, so there is no
# circle. All but the first two may include those two.
LAYERS = {
    "schema": "",
    "base": "",
    "tracepoint": "",
    "mlx5": "tracepoint",
    "verbs": "tracepoint mlx5",
    "trace": "",
    "trace/render": "trace",
    "trace/text": "trace",
    "trace/log": "trace trace/text",
    "trace/dat": "trace",
    "trace/perf": "trace trace/dat",
    "model/core": "trace/event.h",
    "model/link": "model/core",
    "model/connection": "model/core model/link",
    "model/io": "model/core model/link model/connection",
    "model/call": "model/core model/connection",
    "model/region": "model/core model/connection model/io model/call",
    "model/pin": "model/core",
    "model/completion": "model/core model/region",
    "model/resource": "model/core",
    "model/qp": "model/core model/call model/region model/completion model/resource",
    "model/rnr": "model/core model/completion model/qp",
    "model/request": "model/core model/region model/completion model/resource model/qp model/rnr",
    "model/cm": "model/core model/connection model/resource",
    "model/validation": "model/core model/region model/resource model/qp model/cm",
    "model/silent": "model/core model/resource model/qp",
    "model/log": "model/core",
    "job/log": "model/core model/completion model/log",
    "job/pair": MODELS,
    "job/request": f"{MODELS} job/pair",
    "job/clock": MODELS,
    "job/ranks": f"{MODELS} job/request job/clock",
    "job": f"{MODELS} job/pair job/request job/clock job/ranks job/log",
    "job/diff": f"{MODELS} job",
    "drivers": "trace trace/render model/core",
    "drivers/kernel": f"{MODELS} drivers",
    "drivers/own": f"{MODELS} drivers",
    "drivers/log": "trace/log trace/log_grammar.h model/log drivers",
    "view": "trace trace/render model/core",
    "view/report": VIEW,
    "view/metrics": VIEW,
    "view/diff": f"{VIEW} job/diff view/report",
    "view/top": f"{VIEW} view/report",
    "view/lives": f"{VIEW} view/report",
    "view/timeline": f"{VIEW} view/lives",
    "view/html": f"{VIEW} view/report view/lives",
    "capture/host": "",
    "capture/own": "capture/host",
    "capture/kernel": f"{TRACE} capture/host capture/own",
    "capture/program": f"{TRACE} capture/host capture/own tracepoint mlx5",
    "cli": "trace job job/clock drivers drivers/log view view/report view/metrics view/top "
    "view/diff view/lives view/timeline view/html capture/host capture/kernel capture/program",
}


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] if path.endswith((".c", ".h", ".def")) else path


def faults_of_table() -> Iterator[str]:
    order = list(LAYERS)
    for place, (folder, allowed) in enumerate(LAYERS.items()):
        for other in allowed.split():
            if folder_of(other) not in order[:place]:
                yield f"{__file__}: {folder} names {other}, which is not listed above it"


def faults_of_file(path: Path, folder: str) -> Iterator[str]:
    if folder not in LAYERS:
        yield f"{path}: its folder is not in {Path(__file__).name}"
        return
    allowed = {folder, *LAYERS[folder].split()}
    if folder not in ("schema", "base"):
        allowed |= {"schema", "base"}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = re.match(r'\s*#\s*include\s+"(.+)"', line)
        if include and not {include[1], folder_of(include[1])} & allowed:
            yield f"{path}:{number}: {folder} must not include {include[1]}"


def main(source: Path) -> int:
    faults = list(faults_of_table())
    for path in sorted(source.rglob("*.[ch]")):
        faults += faults_of_file(path, path.parent.relative_to(source).as_posix())
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
