"""Seeded sequences of legal and illegal verbs calls give the same output traced and untraced."""

import pytest

KERNEL = "6.12"
TIME_LIMIT = 400

SEEDS, STEPS = [1, 2, 3, 4], 1000

SCRIPT = f"""
rxe_up
ulimit -l unlimited -c 0
for seed in {" ".join(map(str, SEEDS))}; do
    PATIENCE=40 both_ways "$seed" verbs_sequence "$seed" {STEPS}
    verbs_sequence "$seed" {STEPS} >"$seed.again"
    # A failure here shows in the output.
    timeout -k 5 40 rdmatrace run --quiet --all -o "$seed.all.dat" -- \\
        verbs_sequence "$seed" {STEPS} >"$seed.all" || true
done
"""

SUCCEED_AND_FAIL = """brk sbrk realloc mmap mmap64 munmap mremap madvise shmdt ibv_dealloc_pd
    ibv_reg_mr ibv_reg_mr_iova ibv_reg_mr_iova2 ibv_dereg_mr ibv_alloc_mw ibv_create_cq
    ibv_create_cq_ex ibv_resize_cq ibv_destroy_cq ibv_destroy_comp_channel ibv_get_cq_event
    ibv_get_async_event ibv_start_poll ibv_create_srq ibv_create_srq_ex ibv_modify_srq
    ibv_destroy_srq ibv_create_qp ibv_create_qp_ex ibv_modify_qp ibv_destroy_qp ibv_post_send
    ibv_post_recv ibv_post_srq_recv ibv_wr_complete""".split()
SUCCEED = """fork free malloc_trim ibv_open_device ibv_close_device ibv_bind_mw ibv_poll_cq
    ibv_next_poll ibv_req_notify_cq ibv_wr_start ibv_wr_abort ibv_wr_atomic_cmp_swp
    ibv_wr_atomic_fetch_add ibv_wr_atomic_write ibv_wr_bind_mw ibv_wr_local_inv ibv_wr_rdma_read
    ibv_wr_rdma_write ibv_wr_rdma_write_imm ibv_wr_send ibv_wr_send_imm ibv_wr_send_inv
    ibv_wr_set_sge ibv_wr_set_sge_list ibv_wr_set_inline_data ibv_wr_set_inline_data_list""".split()
# Soft-RoCE's provider has none of these.
FAIL = """ibv_import_device ibv_alloc_parent_domain ibv_alloc_null_mr ibv_reg_dm_mr
    ibv_reg_dmabuf_mr ibv_rereg_mr""".split()
DETAILS = [
    *(f"chain={shape}-sends" for shape in ("cyclic", "wide", "negative")),
    *(f"chain={shape}-receives" for shape in ("cyclic", "wide", "negative")),
    *("chain=long-inline", "batch=destroyed", "batch=reset", "bad_wr=0", "bad_wr=1"),
    *(f"rereg_flags={flags}" for flags in range(9)),
    *(f"qp_type={kind}" for kind in (2, 3, 4)),  # RC, UC, UD.
    *(f"status={status}" for status in (0, 5, 10, 11, 13)),
]


def untraced(run, seed):
    return run.text(f"{seed}.untraced").splitlines()


@pytest.mark.parametrize("seed", SEEDS)
def test_it_repeats_itself_untraced(run, seed):
    assert untraced(run, seed)[-1] == "end"
    assert run.text(f"{seed}.again").splitlines() == untraced(run, seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_tracing_changes_nothing(run, seed):
    run.same(seed)
    assert run.report(trace=f"{seed}.dat")["regions"]["uses"] > 50


@pytest.mark.parametrize("seed", SEEDS)
def test_keeping_every_request_changes_nothing(run, seed):
    assert run.text(f"{seed}.all").splitlines() == untraced(run, seed)
    assert len(run.events("verbs_request", f"{seed}.all.dat")) > 200


def test_the_sequences_cover_each_kind_of_call(run):
    lines = [line.split() for seed in SEEDS for line in untraced(run, seed)]
    outcomes = {tuple(words[:2]) for words in lines}
    assert not {(call, "ok") for call in SUCCEED_AND_FAIL + SUCCEED} - outcomes
    assert not {(call, "refused") for call in SUCCEED_AND_FAIL + FAIL} - outcomes
    assert not set(DETAILS) - {words[0] for words in lines}
    full = {words[0] for words in lines if words[1:3] == ["refused", "12"]}
    assert full >= {"ibv_post_send", "ibv_post_recv", "ibv_post_srq_recv"}
