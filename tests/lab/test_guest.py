"""The guest's own promise: a kernel warning fails the run, and the last line says which."""

import subprocess
from pathlib import Path

from lab import KERNELS

GUEST = Path(__file__).resolve().parent / "guest"


def test_a_kernel_warning_is_named_on_the_last_line():
    plant = "echo '<4>WARNING: planted by a test' >/dev/kmsg"
    done = subprocess.run(
        [GUEST, "--kernel", KERNELS[0], "--", "sh", "-c", plant], capture_output=True, text=True
    )
    assert done.returncode == 125
    assert done.stderr.splitlines()[-1].endswith("] WARNING: planted by a test")
