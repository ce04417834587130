#include "model/connection/protocol.h"

/* clang-format off */
const struct protocol nfs_protocol = {
	"nfs", "NFS ", "rpcrdma", "rpcrdma", 20049,
	.only_client_closes = true, .connects_on_demand = true, .client_frees_at_once = true,
};

const struct protocol nvme_protocol = {
	"nvme", "NVMe-oF ", "nvme_rdma", "nvmet_rdma", 4420,
	.only_client_closes = true, .client_frees_at_once = true, .server_frees_at_once = true,
	.least_connections = 2,
};

static const struct protocol *const protocols[] = {
	&nfs_protocol,
	&nvme_protocol,
	&(const struct protocol){ "srp", "SRP ", "ib_srp", "ib_srpt", .only_client_closes = true },
	/* After a logout, it is the target that closes. */
	&(const struct protocol){ "iser", "iSER ", "ib_iser", "ib_isert", .port = 3260 },
	&(const struct protocol){ "rds", "RDS ", "rds_rdma", "rds_rdma", 18634,
				  .client_frees_at_once = true, .server_frees_at_once = true },
};
/* clang-format on */

const struct protocol *protocol_of_module(const char *module)
{
	for (size_t i = 0; module && i < ARRAY_SIZE(protocols); i++)
		if (!strcmp(protocols[i]->client_module, module) ||
		    !strcmp(protocols[i]->server_module, module))
			return protocols[i];
	return NULL;
}

const struct protocol *protocol_of_port(uint32_t port)
{
	for (size_t i = 0; port && i < ARRAY_SIZE(protocols); i++)
		if (protocols[i]->port == port)
			return protocols[i];
	return NULL;
}
