/* The hex dump of an error completion, as libmlx5 and the kernel's mlx5_ib print it. */
#include "schema/mlx5.h"

#include "drivers/log/line.h"

/* Only the last of its four rows matters. These are places in that row. */
enum { VENDOR_CODE_AT = 6, SYNDROME_AT, OPCODE_AT, INDEX_AT = 12, TYPE_AT = 15, ROW_SIZE };
enum { TYPE_SEND_ERROR = 0xd, TYPE_RECEIVE_ERROR = 0xe, ROWS = 4 };
enum { MOST_OPEN = 256, LINES_TO_LAST_ROW = 4096 };

/* A dump whose last row has not come yet. */
struct dump {
	struct log_fact fact;
	struct evidence lines;
	uint32_t line;
	unsigned rows;
};

struct dumps {
	VECTOR(struct dump) open;
};

static void close_dump(struct origin *origin, struct dumps *dumps, struct dump *dump)
{
	log_failure(origin, &dump->fact, &dump->lines);
	evidence_free(&dump->lines);
	memmove(dump, dump + 1,
		(size_t)(&dumps->open.items[--dumps->open.count] - dump) * sizeof(*dump));
}

static void close_stale(const struct driver_call *call)
{
	struct dumps *dumps = call->state;

	while (dumps->open.count &&
	       (dumps->open.count == MOST_OPEN ||
		call->record.event->line - dumps->open.items->line > LINES_TO_LAST_ROW))
		close_dump(call->origin, dumps, dumps->open.items);
}

/* "mlx5_0:dump_cqe:" or "infiniband mlx5_0: dump_cqe:". */
static void read_device(const struct driver_call *call, struct log_fact *fact)
{
	struct span front = line_front(call);
	const char *function = memmem(front.text, front.length, "dump_cqe:", strlen("dump_cqe:"));
	size_t end = function ? skip_blanks_back(front.text, (size_t)(function - front.text)) : 0;
	size_t start = end - (end > 0);

	while (start && is_word(front.text[start - 1]))
		start--;
	line_set_name(call, fact, LOG_DEVICE, (struct span){ front.text + start, end - start });
}

static struct dump *open_dump(const struct driver_call *call, bool is_kernels)
{
	struct dump *dump = vector_push(&((struct dumps *)call->state)->open);

	*dump = (struct dump){ .fact = line_fact(call, is_kernels ? "mlx5_ib" : "libmlx5",
						 LOG_COMPLETION, PART_DUMP),
			       .line = call->record.event->line };
	dump->fact.is_on_mlx5 = true;
	dump->fact.is_kernels = is_kernels;
	if (is_kernels) {
		dump->fact.tag = 0;
		read_device(call, &dump->fact);
	}
	return dump;
}

static void on_heading(const struct driver_call *call)
{
	struct dumps *dumps = call->state;

	close_stale(call);

	struct dump *dump = open_dump(call, call->variant);

	evidence_add(&dump->lines, call->record.event, "");
	/* The kernel's heading may give the status, and the rows may have been filtered out. */
	if (dump > dumps->open.items && log_has(&dump[-1].fact, LOG_STATUS) &&
	    dump->line - dump[-1].line > 4 * ROWS)
		close_dump(call->origin, dumps, dump - 1);
}

static bool read_row(struct span text, uint8_t row[ROW_SIZE])
{
	struct scan scan = scan_of(text);

	for (size_t i = 0; i < ROW_SIZE; i++, scan.at += 2) {
		scan_blanks(&scan);
		if (scan_rest(&scan).length < 2 || hex_digit(scan.at[0]) < 0 ||
		    hex_digit(scan.at[1]) < 0)
			return false;
		row[i] = (uint8_t)(hex_digit(scan.at[0]) << 4 | hex_digit(scan.at[1]));
	}
	return true;
}

static const char *work_of(const uint8_t row[ROW_SIZE])
{
	static const char *const works[] = {
		[0x01] = "A send with invalidate",	 [0x08] = "An RDMA Write",
		[0x09] = "An RDMA Write with immediate", [0x0a] = "A send",
		[0x0b] = "A send with immediate",	 [0x10] = "An RDMA Read",
		[0x11] = "A compare-and-swap",		 [0x12] = "A fetch-and-add",
		[0x25] = "A registration (UMR)",
	};

	if (row[TYPE_AT] >> 4 == TYPE_RECEIVE_ERROR)
		return "A receive";
	return row[OPCODE_AT] < ARRAY_SIZE(works) ? works[row[OPCODE_AT]] : NULL;
}

static bool is_of_error(const uint8_t row[ROW_SIZE])
{
	return row[TYPE_AT] >> 4 == TYPE_SEND_ERROR || row[TYPE_AT] >> 4 == TYPE_RECEIVE_ERROR;
}

static void take_last_row(const struct driver_call *call, struct dump *dump,
			  const uint8_t row[ROW_SIZE])
{
	const uint8_t *qpn = &row[OPCODE_AT + 1];

	log_set(&dump->fact, LOG_STATUS, mlx5_status_of(row[SYNDROME_AT]));
	log_set(&dump->fact, LOG_VENDOR_CODE, row[VENDOR_CODE_AT]);
	log_set(&dump->fact, LOG_QPN, (uint32_t)(qpn[0] << 16 | qpn[1] << 8 | qpn[2]));
	log_set(&dump->fact, LOG_INDEX, (uint32_t)(row[INDEX_AT] << 8 | row[INDEX_AT + 1]));
	log_set_text(&dump->fact, LOG_WORK, work_of(row));
	evidence_add(&dump->lines, call->record.event, "");
	close_dump(call->origin, call->state, dump);
}

