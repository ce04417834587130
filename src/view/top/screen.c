#include "view/top/screen.h"

#include <limits.h>

#include "view/report/report.h"
#include "view/text.h"
#include "view/top/terminal.h"
#include "view/top/text.h"

enum mode { MODE_LISTS, MODE_DETAIL, MODE_HELP };

/* The status, the titles, the verdict and the keys. */
enum { FIXED_LINES = 4, NARROWEST_PROSE = 30, FAR = INT_MAX / 2 };

struct pane {
	int cursor;
	int first;
	int height;
};

/* Enough to know a finding again once the job has settled anew. */
struct finding_mark {
	enum rule rule;
	uint64_t time;
	uint64_t message;
};

struct top_screen {
	struct top_terminal *terminal;
	struct top_frame *frame;
	struct output text; /* on its way to the terminal */
	int height;
	enum mode mode;
	bool is_paused;
	bool is_on_findings;
	bool has_moved; /* until then the cursor stays at the top, whatever comes there */
	bool is_gone;	/* what the details were about */
	struct pane rows, findings, page;
	struct top_row chosen_row;
	struct finding_mark chosen_finding;
};

static int clamp(int value, int least, int most)
{
	value = value > most ? most : value;
	return value < least ? least : value;
}

static int row_count(const struct top_screen *screen)
{
	return (int)screen->frame->rows.count;
}

static int finding_count(const struct top_screen *screen)
{
	return (int)screen->frame->findings.count;
}

static struct finding_mark mark_of(const struct finding *finding)
{
	return (struct finding_mark){ finding->rule, finding->time, hash_text(finding->message) };
}

static void note_choice(struct top_screen *screen)
{
	const struct top_frame *frame = screen->frame;

	screen->rows.cursor = clamp(screen->rows.cursor, 0, row_count(screen) - 1);
	screen->findings.cursor = clamp(screen->findings.cursor, 0, finding_count(screen) - 1);
	if (!frame->findings.count)
		screen->is_on_findings = false;
	else
		screen->chosen_finding = mark_of(frame->findings.items[screen->findings.cursor]);
	if (frame->rows.count)
		screen->chosen_row = frame->rows.items[screen->rows.cursor];
}

static bool find_chosen_row(struct top_screen *screen)
{
	for (int i = 0; i < row_count(screen); i++) {
		if (top_rows_match(&screen->frame->rows.items[i], &screen->chosen_row)) {
			screen->rows.cursor = i;
			return true;
		}
	}
	return false;
}

/* Either its time or its words may have been brought up to date. */
static bool find_chosen_finding(struct top_screen *screen)
{
	const struct finding_mark *chosen = &screen->chosen_finding;
	int best = 0;

	for (int i = 0; i < finding_count(screen); i++) {
		struct finding_mark mark = mark_of(screen->frame->findings.items[i]);
		int likeness = (mark.time == chosen->time) + 2 * (mark.message == chosen->message);

		if (mark.rule == chosen->rule && likeness > best) {
			best = likeness;
			screen->findings.cursor = i;
		}
	}
	return best;
}

static int put(struct top_screen *screen, struct top_area area)
{
	int rows = top_terminal_put(screen->terminal, area, buf_span(&screen->text.buf));

	screen->text.buf.length = 0;
	return rows;
}

static void put_line(struct top_screen *screen, int y, bool is_inverse)
{
	put(screen, (struct top_area){ .top = y, .height = 1, .is_inverse = is_inverse });
}

static void scroll_to_cursor(struct pane *pane, int count)
{
	pane->first = clamp(pane->first, pane->cursor - pane->height + 1, pane->cursor);
	pane->first = clamp(pane->first, 0, count - pane->height);
}

/* The findings get a third of the room, and whatever the table has no use for. */
static void share_room(struct top_screen *screen)
{
	int room = clamp(screen->height - FIXED_LINES, 1, FAR);
	int spare = room - row_count(screen) - 2;
	int share = clamp(room / 3, screen->is_on_findings, FAR);

	screen->findings.height = clamp(finding_count(screen), 0, spare > share ? spare : share);
	screen->rows.height = room - screen->findings.height;
	scroll_to_cursor(&screen->rows, row_count(screen));
	scroll_to_cursor(&screen->findings, finding_count(screen));
}

