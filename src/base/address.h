/* An IP address with its port, as text: "192.0.2.1:4420" or "[2001:db8::1]:4420". */
#pragma once

#include "base/util.h"

struct address {
	char text[72]; /* empty if there is none */
};

/* From Linux's struct sockaddr, whose family is in the other byte order if `swapped`. */
struct address address_of_sockaddr(struct span bytes, bool swapped);
/* `host` has no brackets. */
struct address address_of(struct span host, uint32_t port);
/* Empty unless it has a port. */
struct address address_of_text(struct span text);

uint32_t address_port(const char *address);
/* Without its brackets. */
struct span address_host(const char *address);

static inline bool address_same_host(const char *a, const char *b)
{
	struct span one = address_host(a), other = address_host(b);

	return one.length == other.length && !memcmp(one.text, other.text, one.length);
}
