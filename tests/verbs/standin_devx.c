#include "standin_devx.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_NUMBER = 0x1000, NUMBER_WORD = 2 };

static uint32_t *new_number(void)
{
	static uint32_t next = FIRST_NUMBER;
	uint32_t *number = malloc(sizeof(*number));

	if (number)
		*number = next++;
	return number;
}

static uint32_t *new_umem(size_t size)
{
	errno = size < STANDIN_UMEM_LIMIT ? errno : ENOMEM;
	return size < STANDIN_UMEM_LIMIT ? new_number() : NULL;
}

uint32_t *mlx5dv_devx_umem_reg(struct ibv_context *context, void *addr, size_t size,
			       uint32_t access)
{
	return new_umem(size);
}

uint32_t *mlx5dv_devx_umem_reg_ex(struct ibv_context *context, struct standin_umem_request *request)
{
	return new_umem(request->size);
}

void *mlx5dv_devx_obj_create(struct ibv_context *context, const void *in, size_t inlen, void *out,
			     size_t outlen)
{
	uint32_t *number = new_number();

	if (number)
		((uint32_t *)out)[NUMBER_WORD] = htobe32(*number);
	return number;
}

int mlx5dv_devx_obj_modify(void *object, const void *in, size_t inlen, void *out, size_t outlen)
{
	return 0;
}

int mlx5dv_devx_obj_destroy(void *object)
{
	free(object);
	return 0;
}

ssize_t mlx5dv_devx_get_event(void *channel, void *event, size_t room)
{
	memcpy(event, channel, room);
	return (ssize_t)room;
}
