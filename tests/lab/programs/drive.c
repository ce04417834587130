/*
 * Usage: drive MODULE <STEPS
 * Runs steps, one a line, in one of the lab's modules, and writes what they found to ./truth.
 * It runs three itself: "mmap ADDRESS LENGTH", "munmap ADDRESS LENGTH" and "sleep MILLISECONDS".
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(cert-err34-c): the numbers are a scenario's own, and in range. */
static bool run_own_step(const char *step, FILE *truth)
{
	void *address;
	ssize_t length;
	unsigned milliseconds;

	if (sscanf(step, "mmap %p %zi", &address, &length) == 2) {
		if (mmap(address, (size_t)length, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1,
			 0) != address)
			err(1, "%s", step);
	} else if (sscanf(step, "munmap %p %zi", &address, &length) == 2) {
		if (munmap(address, (size_t)length))
			err(1, "%s", step);
		fprintf(truth, "{\"kind\": \"munmap\", \"addr\": \"%p\", \"len\": %zd}\n", address,
			length);
	} else if (sscanf(step, "sleep %u", &milliseconds) == 1) {
		usleep(milliseconds * 1000);
	} else {
		return false;
	}
	return true;
}
/* NOLINTEND(cert-err34-c) */

static void run_module_step(int device, const char *step, FILE *truth)
{
	char answer[4096];
	ssize_t length;

	if (write(device, step, strlen(step)) < 0 ||
	    (length = read(device, answer, sizeof(answer))) < 0)
		err(1, "%s", step);
	fwrite(answer, 1, (size_t)length, truth);
}

int main(int argc, char **argv)
{
	char text[256];
	FILE *truth;
	int device;

	if (argc != 2)
		errx(2, "usage: drive MODULE <STEPS");
	snprintf(text, sizeof(text), "/dev/%s", argv[1]);
	device = open(text, O_RDWR);
	if (device < 0)
		err(1, "%s", text);
	truth = fopen("truth", "w");
	if (!truth)
		err(1, "truth");
	while (fgets(text, sizeof(text), stdin)) {
		text[strcspn(text, "#\n")] = '\0';
		if (text[0] && !run_own_step(text, truth))
			run_module_step(device, text, truth);
	}
	return fclose(truth) != 0;
}
