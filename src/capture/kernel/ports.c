#include "capture/kernel/ports.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "capture/host/host.h"
#include "schema/counters.h"

#define DEVICES "/sys/class/infiniband"

static const struct host_files this_host = { "" };

struct watched_counter {
	const char *folder, *name;
	uint64_t value;
};

struct watched_port {
	unsigned number;
	int64_t state; /* -1 until it is told */
	VECTOR(struct watched_counter) counters;
};

struct watched_device {
	char *name;
	ino_t inode; /* a device keeps it when it is renamed, and a new one of the same name does
			not */
	bool is_present;
	VECTOR(struct watched_port) ports;
};

static bool read_counter(const char *device, unsigned port, const struct watched_counter *counter,
			 uint64_t *value)
{
	struct host_text text = host_read(this_host, DEVICES "/%s/ports/%u/%s/%s", device, port,
					  counter->folder, counter->name);

	*value = strtoull(text.text, NULL, 10);
	return is_digit(*text.text);
}

#define COUNTER_NAME(kind, name) name,

static struct watched_port open_port(const char *device, unsigned number)
{
	static const char *const names[] = { PORT_COUNTERS(COUNTER_NAME) };
	static const char *const folders[] = { "hw_counters", "counters" };
	struct watched_port port = { .number = number, .state = -1 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (size_t k = 0; k < ARRAY_SIZE(folders); k++) {
			struct watched_counter counter = { folders[k], names[i], 0 };

			if (read_counter(device, number, &counter, &counter.value)) {
				*vector_push(&port.counters) = counter;
				break;
			}
		}
	}
	return port;
}

/* A device that is still being registered has no ports yet, so this is tried until it has. */
static void open_ports(struct watched_device *device)
{
	struct host_names numbers = host_list(this_host, DEVICES "/%s/ports", device->name);

	for (size_t i = 0; i < numbers.count; i++)
		*vector_push(&device->ports) =
			open_port(device->name, (unsigned)strtoul(numbers.items[i], NULL, 10));
	host_names_free(&numbers);
}

static void meet_device(struct ports *ports, const char *name)
{
	struct watched_device *device = NULL;
	char path[PATH_MAX];
	struct stat folder;

	snprintf(path, sizeof(path), DEVICES "/%s", name);
	if (stat(path, &folder))
		return;
	for (size_t i = 0; i < ports->devices.count; i++)
		if (ports->devices.items[i].inode == folder.st_ino)
			device = &ports->devices.items[i];
	if (!device)
		*(device = vector_push(&ports->devices)) =
			(struct watched_device){ .inode = folder.st_ino };
	free(device->name);
	device->name = xstrdup(name);
	device->is_present = true;
	if (!device->ports.count)
		open_ports(device);
}

static void free_device(struct watched_device *device)
{
	for (size_t i = 0; i < device->ports.count; i++)
		free(device->ports.items[i].counters.items);
	free(device->ports.items);
	free(device->name);
}

static void tell_state(struct capture *capture, uint64_t time, const char *device, unsigned port,
		       int64_t state)
{
	capture_add_fact_at(
		capture, time, FACT_PORT,
		(union fact_value[]){ { device }, { .number = port }, { .number = state } });
}

static void sample_port(struct capture *capture, uint64_t time, const char *device,
			struct watched_port *port, bool tells_all)
{
	struct host_text text =
		host_read(this_host, DEVICES "/%s/ports/%u/state", device, port->number);
	int64_t state = is_digit(*text.text) ? strtol(text.text, NULL, 10) : port->state;

	if (state >= 0 && (state != port->state || tells_all))
		tell_state(capture, time, device, port->number, state);
	port->state = state;
	for (size_t i = 0; i < port->counters.count; i++) {
		struct watched_counter *counter = &port->counters.items[i];
		uint64_t value;

		if (!read_counter(device, port->number, counter, &value))
			continue;
		if (value > counter->value)
			capture_add_fact_at(
				capture, time, FACT_COUNTER,
				(union fact_value[]){
					{ device },
					{ .number = port->number },
					{ counter->name },
					{ .number = (int64_t)value },
					{ .number = (int64_t)(value - counter->value) } });
		counter->value = value;
	}
}

void ports_sample(struct ports *ports, struct capture *capture, uint64_t time, bool tells_all)
{
	struct host_names names = host_list(this_host, DEVICES);
	size_t kept = 0;

	for (size_t i = 0; i < names.count; i++)
		meet_device(ports, names.items[i]);
	host_names_free(&names);
	/* In the order of their coming, so that one goes before the next of its name comes. */
	for (size_t i = 0; i < ports->devices.count; i++) {
		struct watched_device *device = &ports->devices.items[i];

		for (size_t k = 0; k < device->ports.count; k++) {
			struct watched_port *port = &device->ports.items[k];

			if (device->is_present)
				sample_port(capture, time, device->name, port, tells_all);
			else
				tell_state(capture, time, device->name, port->number, PORT_GONE);
		}
		if (!device->is_present) {
			free_device(device);
			continue;
		}
		device->is_present = false;
		ports->devices.items[kept++] = *device;
	}
	ports->devices.count = kept;
}

void ports_free(struct ports *ports)
{
	for (size_t i = 0; i < ports->devices.count; i++)
		free_device(&ports->devices.items[i]);
	free(ports->devices.items);
}
