"""However rdmatrace is installed, it reports on a real recording from outside the checkout."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from checkout import ENVIRONMENT, ROOT, make, needs_debian, output, package

CONTENTS = (
    "bin/rdmatrace",
    "share/man/man1/rdmatrace.1",
    "share/bash-completion/completions/rdmatrace",
    "share/doc/rdmatrace/LICENSE",
)


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def assert_reports(program, folder):
    recording = ROOT / "tests" / "fixtures" / "nfs-clean.dat"
    shutil.copy(recording, folder / "trace.dat")
    report = json.loads(output(program, "report", "--json", cwd=folder))
    built = json.loads(output(ROOT / "build" / "rdmatrace", "report", "--json", recording))
    assert report["regions"]["uses"] > 0
    assert report["regions"] == built["regions"]


def assert_works(prefix, folder):
    installed = [re.sub(r"\.gz$", "", name) for name in files(prefix)]
    assert set(CONTENTS) <= set(installed)
    assert_reports(prefix / "bin" / "rdmatrace", folder)


@needs_debian
def test_unpacked_deb(tmp_path):
    output("dpkg-deb", "--extract", package(".deb"), tmp_path / "root")
    assert_works(tmp_path / "root" / "usr", tmp_path)


@needs_debian
def test_deb_depends_on_the_libraries_and_not_on_their_headers():
    depends = output("dpkg-deb", "--field", package(".deb"), "Depends")
    names = {entry.split()[0] for entry in depends.split(",")}
    assert {"libc6", "libzstd1", "zlib1g"} <= names
    assert not [name for name in names if name.endswith("-dev")]


@needs_debian
@pytest.mark.skipif(
    os.environ.get("CI") != "true" or os.geteuid() != 0,
    reason="changes the system, so it needs CI=true and root",
)
def test_installed_deb(tmp_path):
    program = Path("/usr/bin/rdmatrace")
    if program.exists():
        pytest.skip("would replace the rdmatrace that is installed")
    apt_get = ("apt-get", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300")
    try:
        output(*apt_get, "install", package(".deb"))
        assert_reports(program, tmp_path)
    finally:
        output(*apt_get, "purge", "rdmatrace")
    assert not program.exists()


def test_unpacked_rpm(tmp_path):
    output("cmake", "-E", "tar", "xf", package(".rpm"), cwd=tmp_path)
    assert_works(tmp_path / "usr", tmp_path)


def test_rpm_requires_the_libraries_and_owns_no_shared_folder(tmp_path):
    query = ("rpm", "--dbpath", tmp_path, "--query", "--package", package(".rpm"))
    assert "libzstd.so.1" in output(*query, "--requires")
    assert all("rdmatrace" in path for path in output(*query, "--list").splitlines())


def test_tarball(tmp_path):
    output("tar", "xf", package(".tar.gz"), cwd=tmp_path)
    (prefix,) = tmp_path.iterdir()
    assert_works(prefix, tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_clone_installed_in_home_then_deleted_and_the_prefix_moved(tmp_path):
    clone, home = tmp_path / "a clone", tmp_path / "a home"
    output("git", "clone", ROOT.as_uri(), clone)
    make("install", "PREFIX=~/.local", cwd=clone, env={**ENVIRONMENT, "HOME": str(home)})
    shutil.rmtree(clone)
    assert_works((home / ".local").rename(tmp_path / "moved"), tmp_path)


def test_uninstall_removes_our_files_only_and_from_the_prefix_given(tmp_path):
    first, second = tmp_path / "opt" / "first", tmp_path / "opt" / "second"
    (first / "bin").mkdir(parents=True)
    (first / "bin" / "other").touch()
    make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/first")
    make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/second")
    assert_works(first, tmp_path)
    make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/first")
    assert files(first) == ["bin/other"]
    assert not list(first.rglob("*rdmatrace*"))
    assert_works(second, tmp_path)
