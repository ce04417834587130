#include "verbs/address.h"

struct address_text gid_text(const union ibv_gid *gid)
{
	struct address_text out = { "-" };

	if (has_gid(gid))
		inet_ntop(AF_INET6, gid->raw, out.text, sizeof(out.text));
	return out;
}

struct address_text socket_text(const struct sockaddr *address)
{
	const struct sockaddr_in *four = (const void *)address;
	const struct sockaddr_in6 *six = (const void *)address;
	struct address_text out = { "-" };
	char host[INET6_ADDRSTRLEN];

	if (address && address->sa_family == AF_INET)
		snprintf(out.text, sizeof(out.text), "%s:%u",
			 inet_ntop(AF_INET, &four->sin_addr, host, sizeof(host)),
			 ntohs(four->sin_port));
	if (address && address->sa_family == AF_INET6)
		snprintf(out.text, sizeof(out.text), "[%s]:%u",
			 inet_ntop(AF_INET6, &six->sin6_addr, host, sizeof(host)),
			 ntohs(six->sin6_port));
	return out;
}

struct path_text path_text(const struct ibv_ah_attr *path)
{
	struct path_text out;
	int length = snprintf(out.text, sizeof(out.text),
			      "ah_attr.port_num=%u,dlid=%u,sl=%u,is_global=%u", path->port_num,
			      path->dlid, path->sl, path->is_global);

	if (path->is_global)
		snprintf(out.text + length, sizeof(out.text) - (size_t)length,
			 ",sgid_index=%u,dgid=%s,hop_limit=%u", path->grh.sgid_index,
			 gid_text(&path->grh.dgid).text, path->grh.hop_limit);
	return out;
}
