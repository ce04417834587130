/* The firmware's side of DEVX: the commands with which a program makes its own queues and keys. */
#pragma once

#include "command.h"
#include "object.h"
#include "prm.h"

/* Each is in the file of its name. */
int devx_general(struct command *command);
int devx_create(struct command *command, uint32_t *handle);
/* It serves queries too, and QPs that were made through the verbs. */
int devx_modify(struct command *command, struct object *object);

/* Firmware has a syndrome for each of its checks. Ours are made up: this, and the status. */
enum { FIRST_SYNDROME = 0x50f700 };

static inline int devx_refuse(struct command *command, uint8_t status)
{
	prm_set(command->out, OUT_STATUS, status);
	prm_set(command->out, OUT_SYNDROME, FIRST_SYNDROME | status);
	return EREMOTEIO;
}

static inline unsigned remote_access(bool read, bool write, bool atomic)
{
	return (read ? IBV_ACCESS_REMOTE_READ : 0u) | (write ? IBV_ACCESS_REMOTE_WRITE : 0u) |
	       (atomic ? IBV_ACCESS_REMOTE_ATOMIC : 0u);
}
