"""The check that keeps the direction of includes."""

import subprocess

import pytest
from tool import ROOT


def check(source):
    script = ROOT / "scripts" / "check_includes.py"
    return subprocess.run([script, source], capture_output=True, text=True)


@pytest.mark.parametrize(
    "path, include, complaint",
    [
        ("view/lives/x.c", "model/core/life.h", None),
        ("view/lives/x.c", "model/qp/qp.h", "x.c:2: view/lives must not include model/qp/qp.h"),
        ("model/core/x.h", "trace/event.h", None),
        ("model/core/x.h", "trace/source.h", "must not include"),
        ("model/region/x.c", "model/qp/qp.h", "must not include"),
        ("schema/x.h", "base/util.h", "must not include"),
        ("novel/x.c", "base/util.h", "its folder is not in"),
    ],
)
def test_a_folder_knows_only_those_below_it(tmp_path, path, include, complaint):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f'#include <stdio.h>\n#include "{include}"\n')
    done = check(tmp_path)
    assert done.returncode == bool(complaint)
    assert (complaint or "") in done.stderr
