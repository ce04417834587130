"""doctor, on made-up copies of /sys and /proc. The lab runs it on real kernels."""

import json
import resource

from tool import run


def examine(root, files, **options):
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
    return {check["subject"]: check for check in checks}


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
