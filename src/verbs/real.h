/* The functions that the tracer stands in front of, and how a hook reaches the real one. */
#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/types.h>
#include <sys/wait.h>

#include "base/util.h"
#include "verbs/lock.h"

/* The start of struct ibv_mr_init_attr, which older headers lack. */
struct mr_request {
	size_t length;
	int access;
	uint64_t comp_mask, iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
};

enum { MR_HAS_IOVA = 1, MR_HAS_ADDR = 2, MR_HAS_FD = 4, MR_HAS_FD_OFFSET = 8 };

/* struct ibv_gid_entry, likewise. */
struct gid_entry {
	union ibv_gid gid;
	uint32_t index, port, type, interface;
};

/* X(name, version, result, parameters...). versions.map gives each hook the same version. */
/* clang-format off */
#define VERBS_HOOKS(X) \
	QUERY_HOOKS(X) \
	CM_HOOKS(X) \
	X(ibv_alloc_pd, "IBVERBS_1.1", struct ibv_pd *, struct ibv_context *) \
	X(ibv_create_comp_channel, "IBVERBS_1.0", struct ibv_comp_channel *, struct ibv_context *) \
	X(ibv_destroy_comp_channel, "IBVERBS_1.0", int, struct ibv_comp_channel *) \
	X(ibv_resize_cq, "IBVERBS_1.1", int, struct ibv_cq *, int) \
	X(ibv_modify_srq, "IBVERBS_1.1", int, struct ibv_srq *, struct ibv_srq_attr *, int) \
	X(ibv_create_ah, "IBVERBS_1.1", struct ibv_ah *, struct ibv_pd *, struct ibv_ah_attr *) \
	X(ibv_create_ah_from_wc, "IBVERBS_1.1", struct ibv_ah *, struct ibv_pd *, struct ibv_wc *, \
	  struct ibv_grh *, uint8_t) \
	X(ibv_init_ah_from_wc, "IBVERBS_1.1", int, struct ibv_context *, uint8_t, struct ibv_wc *, \
	  struct ibv_grh *, struct ibv_ah_attr *) \
	X(ibv_destroy_ah, "IBVERBS_1.1", int, struct ibv_ah *) \
	X(ibv_open_device, "IBVERBS_1.1", struct ibv_context *, struct ibv_device *) \
	X(ibv_import_device, "IBVERBS_1.10", struct ibv_context *, int) \
	X(ibv_close_device, "IBVERBS_1.1", int, struct ibv_context *) \
	X(ibv_get_async_event, "IBVERBS_1.1", int, struct ibv_context *, struct ibv_async_event *) \
	X(ibv_dealloc_pd, "IBVERBS_1.1", int, struct ibv_pd *) \
	X(ibv_import_pd, "IBVERBS_1.10", struct ibv_pd *, struct ibv_context *, uint32_t) \
	X(ibv_unimport_pd, "IBVERBS_1.10", void, struct ibv_pd *) \
	X(ibv_reg_mr, "IBVERBS_1.1", struct ibv_mr *, struct ibv_pd *, void *, size_t, int) \
	X(ibv_reg_mr_iova, "IBVERBS_1.7", struct ibv_mr *, struct ibv_pd *, void *, size_t, \
	  uint64_t, int) \
	X(ibv_reg_mr_iova2, "IBVERBS_1.8", struct ibv_mr *, struct ibv_pd *, void *, size_t, \
	  uint64_t, unsigned) \
	X(ibv_reg_dmabuf_mr, "IBVERBS_1.12", struct ibv_mr *, struct ibv_pd *, uint64_t, size_t, \
	  uint64_t, int, int) \
	X(ibv_reg_mr_ex, "IBVERBS_1.15", struct ibv_mr *, struct ibv_pd *, struct mr_request *) \
	X(ibv_reg_buf_mr, "IBVERBS_1.17", struct ibv_mr *, struct ibv_pd *, void *, void *, \
	  size_t, int) \
	X(ibv_rereg_mr, "IBVERBS_1.1", int, struct ibv_mr *, int, struct ibv_pd *, void *, size_t, \
	  int) \
	X(ibv_dereg_mr, "IBVERBS_1.1", int, struct ibv_mr *) \
	X(ibv_create_cq, "IBVERBS_1.1", struct ibv_cq *, struct ibv_context *, int, void *, \
	  struct ibv_comp_channel *, int) \
	X(ibv_destroy_cq, "IBVERBS_1.1", int, struct ibv_cq *) \
	X(ibv_get_cq_event, "IBVERBS_1.1", int, struct ibv_comp_channel *, struct ibv_cq **, \
	  void **) \
	X(ibv_create_srq, "IBVERBS_1.1", struct ibv_srq *, struct ibv_pd *, \
	  struct ibv_srq_init_attr *) \
	X(ibv_destroy_srq, "IBVERBS_1.1", int, struct ibv_srq *) \
	X(ibv_create_qp, "IBVERBS_1.1", struct ibv_qp *, struct ibv_pd *, \
	  struct ibv_qp_init_attr *) \
	X(ibv_modify_qp, "IBVERBS_1.1", int, struct ibv_qp *, struct ibv_qp_attr *, int) \
	X(ibv_destroy_qp, "IBVERBS_1.1", int, struct ibv_qp *) \
	X(mlx5dv_open_device, "MLX5_1.7", struct ibv_context *, struct ibv_device *, void *) \
	X(mlx5dv_create_cq, "MLX5_1.1", struct ibv_cq_ex *, struct ibv_context *, \
	  struct ibv_cq_init_attr_ex *, void *) \
	X(mlx5dv_create_qp, "MLX5_1.3", struct ibv_qp *, struct ibv_context *, \
	  struct ibv_qp_init_attr_ex *, void *) \
	X(mlx5dv_init_obj, "MLX5_1.2", int, void *, uint64_t) \
	X(mlx5dv_qp_ex_from_ibv_qp_ex, "MLX5_1.10", void *, struct ibv_qp_ex *) \
	X(mlx5dv_devx_umem_reg, "MLX5_1.7", void *, struct ibv_context *, void *, size_t, uint32_t) \
	X(mlx5dv_devx_umem_reg_ex, "MLX5_1.19", void *, struct ibv_context *, void *) \
	X(mlx5dv_devx_umem_dereg, "MLX5_1.7", int, void *) \
	X(mlx5dv_devx_obj_create, "MLX5_1.7", void *, struct ibv_context *, COMMAND_PARAMETERS) \
	X(mlx5dv_devx_obj_modify, "MLX5_1.7", int, void *, COMMAND_PARAMETERS) \
	X(mlx5dv_devx_obj_destroy, "MLX5_1.7", int, void *) \
	X(mlx5dv_devx_general_cmd, "MLX5_1.7", int, struct ibv_context *, COMMAND_PARAMETERS) \
	X(mlx5dv_devx_qp_modify, "MLX5_1.8", int, struct ibv_qp *, COMMAND_PARAMETERS) \
	X(mlx5dv_devx_get_event, "MLX5_1.11", ssize_t, void *, void *, size_t) \
	X(mlx5dv_reg_dmabuf_mr, "MLX5_1.25", struct ibv_mr *, struct ibv_pd *, uint64_t, size_t, \
	  uint64_t, int, int, int) \
	X(efadv_create_driver_qp, "EFA_1.0", struct ibv_qp *, struct ibv_pd *, \
	  struct ibv_qp_init_attr *, uint32_t) \
	X(efadv_create_qp_ex, "EFA_1.1", struct ibv_qp *, struct ibv_context *, \
	  struct ibv_qp_init_attr_ex *, void *, uint32_t) \
	X(efadv_create_cq, "EFA_1.2", struct ibv_cq_ex *, struct ibv_context *, \
	  struct ibv_cq_init_attr_ex *, void *, uint32_t) \
	X(efadv_query_qp_wqs, "EFA_1.4", int, struct ibv_qp *, void *, void *, uint32_t) \
	X(efadv_query_cq, "EFA_1.4", int, struct ibv_cq *, void *, uint32_t)

