#include "link.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "outbox.h"
#include "requester.h"
#include "responder.h"
#include "system.h"

enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK };
/* The first and the last slot are left out, as their numbers include special QPs. */
enum { USABLE_SLOTS = MAX_SLOTS - 2, LONGEST_FABRIC = 64 };
enum { MAX_DATAGRAMS_WAITING = 4096, BURST = 64 };

static char fabric[LONGEST_FABRIC + 1];
static int listener = -1;
/* The first half is our connection to each slot. The second half is what others opened. */
static struct outbox links[2 * MAX_SLOTS];

static socklen_t slot_address(unsigned slot, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "softnic.%u.%s.%u",
		 geteuid(), fabric, slot);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
			   strlen(address->sun_path + 1));
}

__attribute__((constructor)) static void read_fabric(void)
{
	const char *name = getenv("SOFTNIC_FABRIC");

	snprintf(fabric, sizeof(fabric), "%s", name ? name : "");
}

/* The search starts from the pid, so that a dead process's slot is not taken at once. */
int links_open(unsigned *slot)
{
	struct sockaddr_un address;

	for (unsigned i = 0; i < COUNT(links); i++)
		links[i].fd = -1;
	listener = socket(AF_UNIX, SOCKET_TYPE, 0);
	if (listener < 0)
		return errno;
	for (unsigned i = 0; i < USABLE_SLOTS; i++) {
		*slot = 1 + ((unsigned)getpid() + i) % USABLE_SLOTS;
		if (!bind(listener, (void *)&address, slot_address(*slot, &address)) &&
		    !listen(listener, MAX_SLOTS))
			return 0;
	}
	links_forget();
	return EBUSY;
}

void links_forget(void)
{
	for (unsigned i = 0; i < COUNT(links); i++)
		if (links[i].fd >= 0)
			outbox_close(&links[i]);
	close_unhooked(listener);
	listener = -1;
}

/* An abstract socket has no file permissions, so each end checks the other's user. */
static bool same_user(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

static int dial(unsigned slot)
{
	struct sockaddr_un address;
	int fd = socket(AF_UNIX, SOCKET_TYPE, 0);

	if (fd < 0 ||
	    (!connect(fd, (void *)&address, slot_address(slot, &address)) && same_user(fd)))
		return fd;
	close_unhooked(fd);
	return -1;
}

bool link_send(const struct packet *packet)
{
	unsigned slot = (packet->to & MASK24) >> INDEX_BITS;
	struct outbox *link = &links[slot];

	if (link->fd < 0)
		link->fd = dial(slot);
	if (link->fd < 0 || (!packet->token && link->waiting > MAX_DATAGRAMS_WAITING))
		return false;
	outbox_send(link, packet, PACKET_HEADER + packet->carried);
	return true;
}

static void answer_call(void)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	unsigned i = MAX_SLOTS;

	while (i < COUNT(links) && links[i].fd >= 0)
		i++;
	if (fd >= 0 && i < COUNT(links) && same_user(fd))
		links[i].fd = fd;
	else if (fd >= 0)
		close_unhooked(fd);
}

static void receive(struct outbox *link)
{
	static struct packet packet, reply;

	for (unsigned i = 0; i < BURST; i++) {
		ssize_t size = recv(link->fd, &packet, sizeof(packet), MSG_DONTWAIT);

		/* A reset is reported once, ahead of what the peer sent before it went. */
		if (size < 0 && errno == ECONNRESET)
			continue;
		if (size < 0 && errno == EAGAIN)
			return;
		if (size < PACKET_HEADER || size != PACKET_HEADER + (ssize_t)packet.carried) {
			outbox_close(link);
			if (link < links + MAX_SLOTS)
				requester_lose((unsigned)(link - links));
			return;
		}
		if (packet.verdict != REQUEST) {
			requester_hear(&packet);
			continue;
		}
		responder_serve(&packet, &reply);
		if (packet.token)
			outbox_send(link, &reply, PACKET_HEADER + reply.carried);
	}
}

unsigned links_to_poll(struct pollfd *fds)
{
	unsigned count = 0;

	fds[count++] = (struct pollfd){ .fd = listener, .events = POLLIN };
	for (struct outbox *link = links; link < links + COUNT(links); link++)
		if (link->fd >= 0)
			fds[count++] = (struct pollfd){ link->fd,
							POLLIN | (link->first ? POLLOUT : 0), 0 };
	return count;
}

bool links_serve(const struct pollfd *fds, unsigned count)
{
	bool busy = fds[0].revents;

	for (unsigned i = 1; i < count; i++) {
		struct outbox *link = links;

		if (!fds[i].revents)
			continue;
		while (link->fd != fds[i].fd)
			link++;
		outbox_flush(link);
		receive(link);
		busy = true;
	}
	if (fds[0].revents)
		answer_call();
	return busy;
}
