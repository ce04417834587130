#include "event.h"

#include <rdma/ib_user_verbs.h>
#include <sys/socket.h>

#include "system.h"

static void close_channel(struct object *object)
{
	outbox_close(&((struct channel *)object)->out);
}

struct channel *channel_new(int context)
{
	struct channel *channel = object_new(CHANNEL, sizeof(*channel), context);
	int ends[2];

	if (!channel || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		object_destroy((struct object *)channel);
		return NULL;
	}
	channel->object.on_destroy = close_channel;
	channel->user_fd = ends[0];
	channel->out.fd = ends[1];
	return channel;
}

struct channel *channel_at(int fd)
{
	struct channel *channel = object_first(CHANNEL);

	while (channel && channel->user_fd != fd)
		channel = object_next(channel);
	return channel;
}

static struct channel *async_channel(int context)
{
	struct channel *channel = object_first(CHANNEL);

	while (channel && !(channel->async && channel->object.context == context))
		channel = object_next(channel);
	return channel;
}

/* Each event starts with its object's handle. */
unsigned channel_withdraw(struct channel *channel, uint64_t user_handle)
{
	struct ib_uverbs_async_event_desc event;
	struct outbox kept;
	unsigned count = 0;
	ssize_t size;

	if (!channel)
		return 0;
	kept = (struct outbox){ .fd = channel->out.fd };
	for (;;) {
		outbox_flush(&channel->out);
		size = recv(channel->user_fd, &event, sizeof(event), MSG_DONTWAIT);
		if (size <= 0)
			break;
		if (event.element == user_handle)
			count++;
		else
			outbox_keep(&kept, &event, (size_t)size);
	}
	channel->out = kept;
	outbox_flush(&channel->out);
	return count;
}

void event_notify(struct object *object, enum hardware_event type)
{
	for (unsigned i = 0; i < MAX_SUBSCRIPTIONS; i++) {
		const struct subscription *wish = &object->subscriptions[i];
		struct channel *channel = object_find(CHANNEL, wish->channel);

		if (channel && wish->type == type)
			outbox_send(&channel->out, &wish->cookie, sizeof(wish->cookie));
	}
}

void event_raise(struct object *object, enum hardware_event type)
{
	static const enum ibv_event_type in_verbs[] = {
		[EVENT_CQ_ERROR] = IBV_EVENT_CQ_ERR,
		[EVENT_INVALID_REQUEST] = IBV_EVENT_QP_REQ_ERR,
		[EVENT_ACCESS_ERROR] = IBV_EVENT_QP_ACCESS_ERR,
		[EVENT_LAST_WQE] = IBV_EVENT_QP_LAST_WQE_REACHED,
		[EVENT_SRQ_LIMIT] = IBV_EVENT_SRQ_LIMIT_REACHED,
	};
	struct ib_uverbs_async_event_desc event = { object->user_handle, in_verbs[type], 0 };
	struct channel *channel = async_channel(object->context);

	event_notify(object, type);
	if (channel && !object->devx) {
		outbox_send(&channel->out, &event, sizeof(event));
		object->events_raised++;
	}
}

unsigned event_retire(struct object *object)
{
	if (!object->events_raised)
		return 0;
	return object->events_raised -
	       channel_withdraw(async_channel(object->context), object->user_handle);
}
