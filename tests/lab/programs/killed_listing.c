/*
 * Usage: killed_listing FOLDER COMMAND...
 * Opens FOLDER, runs COMMAND to stall its server, and lists it. SIGALRM kills it in that call.
 */
#include <dirent.h>
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_US = 500000 };

int main(int argc, char **argv)
{
	DIR *folder;
	pid_t child;
	int status;

	if (argc < 3)
		errx(2, "usage: killed_listing FOLDER COMMAND...");
	folder = opendir(argv[1]);
	if (!folder)
		err(1, "%s", argv[1]);
	if (posix_spawnp(&child, argv[2], NULL, NULL, &argv[2], environ) ||
	    waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[2]);
	ualarm(PATIENCE_US, 0);
	while (readdir(folder))
		continue;
	errx(1, "the listing ended before the signal");
}
