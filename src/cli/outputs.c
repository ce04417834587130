#include "cli/outputs.h"

#include "cli/inputs.h"
#include "drivers/driver.h"
#include "trace/recognise.h"

int outputs_check(const char *path, const struct operands *inputs, struct error *error)
{
	struct error unreadable;

	if (!strcmp(path, "-"))
		return 0;
	if (inputs && inputs_include(*inputs, path))
		return error_set(error,
				 "%s: it is an input, and would be destroyed; name another file to "
				 "write",
				 path);

	enum holding holding = recognise_file(path, drivers_advise, &unreadable);

	if (holding == HOLDS_UNKNOWN)
		return error_set(error,
				 "%s; it may be a recording, so name another file to write, or "
				 "remove it first",
				 unreadable.text);
	if (holding == HOLDS_RECORDING)
		return error_set(error,
				 "%s: it is a recording, and would be destroyed; name another file "
				 "to write, or remove it first",
				 path);
	return 0;
}

int outputs_open(struct replacement *file, const char *path, mode_t mode,
		 const struct operands *inputs, struct error *error)
{
	return outputs_check(path, inputs, error) ? -1 : replacement_open(file, path, mode, error);
}

int outputs_commit(struct replacement *file, struct error *error)
{
	/* A recorder may have taken the name meanwhile. */
	if (file->draft.fd < 0 || !outputs_check(file->out.name, NULL, error))
		return replacement_commit(file, error);
	replacement_abandon(file);
	return -1;
}
