#include "base/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

struct address address_of_sockaddr(struct span bytes, bool swapped)
{
	struct sockaddr_in6 six = { 0 };
	struct sockaddr_in four;
	char host[INET6_ADDRSTRLEN];

	memcpy(&six, bytes.text, min_u64(bytes.length, sizeof(six)));
	memcpy(&four, &six, sizeof(four));

	int family = swapped ? __builtin_bswap16(six.sin6_family) : six.sin6_family;

	if (!inet_ntop(family, family == AF_INET ? (void *)&four.sin_addr : (void *)&six.sin6_addr,
		       host, sizeof(host)))
		return (struct address){ "" };
	return address_of(span_of(host), ntohs(six.sin6_port));
}

struct address address_of(struct span host, uint32_t port)
{
	bool is_six = span_has(host, ":");
	struct address address;

	snprintf(address.text, sizeof(address.text), "%s%.*s%s:%u", is_six ? "[" : "",
		 (int)min_u64(host.length, INET6_ADDRSTRLEN), host.text, is_six ? "]" : "", port);
	return address;
}

struct address address_of_text(struct span text)
{
	struct address given;

	snprintf(given.text, sizeof(given.text), "%.*s",
		 (int)min_u64(text.length, sizeof(given.text)), text.text);
	if (!address_host(given.text).length)
		return (struct address){ "" };
	return address_of(address_host(given.text), address_port(given.text));
}

uint32_t address_port(const char *address)
{
	const char *colon = strrchr(address, ':');

	return colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
}

struct span address_host(const char *address)
{
	const char *colon = strrchr(address, ':');
	size_t length = colon ? (size_t)(colon - address) : 0;

	return *address == '[' && length >= 2 ? (struct span){ address + 1, length - 2 }
					      : (struct span){ address, length };
}
