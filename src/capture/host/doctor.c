#include "capture/host/doctor.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/units.h"

#define DEVICES "/sys/class/infiniband"

/* Below this, real programs soon fail to register. */
static const uint64_t AMPLE_MEMLOCK = UINT64_C(1) << 30;

static const char *driver_of(struct host_files host, const char *device, struct host_text *link)
{
	/* A software device hangs under a network interface, and so under that one's driver. */
	if (!host_access(host, F_OK, DEVICES "/%s/parent", device))
		return strstr(host_read(host, DEVICES "/%s/node_desc", device).text, "iWARP")
			       ? "siw"
			       : "rdma_rxe";
	*link = host_link_name(host, DEVICES "/%s/device/driver", device);
	return *link->text ? link->text : "unknown";
}

static void check_device(struct checklist *list, struct host_files host, const char *device)
{
	struct host_names ports = host_list(host, DEVICES "/%s/ports", device);
	struct host_text link;
	struct buf text = { 0 };
	bool active = false;

	buf_addf(&text, "driver %s", driver_of(host, device, &link));
	for (size_t i = 0; i < ports.count; i++) {
		struct host_text state =
			host_read(host, DEVICES "/%s/ports/%s/state", device, ports.items[i]);
		const char *name = strchr(state.text, ' ');

		active |= strstr(state.text, "ACTIVE") != NULL;
		buf_addf(&text, "; port %s is %s (%s)", ports.items[i],
			 name ? name + 1 : "in an unknown state",
			 host_read(host, DEVICES "/%s/ports/%s/link_layer", device, ports.items[i])
				 .text);
	}
	checklist_add(list, active ? CHECK_OK : CHECK_WARNING, device, "%s", buf_string(&text));
	if (!active)
		checklist_cure(
			list,
			"check the cable, and the subnet manager or `ip link set INTERFACE up`");
	buf_free(&text);
	host_names_free(&ports);
}

static void check_verbs_access(struct checklist *list, struct host_files host)
{
	struct host_names nodes = host_list(host, "/sys/class/infiniband_verbs");
	size_t present = 0, usable = 0;

	for (size_t i = 0; i < nodes.count; i++) {
		present += !strncmp(nodes.items[i], "uverbs", 6);
		usable += !host_access(host, R_OK | W_OK, "/dev/infiniband/%s", nodes.items[i]);
	}
	if (!present) {
		checklist_add(list, CHECK_MISSING, "user verbs", "programs cannot open any device");
		checklist_cure(list, "sudo modprobe ib_uverbs");
	} else if (usable < present) {
		checklist_add(list, CHECK_WARNING, "user verbs",
			      "this user can open %zu of %zu nodes in /dev/infiniband", usable,
			      present);
		checklist_cure(list, "sudo chmod 666 /dev/infiniband/uverbs*; in a container, pass "
				     "/dev/infiniband in");
	} else {
		checklist_add(list, CHECK_OK, "user verbs", "this user can open every device");
	}
	host_names_free(&nodes);
}

void doctor_devices(struct checklist *list, struct host_files host)
{
	struct host_names devices = host_list(host, DEVICES);

	list->section = "Devices";
	for (size_t i = 0; i < devices.count; i++)
		check_device(list, host, devices.items[i]);
	if (devices.count) {
		check_verbs_access(list, host);
	} else {
		checklist_add(list, CHECK_MISSING, "devices",
			      "there is no RDMA device here. Traces from other hosts can still be "
			      "read, and Soft-RoCE makes a device of any network interface");
		checklist_cure(list, "sudo modprobe rdma_rxe && sudo rdma link add rxe0 type rxe "
				     "netdev INTERFACE");
	}
	host_names_free(&devices);
}

static void check_tracefs(struct checklist *list, struct host_files host)
{
	const char *tracefs = host_tracefs(host);

	if (tracefs) {
		checklist_add(list, CHECK_OK, "tracefs", "mounted at %s", tracefs);
	} else if (!host_access(host, F_OK, "/sys/kernel/tracing")) {
		checklist_add(list, CHECK_MISSING, "tracefs", "not mounted");
		checklist_cure(list, "sudo mount -t tracefs nodev /sys/kernel/tracing");
	} else {
		checklist_add(list, CHECK_MISSING, "tracefs",
			      "this kernel has none, or a container hides it");
		checklist_cure(list, "record on the host, with a kernel built with CONFIG_FTRACE");
	}
	if (tracefs ? !host_access(host, W_OK, "%s/instances", tracefs) : !geteuid()) {
		checklist_add(list, CHECK_OK, "permission", "this user may trace the kernel");
	} else {
		checklist_add(list, CHECK_MISSING, "permission",
			      "this user may not trace the kernel");
		checklist_cure(list, geteuid() ? "sudo rdmatrace record"
					       : "sudo mount -o remount,rw /sys/kernel/tracing");
	}
}

void doctor_tracing(struct checklist *list, struct host_files host)
{
	struct host_text lockdown = host_lockdown(host);

	list->section = "Kernel tracing";
	checklist_add(list, CHECK_INFO, "kernel", "Linux %s, with pages of %s",
		      host_read(host, "/proc/sys/kernel/osrelease").text,
		      show_bytes((uint64_t)sysconf(_SC_PAGESIZE)).text);
	check_tracefs(list, host);
	if (!strcmp(lockdown.text, "confidentiality")) {
		checklist_add(list, CHECK_MISSING, "lockdown",
			      "confidentiality mode forbids tracing, also to root");
		checklist_cure(list, "boot with lockdown=integrity, or with Secure Boot off");
	} else {
		checklist_add(list, *lockdown.text ? CHECK_OK : CHECK_INFO, "lockdown", "%s",
			      *lockdown.text ? lockdown.text : "the kernel does not report any");
	}
}

