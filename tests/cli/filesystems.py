"""Stands in for file systems with fewer features, by making their system calls fail."""

import os
import subprocess

import pytest
from tool import PROGRAM
from traced import build

LOCAL = "nothing"
NFS = "tmpfile,noreplace"
NFS_WITHOUT_LOCKS = "tmpfile,noreplace,locks"
WITHOUT_LINKS = "tmpfile,noreplace,links"


def rdmatrace_without(features):
    """The start of a command line."""
    if features == LOCAL:
        return [PROGRAM]
    launcher = [build("without.c"), features]
    if subprocess.run([*launcher, "true"]).returncode:
        pytest.skip("seccomp filters are not allowed here")
    return [*launcher, PROGRAM]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def need_unnamed_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip(f"{folder} has no O_TMPFILE")
