#include "outbox.h"

#include <sys/socket.h>

#include "pool.h"
#include "system.h"

struct parcel {
	struct parcel *next;
	size_t size;
	char data[];
};

/* A message to a closed socket counts as gone. */
static bool gone(int fd, const void *data, size_t size)
{
	return send(fd, data, size, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0 ||
	       (errno != EAGAIN && errno != ENOBUFS && errno != ENOMEM);
}

static void drop_first(struct outbox *box)
{
	struct parcel *parcel = box->first;

	box->first = parcel->next;
	box->waiting--;
	pool_put(parcel);
}

void outbox_keep(struct outbox *box, const void *data, size_t size)
{
	struct parcel *parcel = pool_get(sizeof(*parcel) + size);

	parcel->size = size;
	memcpy(parcel->data, data, size);
	*(box->first ? &box->last->next : &box->first) = parcel;
	box->last = parcel;
	box->waiting++;
}

void outbox_send(struct outbox *box, const void *data, size_t size)
{
	if (box->first || !gone(box->fd, data, size))
		outbox_keep(box, data, size);
}

void outbox_flush(struct outbox *box)
{
	while (box->first && gone(box->fd, box->first->data, box->first->size))
		drop_first(box);
}

void outbox_close(struct outbox *box)
{
	while (box->first)
		drop_first(box);
	close_unhooked(box->fd);
	box->fd = -1;
}
