#include "capture/kernel/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/host/host.h"
#include "capture/own/facts.h"

/* The kernel takes a module's events away first, and tells of it up to this much later. */
#define UNLOADING_TAKES (250 * NS_PER_MS)
/* For where the count of uevents cannot be read. */
#define BLIND_INTERVAL NS_PER_S

enum { KERNEL_UEVENTS = 1 };

uint64_t module_load(const char *name)
{
	struct stat folder;
	char path[128];

	snprintf(path, sizeof(path), "/sys/module/%s", name);
	return stat(path, &folder) ? 0 : folder.st_ino;
}

static struct module_list list_modules(void)
{
	struct module_list list = { 0 };
	struct buf text = { 0 };

	host_read_all((struct host_files){ "" }, &text, "/proc/modules");
	for (char *rest = buf_string(&text), *line; (line = strsep(&rest, "\n")) && *line;) {
		struct loaded_module module;

		snprintf(module.name, sizeof(module.name), "%.*s", (int)strcspn(line, " "), line);
		module.load = module_load(module.name);
		list.is_unsettled |= !module.load || !strstr(line, " Live ");
		if (module.load)
			*vector_push(&list.all) = module;
	}
	buf_free(&text);
	return list;
}

#define WORD(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

/* It rings for "add@/module/..." and "remove@/module/...". */
static int open_bell(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof("add@") - 1),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD('/', 'm', 'o', 'd'), 2, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof("remove@") - 1),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD('/', 'm', 'o', 'd'), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(steps), steps };
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
	if (!bind(fd, (const struct sockaddr *)&address, sizeof(address)) &&
	    !fcntl(fd, F_SETOWN, getpid()) && !fcntl(fd, F_SETFL, O_NONBLOCK | O_ASYNC))
		return fd;
	close(fd);
	return -1;
}

static void silence_bell(int bell)
{
	char byte;

	while (bell >= 0 && (recv(bell, &byte, 1, 0) >= 0 || errno == ENOBUFS))
		;
}

/* Unlike the uevents themselves, their count reaches every container. */
static uint64_t count_uevents(const struct module_watch *watch, uint64_t now)
{
	char text[32] = "";

	return pread(watch->counter, text, sizeof(text) - 1, 0) > 0 ? strtoull(text, NULL, 10)
								    : now / BLIND_INTERVAL;
}

void module_watch_open(struct module_watch *watch)
{
	uint64_t now = monotonic_now();

	*watch = (struct module_watch){
		.bell = open_bell(),
		.counter = open("/sys/kernel/uevent_seqnum", O_RDONLY | O_CLOEXEC),
		.looked_at = now,
		.recent_look = now,
		.settled_look = now,
	};
	watch->count = count_uevents(watch, now);
	watch->list = list_modules();
}

static void name_missing(struct buf *names, const struct module_list *of,
			 const struct module_list *in)
{
	for (size_t i = 0; i < of->all.count; i++) {
		size_t at = 0;

		while (at < in->all.count && in->all.items[at].load != of->all.items[i].load)
			at++;
		if (at == in->all.count)
			buf_addf(names, "%s%s", names->length ? "," : "", of->all.items[i].name);
	}
}

static void note_look(struct module_watch *watch, uint64_t now)
{
	watch->looked_at = now;
	if (watch->list.is_unsettled || elapsed(watch->recent_look, now) < UNLOADING_TAKES)
		return;
	watch->settled_look = watch->recent_look;
	watch->recent_look = now;
}

bool module_watch_look(struct module_watch *watch, uint64_t now, struct module_change *change)
{
	uint64_t count = count_uevents(watch, now);

	*change = (struct module_change){ .came_after = watch->looked_at,
					  .went_after = watch->settled_look };
	if (count != watch->count || watch->list.is_unsettled) {
		struct module_list before = watch->list;

		silence_bell(watch->bell);
		watch->count = count;
		watch->list = list_modules();
		name_missing(&change->came, &watch->list, &before);
		name_missing(&change->went, &before, &watch->list);
		free(before.all.items);
	} else if (watch->counter < 0) {
		return false;
	}
	note_look(watch, now);
	return change->came.length || change->went.length;
}

void module_change_free(struct module_change *change)
{
	buf_free(&change->came);
	buf_free(&change->went);
}

void module_watch_close(struct module_watch *watch)
{
	if (watch->bell >= 0)
		close(watch->bell);
	if (watch->counter >= 0)
		close(watch->counter);
	free(watch->list.all.items);
	*watch = (struct module_watch){ .bell = -1, .counter = -1 };
}