/* A firmware command and the room for its answer. */
#define COMMAND_PARAMETERS const void *, size_t, void *, size_t

#define QUERY_HOOKS(X) \
	X(ibv_get_device_list, "IBVERBS_1.1", struct ibv_device **, int *) \
	X(ibv_fork_init, "IBVERBS_1.1", int, void) \
	X(ibv_query_device, "IBVERBS_1.1", int, struct ibv_context *, struct ibv_device_attr *) \
	X(ibv_query_port, "IBVERBS_1.1", int, struct ibv_context *, uint8_t, \
	  struct ibv_port_attr *) \
	X(ibv_query_gid, "IBVERBS_1.1", int, struct ibv_context *, uint8_t, int, union ibv_gid *) \
	X(_ibv_query_gid_ex, "IBVERBS_1.11", int, struct ibv_context *, uint32_t, uint32_t, void *, \
	  uint32_t, size_t) \
	X(_ibv_query_gid_table, "IBVERBS_1.11", ssize_t, struct ibv_context *, struct gid_entry *, \
	  size_t, uint32_t, size_t) \
	X(ibv_query_pkey, "IBVERBS_1.1", int, struct ibv_context *, uint8_t, int, __be16 *) \
	X(ibv_get_pkey_index, "IBVERBS_1.5", int, struct ibv_context *, uint8_t, __be16) \
	X(ibv_query_qp, "IBVERBS_1.1", int, struct ibv_qp *, struct ibv_qp_attr *, int, \
	  struct ibv_qp_init_attr *) \
	X(ibv_query_srq, "IBVERBS_1.1", int, struct ibv_srq *, struct ibv_srq_attr *) \
	X(ibv_query_ece, "IBVERBS_1.10", int, struct ibv_qp *, void *) \
	X(ibv_set_ece, "IBVERBS_1.10", int, struct ibv_qp *, void *) \
	X(ibv_attach_mcast, "IBVERBS_1.1", int, struct ibv_qp *, const union ibv_gid *, uint16_t) \
	X(ibv_detach_mcast, "IBVERBS_1.1", int, struct ibv_qp *, const union ibv_gid *, uint16_t) \
	X(ibv_import_mr, "IBVERBS_1.10", struct ibv_mr *, struct ibv_pd *, uint32_t) \
	X(ibv_import_dm, "IBVERBS_1.13", struct ibv_dm *, struct ibv_context *, uint32_t)