static void draw_lists(struct top_screen *screen)
{
	const struct top_frame *frame = screen->frame;
	const struct pane *rows = &screen->rows, *findings = &screen->findings;
	struct output *out = &screen->text;
	struct top_layout layout = top_lay_out(frame, out->width);
	int y = 1;

	share_room(screen);
	top_write_titles(out, &layout);
	put_line(screen, y++, false);
	if (!frame->rows.count && rows->height) {
		text_put(out, STYLE_DIM, "Nothing to show%s.", frame->is_last ? "" : " yet");
		put_line(screen, y, false);
	}
	for (int i = rows->first; i < row_count(screen) && i < rows->first + rows->height; i++) {
		top_write_row(out, frame, &layout, &frame->rows.items[i]);
		put_line(screen, y++, !screen->is_on_findings && i == rows->cursor);
	}
	y = 2 + rows->height;
	top_write_verdict(out, frame);
	put_line(screen, y++, false);
	for (int i = findings->first; i < findings->first + findings->height; i++) {
		top_write_finding(out, frame->findings.items[i]);
		put_line(screen, y++, screen->is_on_findings && i == findings->cursor);
	}
}

static void write_page(struct top_screen *screen)
{
	const struct top_frame *frame = screen->frame;
	struct output *out = &screen->text;

	if (screen->mode == MODE_HELP)
		top_write_help(out);
	else if (screen->is_gone)
		text_heading(out, screen->is_on_findings ? "This finding no longer stands."
							 : "It holds nothing, and was dropped.");
	else if (screen->is_on_findings)
		report_finding(out, frame->job, frame->findings.items[screen->findings.cursor]);
	else
		top_write_detail(out, frame, &frame->rows.items[screen->rows.cursor]);
}

/* Returns its length in rows. */
static int draw_page(struct top_screen *screen)
{
	struct pane *page = &screen->page;
	struct top_area area = { .top = 1, .wraps = true };

	write_page(screen);

	int length = top_terminal_put(screen->terminal, area, buf_span(&screen->text.buf));

	area.height = page->height = clamp(screen->height - 2, 1, FAR);
	area.skipped = page->first = clamp(page->first, 0, length - page->height);
	return put(screen, area);
}

static void write_list_keys(struct top_screen *screen)
{
	const struct top_frame *frame = screen->frame;
	const struct pane *pane = screen->is_on_findings ? &screen->findings : &screen->rows;
	int count = screen->is_on_findings ? finding_count(screen) : row_count(screen);

	text_put(&screen->text, STYLE_PLAIN, "%s %d/%d  <> by %s%s  Enter details  Tab %s",
		 screen->is_on_findings ? "finding" : "row", count ? pane->cursor + 1 : 0, count,
		 top_column_name(frame->sort), frame->is_reversed ? ", reversed" : "",
		 screen->is_on_findings ? "table" : "findings");
}

static void draw(struct top_screen *screen)
{
	struct output *out = &screen->text;
	const struct pane *page = &screen->page;
	int width, length = 0;

	top_terminal_clear(screen->terminal, &screen->height, &width);
	out->width = (unsigned)clamp(width, NARROWEST_PROSE, FAR);
	if (screen->is_paused)
		text_put(out, STYLE_WARNING, "PAUSED ");
	top_write_status(out, screen->frame);
	put_line(screen, 0, false);
	if (screen->mode == MODE_LISTS)
		draw_lists(screen);
	else
		length = draw_page(screen);
	if (screen->height > FIXED_LINES) {
		text_put(out, STYLE_PLAIN, "q quit  ? help  ");
		if (screen->mode == MODE_LISTS)
			write_list_keys(screen);
		else
			text_put(out, STYLE_PLAIN, "Esc back  lines %d-%d of %d", page->first + 1,
				 clamp(page->first + page->height, 0, length), length);
		put_line(screen, screen->height - 1, true);
	}
	top_terminal_show(screen->terminal);
}

void top_screen_update(struct top_screen *screen)
{
	if (screen->has_moved) {
		bool has_row = find_chosen_row(screen), has_finding = find_chosen_finding(screen);

		screen->is_gone = screen->mode == MODE_DETAIL &&
				  !(screen->is_on_findings ? has_finding : has_row);
	}
	if (!screen->is_gone)
		note_choice(screen);
	draw(screen);
}

