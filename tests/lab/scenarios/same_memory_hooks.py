"""UCX's and libfabric's memory hooks work beside the tracer's, however the library was loaded."""

import pytest
from tool import only, rules

KERNEL = "6.1"
TIME_LIMIT = 400

# Linked by the program, linked by a library of the program's, and behind a dlopen.
WAYS = ["direct", "indirect", "dlopened"]
TOLD = {
    "ucx_hooks": {"heard": 1, "status": 0},
    "fabric_cache": {"key_is_cached": 1, "key_outlives_block": 0, "status": 0},
}

SCRIPT = f"""
rxe_up
export FI_PROVIDER=verbs FI_MR_CACHE_MONITOR=memhooks
for program in {{{",".join(TOLD)}}}-{{{",".join(WAYS)}}}; do
    both_ways "$program" "$program"
done
"""

pytestmark = [pytest.mark.parametrize("way", WAYS), pytest.mark.parametrize("library", TOLD)]


def test_the_library_sees_a_free(run, library, way):
    run.same(f"{library}-{way}")
    assert run.told(f"{library}-{way}.traced") == TOLD[library]


def test_the_tracer_sees_an_unmap(run, library, way):
    result = run.report(trace=f"{library}-{way}.dat")
    assert rules(result, "error", "warning") == ["use-after-unmap"]
    finding = only(result, "use-after-unmap")
    assert "munmap" in finding["message"]
    assert finding["registered_in"][0]["function"] == "rig_region"