#define CM_HOOKS(X) \
	X(rdma_get_devices, "RDMACM_1.0", struct ibv_context **, int *) \
	X(rdma_getaddrinfo, "RDMACM_1.0", int, const char *, const char *, \
	  const struct rdma_addrinfo *, struct rdma_addrinfo **) \
	X(rdma_create_event_channel, "RDMACM_1.0", struct rdma_event_channel *, void) \
	X(rdma_get_cm_event, "RDMACM_1.0", int, struct rdma_event_channel *, \
	  struct rdma_cm_event **) \
	X(rdma_ack_cm_event, "RDMACM_1.0", int, struct rdma_cm_event *) \
	X(rdma_create_id, "RDMACM_1.0", int, struct rdma_event_channel *, struct rdma_cm_id **, \
	  void *, enum rdma_port_space) \
	X(rdma_create_ep, "RDMACM_1.0", int, struct rdma_cm_id **, struct rdma_addrinfo *, \
	  struct ibv_pd *, struct ibv_qp_init_attr *) \
	X(rdma_destroy_id, "RDMACM_1.0", int, struct rdma_cm_id *) \
	X(rdma_destroy_ep, "RDMACM_1.0", void, struct rdma_cm_id *) \
	X(rdma_migrate_id, "RDMACM_1.0", int, struct rdma_cm_id *, struct rdma_event_channel *) \
	X(rdma_bind_addr, "RDMACM_1.0", int, struct rdma_cm_id *, struct sockaddr *) \
	X(rdma_listen, "RDMACM_1.0", int, struct rdma_cm_id *, int) \
	X(rdma_get_request, "RDMACM_1.0", int, struct rdma_cm_id *, struct rdma_cm_id **) \
	X(rdma_resolve_addr, "RDMACM_1.0", int, struct rdma_cm_id *, struct sockaddr *, \
	  struct sockaddr *, int) \
	X(rdma_resolve_route, "RDMACM_1.0", int, struct rdma_cm_id *, int) \
	X(rdma_connect, "RDMACM_1.0", int, struct rdma_cm_id *, struct rdma_conn_param *) \
	X(rdma_accept, "RDMACM_1.0", int, struct rdma_cm_id *, struct rdma_conn_param *) \
	X(rdma_reject, "RDMACM_1.0", int, struct rdma_cm_id *, const void *, uint8_t) \
	X(rdma_reject_ece, "RDMACM_1.3", int, struct rdma_cm_id *, const void *, uint8_t) \
	X(rdma_disconnect, "RDMACM_1.0", int, struct rdma_cm_id *) \
	X(rdma_establish, "RDMACM_1.2", int, struct rdma_cm_id *) \
	X(rdma_notify, "RDMACM_1.0", int, struct rdma_cm_id *, enum ibv_event_type) \
	X(rdma_create_qp, "RDMACM_1.0", int, struct rdma_cm_id *, struct ibv_pd *, \
	  struct ibv_qp_init_attr *) \
	X(rdma_create_qp_ex, "RDMACM_1.0", int, struct rdma_cm_id *, struct ibv_qp_init_attr_ex *) \
	X(rdma_create_srq, "RDMACM_1.0", int, struct rdma_cm_id *, struct ibv_pd *, \
	  struct ibv_srq_init_attr *) \
	X(rdma_create_srq_ex, "RDMACM_1.0", int, struct rdma_cm_id *, \
	  struct ibv_srq_init_attr_ex *) \
	X(rdma_init_qp_attr, "RDMACM_1.2", int, struct rdma_cm_id *, struct ibv_qp_attr *, int *) \
	X(rdma_set_option, "RDMACM_1.0", int, struct rdma_cm_id *, int, int, void *, size_t) \
	X(rdma_set_local_ece, "RDMACM_1.3", int, struct rdma_cm_id *, void *) \
	X(rdma_get_remote_ece, "RDMACM_1.3", int, struct rdma_cm_id *, void *) \
	X(rdma_join_multicast, "RDMACM_1.0", int, struct rdma_cm_id *, struct sockaddr *, void *) \
	X(rdma_join_multicast_ex, "RDMACM_1.1", int, struct rdma_cm_id *, void *, void *) \
	X(rdma_leave_multicast, "RDMACM_1.0", int, struct rdma_cm_id *, struct sockaddr *)