void doctor_family(struct checklist *list, struct host_files host,
		   const struct traced_family *family)
{
	const char *tracefs = host_tracefs(host);
	bool can_look = tracefs && !host_access(host, R_OK | X_OK, "%s/events", tracefs);
	enum module_state module = host_module(host, family->module);
	size_t present = 0;

	list->section = "Event families";
	for (size_t i = 0; can_look && i < family->events.count; i++)
		present +=
			!host_access(host, F_OK, "%s/events/%s/%s", tracefs,
				     family->events.items[i].system, family->events.items[i].name);
	if (present) {
		checklist_add(list, CHECK_OK, family->name, "%s: %zu event%s", family->title,
			      present, plural(present));
	} else if (module == MODULE_LOADED && can_look) {
		checklist_add(list, CHECK_MISSING, family->name,
			      "%s: %s is loaded, but has no such events in this kernel",
			      family->title, family->module);
		checklist_cure(list, "boot a newer kernel");
	} else if (module == MODULE_LOADED) {
		checklist_add(list, CHECK_INFO, family->name,
			      "%s: %s is loaded; its events can only be listed by root, with "
			      "tracefs mounted",
			      family->title, family->module);
	} else if (module == MODULE_INSTALLED) {
		checklist_add(list, CHECK_MISSING, family->name,
			      "%s: %s is not loaded, so nothing here uses it", family->title,
			      family->module);
		checklist_cure(list, "sudo modprobe %s", family->module);
	} else {
		checklist_add(list, CHECK_MISSING, family->name, "%s: this kernel has no %s module",
			      family->title, family->module);
		checklist_cure(list, "if this host needs it, install the kernel's extra modules");
	}
}

static void check_memlock(struct checklist *list)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY) {
		checklist_add(list, CHECK_OK, "memlock", "unlimited");
		return;
	}
	checklist_add(
		list, limit.rlim_cur < AMPLE_MEMLOCK ? CHECK_WARNING : CHECK_OK, "memlock",
		"%s (hard limit %s). Past that, registration fails with ENOMEM for all but root",
		show_bytes(limit.rlim_cur).text,
		limit.rlim_max == RLIM_INFINITY ? "none" : show_bytes(limit.rlim_max).text);
	if (limit.rlim_cur < AMPLE_MEMLOCK && limit.rlim_max == RLIM_INFINITY)
		checklist_cure(list, "ulimit -l unlimited");
	else if (limit.rlim_cur < AMPLE_MEMLOCK)
		checklist_cure(
			list,
			"echo '* - memlock unlimited' | sudo tee /etc/security/limits.d/rdma.conf, "
			"and log in again; for a service, LimitMEMLOCK=infinity");
}

/* Returns whether the IOMMU translates addresses for an RDMA device, or by default. */
static bool check_iommu(struct checklist *list, struct host_files host)
{
	struct host_names units = host_list(host, "/sys/class/iommu"),
			  devices = host_list(host, DEVICES);
	struct host_text type = { "" };

	for (size_t i = 0; i < devices.count && !*type.text; i++)
		type = host_read(host, DEVICES "/%s/device/iommu_group/type", devices.items[i]);
	if (!*type.text)
		type = host_read(host, "/sys/kernel/iommu_groups/0/type");

	bool translates = units.count && !strncmp(type.text, "DMA", 3);

	if (translates)
		checklist_add(list, CHECK_INFO, "IOMMU",
			      "translating (%s): each map costs time, and an access after an unmap "
			      "is caught%s",
			      type.text,
			      strstr(type.text, "FQ") ? ", though only after a lazy flush" : "");
	else
		checklist_add(
			list, CHECK_INFO, "IOMMU", "%s: an access after an unmap is not caught",
			!units.count			 ? "off"
			: !strcmp(type.text, "identity") ? "passthrough"
							 : "on, in a mode that the kernel does not "
							   "report; if that is passthrough");
	host_names_free(&units);
	host_names_free(&devices);
	return translates;
}

static void check_gpus(struct checklist *list, struct host_files host, bool iommu_translates)
{
	bool nvidia = host_module(host, "nvidia") == MODULE_LOADED,
	     amd = host_module(host, "amdgpu") == MODULE_LOADED;
	const char *peer = host_module(host, "nvidia_peermem") == MODULE_LOADED ? "nvidia_peermem"
			   : host_module(host, "nv_peer_mem") == MODULE_LOADED	? "nv_peer_mem"
										: NULL;

	if (peer) {
		checklist_add(list, CHECK_OK, "GPU memory", "the peer-memory module %s is loaded",
			      peer);
	} else if (nvidia) {
		checklist_add(list, CHECK_WARNING, "GPU memory",
			      "no peer-memory module is loaded, so GPU memory can only be "
			      "registered as a dma-buf");
		checklist_cure(list, "sudo modprobe nvidia-peermem");
	} else {
		checklist_add(list, CHECK_INFO, "GPU memory", "%s",
			      amd ? "amdgpu is loaded, and needs no separate peer-memory module"
				  : "no GPU driver or peer-memory module is loaded");
	}
	if ((nvidia || amd) && iommu_translates) {
		checklist_add(list, CHECK_WARNING, "GPU and IOMMU",
			      "translation can break or slow transfers between a NIC and a GPU");
		checklist_cure(
			list,
			"boot with iommu=pt, and check ACS with `sudo lspci -vvv | grep ACSCtl`");
	}
}

void doctor_memory(struct checklist *list, struct host_files host)
{
	list->section = "Memory";
	check_memlock(list);
	check_gpus(list, host, check_iommu(list, host));
}
