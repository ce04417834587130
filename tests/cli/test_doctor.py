"""doctor, on made-up copies of /sys and /proc. The lab runs it on real kernels."""

import json
import resource
import subprocess

import pytest
from tool import run


def all_checks(root, files, **options):
    files = {"proc/sys/kernel/osrelease": "6.1.0", "sys/.keep": "", **files}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            (root / name).symlink_to(text[2:])
        else:
            (root / name).write_text(text + "\n")
    done = run("doctor", "--json", "--root", root, **options)
    assert done.returncode == 0, done.stderr
    checks = json.loads(done.stdout)["checks"]
    assert all("cure" in c for c in checks if c["state"] in ("missing", "warning"))
    return checks


def examine(root, files, **options):
    return {check["subject"]: check for check in all_checks(root, files, **options)}


def test_it_works_on_whatever_this_host_is():
    done = run("doctor")
    assert done.returncode == 0
    for word in ("Devices", "tracefs", "lockdown", "nfs", "hfi1", "memlock", "IOMMU", "GPU"):
        assert word in done.stdout


def test_a_bare_host(tmp_path):
    checks = examine(
        tmp_path,
        {
            "sys/kernel/tracing/.keep": "",
            "lib/modules/6.1.0/modules.dep": "a/hns-roce-hw-v2.ko.xz: a/rpcrdma.ko",
        },
    )
    assert "rdma link add" in checks["devices"]["cure"]
    assert "mount -t tracefs" in checks["tracefs"]["cure"]
    assert checks["hns"]["cure"] == "sudo modprobe hns_roce_hw_v2"
    assert "has no rpcrdma module" in checks["nfs"]["text"]
    assert checks["IOMMU"]["text"].startswith("off")


def test_a_gpu_host_under_lockdown(tmp_path):
    device = "sys/class/infiniband/mlx5_0/"
    checks = examine(
        tmp_path,
        {
            device + "device/driver": "->../drivers/mlx5_core",
            device + "device/iommu_group/type": "DMA-FQ",
            device + "ports/1/state": "4: ACTIVE",
            device + "ports/1/link_layer": "InfiniBand",
            "sys/class/iommu/dmar0/.keep": "",
            "sys/kernel/security/lockdown": "none integrity [confidentiality]",
            "sys/kernel/tracing/events/rpcrdma/xprtrdma_mr_map/id": "1",
            "sys/module/nvidia/.keep": "",
            "sys/module/hns_roce_hw_v2/.keep": "",
        },
    )
    assert checks["mlx5_0"]["text"] == "driver mlx5_core; port 1 is ACTIVE (InfiniBand)"
    assert checks["user verbs"]["cure"] == "sudo modprobe ib_uverbs"
    assert checks["lockdown"]["state"] == "missing"
    assert checks["nfs"]["state"] == "ok"
    assert "no such events" in checks["hns"]["text"]
    assert checks["GPU memory"]["cure"] == "sudo modprobe nvidia-peermem"
    assert "iommu=pt" in checks["GPU and IOMMU"]["cure"]


def test_a_small_memlock_limit(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))

    check = examine(tmp_path, {}, preexec_fn=limit)["memlock"]
    assert check["state"] == "warning" and "64.0 KiB" in check["text"]


# All that the probe of ibv_rereg_mr reaches through.
REREGISTER = """
struct task_struct { long state; int tgid; };
struct ib_ucontext { struct { int kind; union { struct task_struct *task; }; } res; };
struct ib_uverbs_file { int users : 3; struct ib_ucontext *ucontext; };
struct uverbs_attr_bundle { char data[24]; struct ib_uverbs_file *const ufile; };
int ib_uverbs_rereg_mr(struct uverbs_attr_bundle *attrs) { return !attrs; }
"""
BUILD_ID = bytes(range(1, 21))


def lost_with(root, source, module="ib_uverbs", file=None, built_as=BUILD_ID):
    """What doctor calls lost, where a made-up module is the only one with debug information."""
    stem = f"lib/modules/6.1.0/extra/{module}.ko"
    path, note = root / (file or stem), root / f"sys/module/{module}/notes/.note.gnu.build-id"
    for folder in path.parent, note.parent:
        folder.mkdir(parents=True)
    build = ["cc", "-g", "-r", f"-Wl,--build-id=0x{built_as.hex()}", "-xc", "-", "-o", path]
    subprocess.run(build, input=source, text=True, check=True)
    note.write_bytes(b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0" + BUILD_ID)
    files = {
        "lib/modules/6.1.0/modules.dep": f"extra/{module}.ko: extra/ib_core.ko",
        "proc/kallsyms": f"0000000000000000 t ib_uverbs_rereg_mr\t[{module}]",
        "sys/module/ib_uverbs/initstate": "live",
        f"sys/module/{module}/initstate": "live",
    }
    lost = [check["text"] for check in all_checks(root, files) if check["subject"] == "lost"]
    assert lost
    return [text for text in lost if "re-registrations" in text]


@pytest.mark.parametrize(
    "file",
    [
        None,
        "usr/lib/debug/lib/modules/6.1.0/extra/ib_uverbs.ko.debug",
        f"usr/lib/debug/.build-id/01/{BUILD_ID[1:].hex()}.debug",
    ],
)
def test_debug_information_stands_in_for_btf(tmp_path, file):
    assert not lost_with(tmp_path, REREGISTER, file=file)


def test_that_of_another_build_is_not_trusted(tmp_path):
    (text,) = lost_with(tmp_path, REREGISTER, built_as=BUILD_ID[::-1])
    assert "ib_uverbs has neither BTF nor debug information" in text


def test_a_function_is_found_in_the_module_that_it_moved_to(tmp_path):
    assert not lost_with(tmp_path, REREGISTER, module="ib_uverbs_support")


@pytest.mark.parametrize("member", ["int pid", "int tgid : 20", "char tgid[3]"])
def test_a_member_that_cannot_be_fetched_is_named(tmp_path, member):
    (text,) = lost_with(tmp_path, REREGISTER.replace("int tgid", member))
    assert "ib_uverbs_rereg_mr has no usable attrs.ufile.ucontext.res.task.tgid" in text
