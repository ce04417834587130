/*
 * Decodes the uverbs ioctl. The core verbs are served only as "write" commands wrapped in it, to
 * which libibverbs falls back. The mlx5 driver's methods, DEVX among them, have no other form.
 */
#pragma once

#include <rdma/rdma_user_ioctl_cmds.h>

/* Returns 0 or an errno. */
int ioctl_serve(int fd, struct ib_uverbs_ioctl_hdr *header);
