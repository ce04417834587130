"""The recipe of jobs.md, with the page, the example and the program that the .deb holds."""

import re

from checkout import ENVIRONMENT, ROOT, needs_debian, output, package

WITH_SOFTNIC = ROOT / "build" / "tests" / "softnic" / "with-softnic"


@needs_debian
def test_a_job_that_fails_and_then_one_that_does_not(tmp_path):
    output("dpkg-deb", "--extract", package(".deb"), tmp_path / "root")
    usr, work = tmp_path / "root" / "usr", tmp_path / "work"
    manual = usr / "share" / "doc" / "rdmatrace"
    recipe = re.search(r"^mpirun .*", (manual / "docs/guides/jobs.md").read_text(), re.M)[0]
    settings = {"PATH": f"{usr / 'bin'}:{ENVIRONMENT['PATH']}", "UCX_TLS": "rc_v,self"}

    def shell(command, **options):
        env = ENVIRONMENT | settings
        return output(WITH_SOFTNIC, "sh", "-c", f"{command} 2>&1", cwd=work, env=env, **options)

    def launch(argument, status):
        solver = work / "solver"
        solver.write_text(f'#!/bin/sh\necho "$LD_PRELOAD" >preloaded\nexec ./ring {argument}\n')
        solver.chmod(0o755)
        return shell(recipe, status=status)

    work.mkdir()
    output("mpicc", "-g", manual / "examples" / "ring.c", "-o", work / "ring")

    launch("kill", status=137)
    assert str(usr) in (work / "preloaded").read_text()
    (folder,) = (work / "traces").iterdir()
    report = shell(f"rdmatrace report traces/{folder.name} --html job.html", status=1)
    assert re.findall(r"^(?:error|warning): (.*) at ", report, re.M) == ["process-died on rank 2"]
    assert "(ring.c:" in report
    assert "process-died" in (work / "job.html").read_text()

    advised = re.search(r"'(rdmatrace report .*)' reads the whole job", launch("", status=0))[1]
    assert shell(advised).startswith("No faults found")
