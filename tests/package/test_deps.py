"""scripts/deps.sh, on a stand-in machine whose apt-get, sudo and id are shell scripts."""

import shutil
import subprocess
import sys

import pytest

from checkout import ROOT

DEPENDENCIES = """
build  there-deb   there-rpm   cmd:bash
build  widget-deb  widget-rpm  cmd:widget
lint   linter-deb  linter-rpm  cmd:linter
test   server-deb  server-rpm  unpack:server
web    -           -           conda:driver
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
MICROMAMBA = 'echo "$*"; while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"'


@pytest.fixture
def deps(tmp_path):
    for folder in ("bin", "scripts", "packaging"):
        (tmp_path / folder).mkdir()
    for name in ("bash", "dirname", "env", "grep", "ln", "mkdir", "rm", "touch"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    (tmp_path / "packaging" / "dependencies.txt").write_text(DEPENDENCIES)
    script = shutil.copy(ROOT / "scripts" / "deps.sh", tmp_path / "scripts")

    def run(*args, uid=0, apt_get=APT_GET, sudo=None, **more):
        programs = {"id": f"echo {uid}", "apt-get": apt_get, "sudo": sudo, "dpkg-deb": ": >server"}
        for name, body in (programs | more).items():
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


def test_what_debian_lacks_comes_once_and_from_conda_forge_alone(deps, tmp_path):
    assert deps("check", "web", micromamba=MICROMAMBA) == (0, "")
    assert deps("install", "test", apt_get=": >server.deb")[1].count("driver") == 0
    status, said = deps("install", "web")
    assert status == 0 and said.endswith(" --override-channels --channel conda-forge driver\n")
    assert (tmp_path / ".cache/rdmatrace/driver/bin").exists()
    assert deps("install", "web") == (0, "")


def test_a_program_on_the_path_wins_over_conda_forge(deps):
    assert deps("install", "web", micromamba=MICROMAMBA, driver=":") == (0, "")


def test_without_micromamba_it_says_how_to_get_the_program(deps):
    status, said = deps("install", "web")
    assert status == 0 and "need driver" in said and "PATH" in said and "micromamba" in said


def test_a_failed_micromamba_stops_nothing_and_is_tried_afresh(deps, tmp_path):
    status, said = deps("install", "web", micromamba=MICROMAMBA + '; : >"$2/half"; exit 1')
    assert status == 0 and "Cannot fetch driver" in said
    assert "Cannot" not in deps("install", "web", micromamba=MICROMAMBA)[1]
    assert {p.name for p in tmp_path.glob(".cache/rdmatrace/driver/*")} == {"bin", "unpacked"}


def test_refuses_an_unknown_group(deps):
    status, said = deps("check", "biuld")
    assert status == 2 and "biuld" in said


# The lab's packages, as a mirror of stand-ins. Each download is logged.
MIRROR = {
    "apt-get": 'echo "$*" >>"$HOME/downloads"; test ! -e "$HOME/offline" && : >package.deb',
    "apt-cache": """
        for package; do :; done
        case $package in
        linux-image-*) echo "  Depends: $package" ;;
        *) printf '  Depends: %s\\n' "$package-common" linux-kbuild-0 ;;
        esac""",
    "dpkg-deb": """
        if [ "$1" = --fsys-tarfile ]; then exec tar -C "$HOME/image" -c ./boot ./lib; fi
        for series in 6.1 6.12; do
            mkdir -p usr/src/linux-headers-$series-amd64
            : >usr/src/linux-headers-$series-amd64/Makefile
        done""",
    "depmod": ":",
}


class Lab:
    """A copy of the lab's scripts, on a machine that has its tools and an empty cache."""

    def __init__(self, home):
        self.home = home
        for folder in ("scripts", "tests/lab", "tests/cli"):
            shutil.copytree(ROOT / folder, home / folder)
        for name, text in {
            "packaging/dependencies.txt": "lab there there cmd:bash\nbuild there there cmd:bash\n",
            "image/boot/vmlinuz": "",
            "image/lib/modules/0/modules.order": "",
            "downloads": "",
            "tests/lab/build.sh": "#!/bin/sh\necho 'would build' >&2; exit 1\n",
            **{f"bin/{name}": f"#!/bin/sh\n{body}\n" for name, body in MIRROR.items()},
        }.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
            (home / name).chmod(0o755)

    def run(self, *command, **variables):
        env = {"PATH": f"{self.home}/bin:/usr/bin:/bin", "HOME": str(self.home), **variables}
        done = subprocess.run(command, cwd=self.home, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def downloads(self):
        return (self.home / "downloads").read_text().splitlines()

    def cached(self):
        return {path.name for path in self.home.glob(".cache/rdmatrace/lab-*/*") if path.is_dir()}


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_the_labs_kernels_are_unpacked_once(lab):
    status, said = lab.run("scripts/deps.sh", "install", "lab")
    assert status == 0, said
    assert lab.cached() == {"nfs", "kernel-6.1", "headers-6.1", "kernel-6.12", "headers-6.12"}
    for action in ("install", "check"):
        assert lab.run("scripts/deps.sh", action, "lab") == (0, "")
    assert len(lab.downloads()) == 5 and all(" download " in line for line in lab.downloads())


def test_only_the_kernels_that_are_asked_for_are_fetched(lab):
    assert lab.run("scripts/deps.sh", "install", "build") == (0, "")
    assert not lab.downloads()
    assert lab.run("scripts/deps.sh", "install", "lab", KERNELS="6.12")[0] == 0
    assert lab.cached() == {"nfs", "kernel-6.12", "headers-6.12"}


def test_a_kernel_that_cannot_be_fetched_fails_the_step_and_leaves_nothing(lab):
    (lab.home / "offline").touch()
    status, said = lab.run("scripts/deps.sh", "install", "lab")
    assert status == 1 and "Cannot fetch" in said
    assert not lab.cached()


@pytest.mark.parametrize(
    "command, variables, expected",
    [
        (["scripts/deps.sh", "check", "lab"], {}, 1),
        (["tests/lab/guest", "--", "true"], {"LAB_OFFLINE": "1"}, 125),
        ([sys.executable, "-m", "pytest", "tests/lab/test_guest.py"], {}, 2),
    ],
)
def test_checks_and_tests_download_nothing_and_say_what_to_run(lab, command, variables, expected):
    status, said = lab.run(*command, KERNELS="6.12", **variables)
    assert status == expected, said
    assert "KERNELS='6.12' scripts/deps.sh install lab" in said
    assert not lab.downloads()


def test_the_guest_fetches_its_kernel_for_someone_who_calls_it(lab):
    _, said = lab.run("tests/lab/guest", "--kernel", "6.1", "--", "true")
    assert said.endswith("would build\n")
    assert lab.cached() == {"nfs", "kernel-6.1", "headers-6.1"}