/* Called, but not hooked. */
#define VERBS_QUERIES(X) X(ibv_is_fork_initialized, "IBVERBS_1.13", int, void)

/* Registration caches overwrite the code of these, to hear of the calls that libc makes itself. */
#define MAPPING_HOOKS(X) \
	X(brk, NULL, int, void *) \
	X(sbrk, NULL, void *, intptr_t) \
	X(mmap, NULL, void *, void *, size_t, int, int, int, long) \
	X(mmap64, NULL, void *, void *, size_t, int, int, int, int64_t) \
	X(munmap, NULL, int, void *, size_t) \
	X(mremap, NULL, void *, void *, size_t, size_t, int, ...) \
	X(madvise, NULL, int, void *, size_t, int) \
	X(shmdt, NULL, int, const void *)

#define SPAWN_PARAMETERS pid_t *, const char *, const posix_spawn_file_actions_t *, \
	const posix_spawnattr_t *, char *const *, char *const *

#define LIBC_HOOKS(X) \
	X(free, NULL, void, void *) \
	X(realloc, NULL, void *, void *, size_t) \
	X(malloc_trim, NULL, int, size_t) \
	MAPPING_HOOKS(X) \
	X(execve, NULL, int, const char *, char *const *, char *const *) \
	X(execvpe, NULL, int, const char *, char *const *, char *const *) \
	X(execv, NULL, int, const char *, char *const *) \
	X(execvp, NULL, int, const char *, char *const *) \
	X(execl, NULL, int, const char *, const char *, ...) \
	X(execlp, NULL, int, const char *, const char *, ...) \
	X(execle, NULL, int, const char *, const char *, ...) \
	X(posix_spawn, NULL, int, SPAWN_PARAMETERS) \
	X(posix_spawnp, NULL, int, SPAWN_PARAMETERS) \
	X(system, NULL, int, const char *) \
	X(popen, NULL, FILE *, const char *, const char *) \
	X(wait, NULL, pid_t, int *) \
	X(waitpid, NULL, pid_t, pid_t, int *, int) \
	X(wait3, NULL, pid_t, int *, int, struct rusage *) \
	X(wait4, NULL, pid_t, pid_t, int *, int, struct rusage *) \
	X(waitid, NULL, int, idtype_t, id_t, siginfo_t *, int) \
	X(kill, NULL, int, pid_t, int) \
	X(killpg, NULL, int, pid_t, int) \
	X(abort, NULL, void, void) \
	X(raise, NULL, int, int) \
	X(__assert_fail, NULL, void, const char *, const char *, unsigned, const char *) \
	X(fork, NULL, pid_t, void) \
	X(_exit, NULL, void, int) \
	X(_Exit, NULL, void, int)