/* How far a key moves; 0 if it is no such key. */
static int distance(int key, int page)
{
	switch (key) {
	case TOP_KEY_UP:
	case 'k':
		return -1;
	case TOP_KEY_DOWN:
	case 'j':
		return 1;
	case TOP_KEY_PAGE_UP:
		return -page;
	case TOP_KEY_PAGE_DOWN:
		return page;
	case TOP_KEY_HOME:
	case 'g':
		return -FAR;
	case TOP_KEY_END:
	case 'G':
		return FAR;
	default:
		return 0;
	}
}

/* A single step goes on from one list into the other. */
static void move_cursor(struct top_screen *screen, int key)
{
	struct pane *pane = screen->is_on_findings ? &screen->findings : &screen->rows;
	int step = distance(key, clamp(pane->height, 2, FAR));
	bool leaves = screen->is_on_findings ? step == -1 && !pane->cursor
					     : step == 1 && pane->cursor + 1 >= row_count(screen);

	if (leaves || key == '\t')
		screen->is_on_findings = !screen->is_on_findings;
	else
		pane->cursor += step;
	screen->has_moved |= step || key == '\t';
}

static void sort_by(struct top_screen *screen, enum top_column column, bool is_reversed)
{
	screen->frame->sort = column;
	screen->frame->is_reversed = is_reversed;
	top_frame_sort(screen->frame);
	screen->rows.cursor = 0;
	screen->has_moved = screen->is_on_findings;
}

static void open_page(struct top_screen *screen, enum mode mode)
{
	screen->mode = mode;
	screen->page.first = 0;
	screen->is_gone = false;
	screen->has_moved |= mode == MODE_DETAIL;
}

static void press_in_lists(struct top_screen *screen, int key)
{
	const struct top_frame *frame = screen->frame;

	if (key == '>' || key == 's' || key == TOP_KEY_RIGHT)
		sort_by(screen, top_column_after(frame->sort, 1), false);
	else if (key == '<' || key == TOP_KEY_LEFT)
		sort_by(screen, top_column_after(frame->sort, -1), false);
	else if (key == 'r')
		sort_by(screen, frame->sort, !frame->is_reversed);
	else if (key == '\n' && (screen->is_on_findings || frame->rows.count))
		open_page(screen, MODE_DETAIL);
	else
		move_cursor(screen, key);
}

static void press(struct top_screen *screen, int key)
{
	if (key == ' ' || key == 'p')
		screen->is_paused = !screen->is_paused;
	else if (key == '?' || key == 'h')
		open_page(screen, screen->mode == MODE_HELP ? MODE_LISTS : MODE_HELP);
	else if (screen->mode == MODE_LISTS)
		press_in_lists(screen, key);
	else if (key == TOP_KEY_ESCAPE || key == '\n' || key == TOP_KEY_LEFT)
		open_page(screen, MODE_LISTS);
	else
		screen->page.first += distance(key, screen->page.height);
	if (!screen->is_gone)
		note_choice(screen);
}

bool top_screen_poll(struct top_screen *screen)
{
	for (int key; (key = top_terminal_key(screen->terminal)) != TOP_KEY_NONE;) {
		if (key == 'q' || key == 'Q' || key == TOP_KEY_HANGUP)
			return false;
		press(screen, key);
		draw(screen);
	}
	return true;
}

bool top_screen_is_paused(const struct top_screen *screen)
{
	return screen->is_paused;
}

struct top_screen *top_screen_open(struct top_frame *frame, bool colour, const char **why_not)
{
	struct top_terminal *terminal = top_terminal_open(colour, why_not);

	if (!terminal)
		return NULL;

	struct top_screen *screen = xcalloc(1, sizeof(*screen));

	screen->terminal = terminal;
	screen->frame = frame;
	/* Bold needs no colour; the terminal drops the rest. */
	screen->text = output_in_memory(&(struct output){ .colour = true });
	draw(screen);
	return screen;
}

void top_screen_close(struct top_screen *screen)
{
	if (!screen)
		return;
	top_terminal_close(screen->terminal);
	buf_free(&screen->text.buf);
	free(screen);
}