/* Whether nothing that is known of the two says that they are from different places. */
static bool may_own(const struct log_fact *heading, const struct log_fact *row)
{
	if (log_has(heading, LOG_STATUS) && log_has(row, LOG_STATUS) &&
	    heading->of[LOG_STATUS] != row->of[LOG_STATUS])
		return false;
	if (heading->is_kernels)
		return !log_has(row, LOG_HOST) || heading->of[LOG_HOST] == row->of[LOG_HOST];
	return !row->is_kernels && heading->tag == row->tag;
}

/* The latest dump that a row may be of. `*rival` is another, or NULL. */
static struct dump *find_dump(struct dumps *dumps, const struct log_fact *row, struct dump **rival)
{
	struct dump *found = NULL;

	*rival = NULL;
	for (size_t i = 0; i < dumps->open.count; i++) {
		if (may_own(&dumps->open.items[i].fact, row)) {
			*rival = found;
			found = &dumps->open.items[i];
		}
	}
	/* A prefix that changes from line to line was taken for a tag. */
	if (!found && dumps->open.count == 1 && !row->is_kernels && !log_has(row, LOG_RANK))
		return dumps->open.items;
	return found;
}

/* With rows of several dumps mixed, neither heading is known to be this row's. */
static void doubt_headings(struct dump *a, struct dump *b)
{
	static const enum log_field fields[] = { LOG_HOST, LOG_DEVICE };

	for (size_t i = 0; b && i < ARRAY_SIZE(fields); i++) {
		if (a->fact.of[fields[i]] != b->fact.of[fields[i]]) {
			log_unset(&a->fact, fields[i]);
			log_unset(&b->fact, fields[i]);
		}
	}
}

/* These rows have no offsets. Where they cannot be counted, the last is known by what it holds. */
static void on_words(const struct driver_call *call)
{
	struct dumps *dumps = call->state;
	struct dump *dump, *rival;
	uint8_t row[ROW_SIZE];

	close_stale(call);
	if (!dumps->open.count || !read_row(line_message(call), row))
		return;

	struct log_fact speaker = line_fact(call, "", LOG_COMPLETION, PART_DUMP);
	bool has_syndrome = mlx5_status_of(row[SYNDROME_AT]) != WC_GENERAL;

	if (!(dump = find_dump(dumps, &speaker, &rival)))
		return;
	dump->rows++;
	if (is_of_error(row) &&
	    (rival ? has_syndrome
		   : (dump->rows == ROWS && row[SYNDROME_AT]) ||
			     (has_syndrome && (dump->rows > ROWS || !memcmp(row, "\0\0\0", 4))))) {
		doubt_headings(dump, rival);
		take_last_row(call, dump, row);
	}
}

/* With no "cqe_dump", only a heading tells the row from one of mlx5's Ethernet queues. */
static void on_bytes(const struct driver_call *call)
{
	struct log_fact speaker = line_fact(call, "", LOG_COMPLETION, PART_DUMP);
	struct dump *dump, *rival;
	uint8_t row[ROW_SIZE];

	close_stale(call);
	if (!read_row(record_text(&call->record, LOG_WORDS), row) || !is_of_error(row))
		return;
	speaker.is_kernels = true;
	log_set(&speaker, LOG_STATUS, mlx5_status_of(row[SYNDROME_AT]));
	if (!(dump = find_dump(call->state, &speaker, &rival)) && !call->variant)
		return;
	doubt_headings(dump, rival);
	take_last_row(call, dump ? dump : open_dump(call, true), row);
}

static void on_command(const struct driver_call *call)
{
	struct log_fact fact = line_fact(call, "mlx5_core", LOG_REFUSAL, 0);

	fact.is_kernels = true;
	log_complaint(call->origin, &fact, call->record.event);
}

static void finish(struct origin *origin, void *state)
{
	struct dumps *dumps = state;

	while (dumps->open.count)
		close_dump(origin, dumps, dumps->open.items);
}

static void release(void *state)
{
	struct dumps *dumps = state;

	for (size_t i = 0; i < dumps->open.count; i++)
		evidence_free(&dumps->open.items[i].lines);
	free(dumps->open.items);
}

static const struct driver_event events[] = {
	EVENT("libmlx5_dump", LAYOUTS("mlx5: {host:s}: got completion with error{words:r}"),
	      on_heading, .flags = EVENT_SHORT),
	EVENT("mlx5_ib_dump", LAYOUTS("WC error: {status:d}, Message: ", "): dump error cqe"),
	      on_heading, true),
	EVENT("mlx5_dump_words", LAYOUTS("00000000 {:w} {:w} {:w}{words:r}", "{:w} {:w} {:w} {:w}"),
	      on_words, .flags = EVENT_NOT_RDMA | EVENT_SHORT),
	EVENT("mlx5_ib_dump_bytes", LAYOUTS("cqe_dump: 00000030: {words:r}"), on_bytes, true),
	EVENT("mlx5_dump_bytes", LAYOUTS("00000030: {words:r}"), on_bytes, .flags = EVENT_NOT_RDMA),
	EVENT("mlx5_command", LAYOUTS(" op_mod({}) failed, status "), on_command),
	EVENT("mlx5_info", LAYOUTS("mlx5_core 00", "infiniband mlx5_", "cqe_dump: 0000"),
	      line_ignore, .flags = EVENT_GENERAL),
	{ 0 },
};

const struct driver mlx5_log_driver =
	LOG_DRIVER(.events = events, .state_size = sizeof(struct dumps), .finish = finish,
		   .release = release);
