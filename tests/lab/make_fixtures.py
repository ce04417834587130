"""Copies the recordings of the last run on 6.12 to tests/fixtures. `make fixtures` runs both."""

import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

import tool  # noqa: E402
from lab import Run  # noqa: E402

SCENARIOS = """nfs_clean rdmavt_user rdmavt_fastreg rnr_recovered rnr_exhausted hfi1_clean hfi1_leak
    hns_standin storage_healthy storage_nvme_cut storage_nfs_cut""".split()

# Soft-RoCE's keys are random. The faulty one is always this, so that docs and tests can quote it.
FAULTY_KEY = 0x15B4
KEY = re.compile(r"(?<=:0x)[0-9a-f]{8}\b")


def renumbered(text, old, new):
    """Swaps two keys' indexes, and keeps the order of each one's last byte."""
    shifts = {new >> 8: old - new, old >> 8: new - old}
    indexes = {new >> 8: old >> 8, old >> 8: new >> 8}

    def replace(match):
        index, byte = divmod(int(match[0], 16), 256)
        return f"{indexes.get(index, index):06x}{(byte + shifts.get(index, 0)) % 256:02x}"

    return KEY.sub(replace, text)


def with_unmap_fault(recording):
    lines = tool.run("print", recording, "-e", "xprtrdma_*").stdout.splitlines(keepends=True)
    removed = [line for line in lines if " xprtrdma_mr_reminv: " in line][4]
    lines.remove(removed)
    return (
        "# EDITED: the client's events of nfs-clean.dat, less one remote invalidation, whose key is"
        f" renumbered to {FAULTY_KEY:#x}.\n"
    ) + renumbered("".join(lines), int(KEY.search(removed)[0], 16), FAULTY_KEY)


def main():
    if sys.argv[1:] == ["--scenarios"]:
        print(*SCENARIOS)
        return
    for name in SCENARIOS:
        shutil.copyfile(
            Run("6.12", name) / "trace.dat", tool.FIXTURES / f"{name.replace('_', '-')}.dat"
        )
    edited = with_unmap_fault(tool.FIXTURES / "nfs-clean.dat")
    (tool.FIXTURES / "nfs-unmap-fault.edited.txt").write_text(edited)


if __name__ == "__main__":
    main()
