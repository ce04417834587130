/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device through which programs/drive.c steers a module. Each write is one step: a name, then
 * numbers. A read then gives what the step found to be true, as JSON lines. One user at a time.
 *
 * The modules cannot be unloaded and undo little, since the guest is thrown away.
 */
#ifndef LAB_STEPS_H
#define LAB_STEPS_H

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

enum { MAX_ARGUMENTS = 10 };

struct step {
	const char *name;
	int (*run)(const u64 *arguments); /* those left out are 0 */
};

static const struct step *known_steps;
static char answer[4096];
static size_t answer_length;

#define tell(kind, format, ...)                                                             \
	(answer_length += scnprintf(answer + answer_length, sizeof(answer) - answer_length, \
				    "{\"kind\": \"" kind "\", " format "}\n", __VA_ARGS__))

static ssize_t write_step(struct file *file, const char __user *text, size_t length, loff_t *at)
{
	u64 arguments[MAX_ARGUMENTS] = { 0 };
	char line[256] = "", *rest, *name;

	if (length >= sizeof(line) || copy_from_user(line, text, length))
		return -EINVAL;
	rest = strim(line);
	name = strsep(&rest, " ");
	for (int i = 0; rest; i++)
		if (i == MAX_ARGUMENTS || kstrtou64(strsep(&rest, " "), 0, &arguments[i]))
			return -EINVAL;
	answer_length = 0;
	*at = 0;
	for (const struct step *step = known_steps; step->name; step++)
		if (!strcmp(step->name, name))
			return step->run(arguments) ?: (ssize_t)length;
	return -EOPNOTSUPP;
}

static ssize_t read_answer(struct file *file, char __user *text, size_t length, loff_t *at)
{
	return simple_read_from_buffer(text, length, at, answer, answer_length);
}

/* Makes /dev/MODULE. The last step has no name. */
static int offer_steps(const char *module, const struct step *steps)
{
	static const struct file_operations operations = { .owner = THIS_MODULE,
							   .write = write_step,
							   .read = read_answer };
	static struct miscdevice device = { .minor = MISC_DYNAMIC_MINOR, .fops = &operations };

	known_steps = steps;
	device.name = module;
	return misc_register(&device);
}

#endif
