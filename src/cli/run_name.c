#include "cli/run_name.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/launcher.h"

enum { LONGEST_JOB_NAME = 100 };

/* It comes from the environment, and must neither leave the folder nor hide the file. */
static void add_job_name(struct buf *path, const char *name)
{
	for (size_t i = 0; name[i] && i < LONGEST_JOB_NAME; i++)
		buf_addc(path,
			 is_word(name[i]) || (i && strchr(".-@", name[i])) ? name[i] : (char)'_');
}

static bool add_escape(struct run_name *name, char letter)
{
	struct placement place = launcher_placement();
	struct utsname host = { 0 };

	uname(&host);
	name->has_job |= letter == 'j';
	if (letter == 'h')
		buf_adds(&name->path, host.nodename);
	else if (letter == 'p')
		buf_addf(&name->path, "%d", getpid());
	else if (letter == 'r')
		buf_addf(&name->path, "%" PRId64, place.rank < 0 ? 0 : place.rank);
	else if (letter == 'j')
		add_job_name(&name->path, place.name ? place.name : "job");
	else
		return false;
	return true;
}

const char *read_run_name(const char *text, void *target)
{
	struct run_name *name = target;

	if (!*text || !strcmp(text, "-"))
		return "the name of a file";
	name->has_job = false;
	for (name->path.length = 0; *text; text++) {
		if (*text != '%' || *++text == '%')
			buf_addc(&name->path, *text);
		else if (!add_escape(name, *text))
			return "a name in which each % is part of %r, %j, %h, %p or %%";
	}
	buf_string(&name->path);
	return NULL;
}

int make_folders(const char *path, struct error *error)
{
	char *folder = xstrdup(path);
	int status = 0;

	for (char *slash = folder; !status && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		/* Every rank tries at once. */
		if (access(folder, F_OK) && errno == ENOENT && mkdir(folder, 0777) &&
		    errno != EEXIST)
			status = error_errno(error, "%s: cannot make the folder %s", path, folder);
	}
	free(folder);
	return status;
}
