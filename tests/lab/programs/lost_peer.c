// Link with: rig/rig.c -libverbs
/*
 * Usage: lost_peer dead|dying|restarted
 * Kills its server, and then writes to it: once it is gone, while it goes, or at its successor.
 */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig/rig.h"

/* Enough that the kernel is still taking them down when a Write arrives. */
enum { MANY_REGIONS = 2000 };

struct server {
	pid_t pid;
	uint32_t qpn;
	struct target target;
};

static _Noreturn void serve(int line, uint32_t client, int regions)
{
	struct rig rig = rig_open();
	struct ibv_qp *qp = rig_qp(&rig);
	struct server self = { .pid = getpid(), .qpn = qp->qp_num };

	rig_connect(qp, client);
	while (regions--)
		self.target = target_of(rig_region(&rig));
	MUST(write(line, &self, sizeof(self)) == sizeof(self));
	sleep(120);
	_exit(1);
}

static struct server start_server(struct ibv_qp *client, int regions)
{
	struct server server;
	int line[2];

	MUST(!pipe(line));
	if (fork() == 0)
		serve(line[1], client->qp_num, regions);
	close(line[1]);
	MUST(read(line[0], &server, sizeof(server)) == sizeof(server));
	close(line[0]);
	rig_connect(client, server.qpn);
	return server;
}

static void kill_and_reap(const struct server *server)
{
	MUST(!kill(server->pid, SIGKILL) && waitpid(server->pid, NULL, 0) == server->pid);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	bool dying = !strcmp(argv[1], "dying");
	struct rig rig = rig_open();
	struct ibv_mr *mr = rig_region(&rig);
	struct ibv_qp *qp = rig_qp(&rig);
	struct server server = start_server(qp, dying ? MANY_REGIONS : 1);
	enum ibv_wc_status status;

	tell("server", server.pid);
	MUST(rig_write(qp, mr, server.target) == IBV_WC_SUCCESS);
	if (dying) {
		MUST(!kill(server.pid, SIGKILL));
		while ((status = rig_write(qp, mr, server.target)) == IBV_WC_SUCCESS)
			continue;
		kill_and_reap(&server);
	} else {
		/* Long enough for a recorder to have turned to the first call stacks. */
		usleep(1200000);
		kill_and_reap(&server);

		bool restarts = !strcmp(argv[1], "restarted");
		struct ibv_qp *next = restarts ? rig_qp(&rig) : qp;
		struct server successor = restarts ? start_server(next, 1) : server;

		status = rig_write(next, mr, server.target);
		if (restarts)
			kill_and_reap(&successor);
	}
	MUST(!ibv_dereg_mr(mr));
	tell("status", status);
	return 0;
}
