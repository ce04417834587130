#include "cli/folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "drivers/log/grammar.h"
#include "trace/recognise.h"

bool is_folder(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static bool is_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

static bool is_log(const char *path)
{
	return is_regular(path) && recognise_log(path, &drivers_log_grammar);
}

/* One that is named so counts even if it is empty or broken: that is worth a note. */
static bool is_recording(const char *path)
{
	const char *ending = strrchr(path, '.');

	return is_regular(path) &&
	       ((ending && !strcmp(ending, ".dat")) || (!is_log(path) && recognise_start(path)));
}

static int list_entries(const char *folder, bool (*wants)(const char *path), struct paths *paths,
			struct error *error)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, versionsort);

	if (count < 0)
		return error_errno(error, "%s: cannot list the folder", folder);
	for (int i = 0; i < count; i++) {
		struct buf path = { 0 };

		buf_addf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
			 entries[i]->d_name);
		if (wants(buf_string(&path)))
			*vector_push(&paths->list) = path.data;
		else
			buf_free(&path);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

/* If it has none, those of the folders in it. */
static int list_nearest(const char *folder, bool (*wants)(const char *path), struct paths *paths,
			struct error *error)
{
	size_t before = paths->list.count;
	struct paths inner = { 0 };
	int status = list_entries(folder, wants, paths, error);

	if (!status && paths->list.count == before)
		status = list_entries(folder, is_folder, &inner, error);
	for (size_t i = 0; !status && i < inner.list.count; i++)
		status = list_entries(inner.list.items[i], wants, paths, error);
	paths_free(&inner);
	return status;
}

int folder_list(const char *folder, struct paths *paths, struct error *error)
{
	size_t before = paths->list.count;
	int status = list_nearest(folder, is_recording, paths, error);

	if (!status && paths->list.count == before)
		status = list_nearest(folder, is_log, paths, error);
	if (!status && paths->list.count == before)
		return error_set(error,
				 "%s: the folder has no recordings, and no log with an RDMA line",
				 folder);
	return status;
}

void paths_free(struct paths *paths)
{
	for (size_t i = 0; i < paths->list.count; i++)
		free(paths->list.items[i]);
	free(paths->list.items);
}
