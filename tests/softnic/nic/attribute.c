#include "attribute.h"

struct ib_uverbs_attr *attribute(struct call call, uint16_t id)
{
	static struct ib_uverbs_attr none;

	for (unsigned i = 0; i < call.header->num_attrs; i++)
		if (call.header->attrs[i].attr_id == id)
			return &call.header->attrs[i];
	return memset(&none, 0, sizeof(none));
}

/* An input of up to 8 bytes is in the attribute itself. */
void attribute_get(struct call call, uint16_t id, void *to, size_t room)
{
	const struct ib_uverbs_attr *attr = attribute(call, id);

	memset(to, 0, room);
	memcpy(to, attr->len <= sizeof(attr->data) ? (const void *)&attr->data : (void *)attr->data,
	       MIN(attr->len, room));
}

uint64_t attribute_number(struct call call, uint16_t id)
{
	uint64_t value;

	attribute_get(call, id, &value, sizeof(value));
	return value;
}

void attribute_put(struct call call, uint16_t id, const void *from, size_t size)
{
	struct ib_uverbs_attr *attr = attribute(call, id);

	if (!attr->len)
		return;
	memset((void *)attr->data, 0, attr->len);
	memcpy((void *)attr->data, from, MIN(attr->len, size));
	attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

void attribute_put_number(struct call call, uint16_t id, uint64_t value)
{
	attribute_put(call, id, &value, sizeof(value));
}

struct object *attribute_object(struct call call, enum kind kind, uint16_t id)
{
	return object_of(call.fd, kind, (uint32_t)attribute(call, id)->data);
}
