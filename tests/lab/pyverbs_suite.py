"""Runs modules of rdma-core's own tests on rxe0, and prints each test's outcome and name.

Usage, in the guest: pyverbs_suite.py FOLDER MODULE...
Debian ships the suite partly compressed, so it is unpacked into FOLDER unless it is there already.
"""

import gzip
import importlib
import sys
import unittest
from pathlib import Path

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
    for module in modules:
        classes = unittest.defaultTestLoader.loadTestsFromName(f"tests.test_{module}")
        tests = [test for group in classes for test in group if not test.id().endswith(RACY)]
        unittest.TestSuite(tests).run(Outcomes())


if __name__ == "__main__":
    main(*sys.argv[1:])