#define ALL_SYMBOLS(X) VERBS_HOOKS(X) VERBS_QUERIES(X) LIBC_HOOKS(X)

/* hook_NAME is exported as NAME, out of reach of the headers' macros and redirections. */
#define EXPORTED __attribute__((visibility("default")))
#define DECLARE_HOOK(name, version, result, ...) \
	EXPORTED result hook_##name(__VA_ARGS__) __asm__(#name);
/* Our uses of these mean our own. Not so with free, which must match the program's calloc. */
#define DECLARE_OWN_HOOK(name, version, result, ...) \
	__attribute__((visibility("protected"))) result hook_##name(__VA_ARGS__) __asm__(#name);
#define DECLARE_TYPE(name, version, result, ...) typedef result name##_function(__VA_ARGS__);
#define DECLARE_NUMBER(name, ...) SYMBOL_##name,

VERBS_HOOKS(DECLARE_OWN_HOOK)
LIBC_HOOKS(DECLARE_HOOK)
ALL_SYMBOLS(DECLARE_TYPE)
enum symbol { ALL_SYMBOLS(DECLARE_NUMBER) SYMBOL_COUNT };
/* clang-format on */

extern void *_Atomic real_functions[SYMBOL_COUNT];

/* NULL where no library that is loaded has the function. */
void *real_find(enum symbol symbol);

static inline void *real_address(enum symbol symbol)
{
	void *known = load_relaxed(&real_functions[symbol]);

	return likely(known) ? known : real_find(symbol);
}

#define REAL(name) ((name##_function *)real_address(SYMBOL_##name))

/* For functions that a program may call without having them, through a weak reference. */
#define CALL_OR_NULL(name, ...)                                                  \
	(real_address(SYMBOL_##name)                                             \
		 ? ((name##_function *)real_address(SYMBOL_##name))(__VA_ARGS__) \
		 : (errno = EOPNOTSUPP, NULL))

#define CALL_OR_ERROR(name, ...) (REAL(name) ? REAL(name)(__VA_ARGS__) : EOPNOTSUPP)

/* What a program's dlsym or dlvsym of a name in VERBS_HOOKS should give. */
void *real_lookup_for_program(void *handle, enum symbol symbol, const char *version);
