"""scripts/deps.sh, on a stand-in machine whose apt-get, sudo and id are shell scripts."""

import shutil
import subprocess

import pytest

from checkout import ROOT

DEPENDENCIES = """
build  there-deb   there-rpm   cmd:bash
build  widget-deb  widget-rpm  cmd:widget
lint   linter-deb  linter-rpm  cmd:linter
test   server-deb  server-rpm  unpack:server
"""
# Like a fresh machine's, it knows no package until it has been updated.
APT_GET = """
case "$*" in
*update*) echo "apt-get update"; : >"$PATH/lists" ;;
*--simulate*) test -e "$PATH/lists" ;;
*) echo "$DEBIAN_FRONTEND apt-get $*"; test -e "$PATH/lists" && ln -s bash "$PATH/widget" ;;
esac
"""
SUDO = 'echo "as root:"; exec "$@"'


@pytest.fixture
def deps(tmp_path):
    for folder in ("bin", "scripts", "packaging"):
        (tmp_path / folder).mkdir()
    for name in ("bash", "dirname", "env", "grep", "ln", "mkdir", "rm", "touch"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    (tmp_path / "packaging" / "dependencies.txt").write_text(DEPENDENCIES)
    script = shutil.copy(ROOT / "scripts" / "deps.sh", tmp_path / "scripts")

    def run(*args, uid=0, apt_get=APT_GET, sudo=None):
        programs = {"id": f"echo {uid}", "apt-get": apt_get, "sudo": sudo, "dpkg-deb": ": >server"}
        for name, body in programs.items():
            if body:
                (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
                (tmp_path / "bin" / name).chmod(0o755)
        env = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
        done = subprocess.run([script, *args], env=env, capture_output=True, text=True)
        assert done.stdout == ""
        return done.returncode, done.stderr

    return run


def test_says_what_is_missing_then_installs_only_that_and_only_once(deps):
    status, said = deps("install", "build")
    assert status == 0
    first, _, update, install = said.splitlines()
    assert first == "Installing with apt-get: widget-deb"
    assert update == "apt-get update"
    assert install.startswith("noninteractive apt-get")
    assert install.endswith("install -y --no-install-recommends widget-deb")
    assert deps("install", "build") == (0, "")


def test_does_not_update_lists_that_will_do(deps, tmp_path):
    (tmp_path / "bin" / "lists").touch()
    status, said = deps("install", "build")
    assert status == 0 and "widget-deb" in said and "update" not in said


def test_uses_sudo_when_not_root(deps):
    status, said = deps("install", "build", uid=1000, sudo=SUDO)
    assert status == 0 and said.count("as root:") == 2


@pytest.mark.parametrize(
    "action, machine",
    [
        ("check", {}),
        ("install", {"apt_get": None}),
        ("install", {"uid": 1000}),
        ("install", {"apt_get": "exit 100"}),
    ],
)
def test_otherwise_names_the_packages(deps, tmp_path, action, machine):
    status, said = deps(action, "build", "lint", **machine)
    assert status == 1
    assert "apt-get install widget-deb linter-deb\n" in said
    assert "dnf install widget-rpm linter-rpm\n" in said
    assert not (tmp_path / "bin" / "widget").exists()


def test_a_server_is_unpacked_once_and_never_installed(deps, tmp_path):
    download = 'echo "$*"; : >server.deb'
    assert deps("check", "test", apt_get=download) == (0, "")
    status, said = deps("install", "test", apt_get=download)
    assert status == 0 and said.endswith("download server-deb\n") and said.count("\n") == 2
    assert (tmp_path / ".cache/rdmatrace/server-deb/server").exists()
    assert deps("install", "test", apt_get=download) == (0, "")


def test_a_server_that_cannot_be_fetched_stops_nothing(deps):
    status, said = deps("install", "test", apt_get="exit 100")
    assert status == 0 and "Cannot fetch server-deb" in said


def test_refuses_an_unknown_group(deps):
    status, said = deps("check", "biuld")
    assert status == 2 and "biuld" in said
