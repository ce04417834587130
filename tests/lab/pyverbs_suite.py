"""Runs modules of rdma-core's own tests on rxe0, and prints each test's outcome and name.

Usage, in the guest: pyverbs_suite.py FOLDER MODULE...
Debian ships the suite partly compressed, so it is unpacked into FOLDER unless it is there already.
Each error that pyverbs raises for the library goes to raised.json, in the current folder.
"""

import gzip
import importlib
import json
import sys
import time
import unittest
from pathlib import Path

from pyverbs.pyverbs_error import PyverbsRDMAError

SHIPPED = Path("/usr/share/doc/rdma-core/tests")
# It expects its sends to have completed without waiting for them, and so passes only sometimes.
RACY = ".test_resize_cq"


def unpack(package):
    package.mkdir(parents=True)
    for path in SHIPPED.glob("*.py"):
        (package / path.name).write_bytes(path.read_bytes())
    for path in SHIPPED.glob("*.py.gz"):
        (package / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    # The suite's own imports every module, which takes long under emulation.
    (package / "__init__.py").write_text("")


class Outcomes(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.raised, self.test, self.since = [], None, 0

    def watch_errors(self):
        """Notes each with the span in which its call must have been made."""
        make = PyverbsRDMAError.__init__

        def make_and_note(error, *args, **named):
            make(error, *args, **named)
            now = time.monotonic()
            self.raised.append(dict(test=self.test, text=str(error), since=self.since, until=now))
            self.since = now

        PyverbsRDMAError.__init__ = make_and_note

    def startTest(self, test):
        self.test, self.since = test.id(), time.monotonic()

    def addSuccess(self, test):
        print("pass", test.id(), flush=True)

    def addSkip(self, test, reason):
        print("skip", test.id(), flush=True)

    def addFailure(self, test, error):
        print("fail", test.id(), flush=True)
        print(test.id(), repr(error[1]), file=sys.stderr)

    addError = addFailure


def main(folder, *modules):
    package = Path(folder) / "tests"
    if not package.exists():
        unpack(package)
    sys.path[:0] = [folder, str(package)]
    sys.argv[1:] = ["--dev", "rxe0", "--gid", "1"]
    importlib.import_module("args_parser").parser.parse_args()
    outcomes = Outcomes()
    outcomes.watch_errors()
    for module in modules:
        classes = unittest.defaultTestLoader.loadTestsFromName(f"tests.test_{module}")
        tests = [test for group in classes for test in group if not test.id().endswith(RACY)]
        unittest.TestSuite(tests).run(outcomes)
    Path("raised.json").write_text(json.dumps(outcomes.raised))


if __name__ == "__main__":
    main(*sys.argv[1:])
