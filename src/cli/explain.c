#include "view/lives/explain.h"

#include "base/scan.h"
#include "base/units.h"
#include "cli/pipeline.h"

/* Some events print hex with no 0x, so bare digits are read both ways, and decimal is tried first.
 */
enum { DECIMAL, HEX, READINGS };

struct name_number {
	bool given;
	uint64_t as[READINGS];
};

static const char *read_name_number(const char *text, void *target)
{
	struct name_number *number = target;
	struct scan scan = scan_of(span_of(text));
	bool is_hex = scan_hex(&scan, &number->as[HEX]) && scan_done(&scan);
	bool is_plain = parse_number(text, &number->as[DECIMAL]);

	if (is_hex != is_plain)
		number->as[is_hex ? DECIMAL : HEX] = number->as[is_hex ? HEX : DECIMAL];
	number->given = is_hex || is_plain;
	return number->given ? NULL : "a number, in decimal or hex";
}

struct question {
	struct name_number key, mr, addr, qpn, xid;
};

static struct object read_question(const struct question *question, int reading)
{
	return (struct object){
		.has = (question->key.given ? HAS_KEY : 0U) | (question->mr.given ? HAS_MR : 0U) |
		       (question->addr.given ? HAS_ADDR : 0U) |
		       (question->qpn.given ? HAS_QPN : 0U) | (question->xid.given ? HAS_XID : 0U),
		.key = (uint32_t)question->key.as[reading],
		.mr = question->mr.as[reading],
		.addr = question->addr.as[reading],
		.qpn = (uint32_t)question->qpn.as[reading],
		.xid = (uint32_t)question->xid.as[reading],
	};
}

/* Ten decimal digits may be a key, and yet too long for one when read as hex. */
static bool fit_32_bits(struct name_number *number)
{
	if (number->as[HEX] > UINT32_MAX)
		number->as[HEX] = number->as[DECIMAL];
	return number->as[DECIMAL] <= UINT32_MAX;
}

static void take_life(void *context, const struct life *life)
{
	struct explanation *readings = context;

	explanation_take(&readings[DECIMAL], life);
	explanation_take(&readings[HEX], life);
}

static int show(struct explanation *readings, const struct job *job)
{
	struct output out = output_stdout();

	if (explanation_write(&readings[DECIMAL], &out, job))
		return finish_output(&out, EXIT_CLEAN);
	if (explanation_write(&readings[HEX], &out, job)) {
		tell("nothing fits that in decimal, so it was read as hex");
		return finish_output(&out, EXIT_CLEAN);
	}
	tell("%s: no region, pin or QP in the trace fits that; 'rdmatrace list' shows what "
	     "is "
	     "there",
	     job->origins.items[0]->trace->name);
	return finish_output(&out, EXIT_UNUSABLE);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	struct question question = { 0 };
	struct maybe_number limit = { .value = 50 };
	const struct flag flags[] = {
		{ 0, "key", "KEY", "the region with this lkey or rkey", read_name_number,
		  &question.key },
		{ 0, "mr", "ID", "each use of the region with this id", read_name_number,
		  &question.mr },
		{ 0, "addr", "ADDRESS", "whatever had it; with --key, which page it reaches",
		  read_name_number, &question.addr },
		{ 0, "qp", "NUMBER", "each life of this queue pair, and its waits",
		  read_name_number, &question.qpn },
		{ 0, "xid", "XID", "the regions of this RPC", read_name_number, &question.xid },
		{ 'n', "limit", "N", "tell at most N lives of each kind (50)", read_number,
		  &limit },
		SETTINGS_FLAGS(&settings),
		{ 0 },
	};
	struct explanation readings[READINGS];
	struct pipeline pipeline;
	struct operands files;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &files);

	if (status != KEEP_GOING)
		return status;
	if (!read_question(&question, DECIMAL).has)
		return fail_usage(command,
				  "say what to explain, with --key, --mr, --addr, --qp or --xid");
	if (!fit_32_bits(&question.key) || !fit_32_bits(&question.qpn) ||
	    !fit_32_bits(&question.xid))
		return fail_usage(command, "a key, QP number or XID has at most 32 bits");
	for (int reading = 0; reading < READINGS; reading++)
		readings[reading] =
			(struct explanation){ .question = read_question(&question, reading),
					      .style = output_stdout(),
					      .limit = limit.value };
	pipeline_init(&pipeline, &settings,
		      (struct observer){ .life = take_life, .context = readings });
	pipeline.needs_lives = true;
	status = pipeline_read_files(&pipeline, files, &error) ? fail(&error)
							       : show(readings, pipeline.job);
	for (int reading = 0; reading < READINGS; reading++)
		explanation_free(&readings[reading]);
	pipeline_free(&pipeline);
	return status;
}

const struct command explain_command = {
	.name = "explain",
	.operands = "[FILE...]",
	.summary = "tell the life of one region, pin, queue pair or other object",
	.description = "Tells each life that fits as a short story, with its times, tasks and events, and then the findings on it. Numbers are decimal or hex. If nothing fits, the exit status is 2.",
	.examples = {
		{ "explain --key 0x15b4", "the life of one region" },
		{ "explain --key 0x80900 --addr 0x7e0000121010", "which page that key and address reach" },
		{ "explain --qp 0xe", "the states, peer, waits and end of one queue pair" },
	},
	.run = run,
};
