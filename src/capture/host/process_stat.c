#include "capture/host/process_stat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool process_read_stat(int pid, unsigned long fields[STAT_EXIT_CODE + 1])
{
	char text[2048];

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);

	FILE *file = fopen(text, "re");

	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);

	const char *at = strrchr(text, ')');

	for (int field = STAT_STATE; field <= STAT_EXIT_CODE; field++) {
		if (!at || !(at = strchr(at, ' ')))
			return false;
		at++;
		fields[field] = field == STAT_STATE ? (unsigned char)*at : strtoul(at, NULL, 10);
	}
	return true;
}
