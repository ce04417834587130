#include "view/top/terminal.h"

#ifdef HAVE_NCURSESW

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#include "base/alloc.h"

enum { ESCAPE_WAIT_MS = 50, HANGING_INDENT = 6 };

struct top_terminal {
	SCREEN *screen;
	FILE *keys;
	bool colour;
};

/* Also for when memory runs out. */
static void restore(void)
{
	if (stdscr && !isendwin())
		endwin();
}

static void set_up(struct top_terminal *terminal)
{
	atexit(restore);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_WAIT_MS);
	terminal->colour = terminal->colour && has_colors() && start_color() == OK &&
			   use_default_colors() == OK;
	for (int colour = COLOR_RED; terminal->colour && colour <= COLOR_CYAN; colour++)
		init_pair((short)colour, (short)colour, -1);
}

struct top_terminal *top_terminal_open(bool colour, const char **why_not)
{
	struct top_terminal *terminal = xcalloc(1, sizeof(*terminal));

	setlocale(LC_CTYPE, "");
	terminal->colour = colour;
	terminal->keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (terminal->keys)
		terminal->screen = newterm(NULL, stdout, terminal->keys);
	if (terminal->screen && tigetstr("cup")) {
		set_up(terminal);
		return terminal;
	}
	*why_not = terminal->keys ? "TERM names no terminal with a full screen"
				  : "there is no terminal to read keys from";
	top_terminal_close(terminal);
	return NULL;
}

void top_terminal_close(struct top_terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->keys && terminal->keys != stdin)
		fclose(terminal->keys);
	free(terminal);
}

int top_terminal_key(struct top_terminal *terminal)
{
	static const int keys[][2] = {
		{ KEY_UP, TOP_KEY_UP },
		{ KEY_DOWN, TOP_KEY_DOWN },
		{ KEY_LEFT, TOP_KEY_LEFT },
		{ KEY_RIGHT, TOP_KEY_RIGHT },
		{ KEY_PPAGE, TOP_KEY_PAGE_UP },
		{ KEY_NPAGE, TOP_KEY_PAGE_DOWN },
		{ KEY_HOME, TOP_KEY_HOME },
		{ KEY_END, TOP_KEY_END },
		{ KEY_BACKSPACE, TOP_KEY_ESCAPE },
		{ KEY_ENTER, '\n' },
		{ KEY_BTAB, '\t' },
	};
	struct pollfd line = { .fd = fileno(terminal->keys) };
	int key = getch();

	if (key == ERR)
		return poll(&line, 1, 0) > 0 ? TOP_KEY_HANGUP : TOP_KEY_NONE;
	if (key == '\f')
		clearok(curscr, TRUE);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	return key < 128 ? key : TOP_KEY_OTHER;
}

void top_terminal_clear(struct top_terminal *terminal, int *height, int *width)
{
	(void)terminal;
	erase();
	*height = LINES;
	*width = COLS;
}

/* Reads one of text_put()'s "\033[1;31m". No other escape gets past it. */
static attr_t read_style(const struct top_terminal *terminal, const char **at, const char *end)
{
	attr_t style = A_NORMAL;

	for (int code = 0; *at < end;) {
		char c = *(*at)++;

		if (is_digit(c)) {
			code = code * 10 + c - '0';
			continue;
		}
		if (code == 1 || code == 2)
			style |= code == 1 ? A_BOLD : A_DIM;
		else if (code > 30 && terminal->colour)
			style |= (attr_t)COLOR_PAIR(code - 30);
		if (c == 'm')
			break;
		code = 0;
	}
	return style;
}

/* What the locale cannot show, or takes no room, becomes a question mark. */
static wchar_t read_character(const char **at, const char *end)
{
	mbstate_t state = { 0 };
	wchar_t character;
	size_t length = mbrtowc(&character, *at, (size_t)(end - *at), &state);
	bool is_whole = length && length <= (size_t)(end - *at);

	*at += is_whole ? length : 1;
	return is_whole && wcwidth(character) > 0 ? character : L'?';
}

int top_terminal_put(struct top_terminal *terminal, struct top_area area, struct span text)
{
	attr_t base = area.is_inverse ? A_REVERSE : A_NORMAL, style = A_NORMAL;
	int row = -area.skipped, column = 0;

	attrset(A_NORMAL);
	if (area.is_inverse && area.height > 0)
		mvhline(area.top, 0, ' ' | A_REVERSE, COLS);
	for (const char *at = text.text, *end = at + text.length; at < end;) {
		if (*at == '\033') {
			style = read_style(terminal, &at, end);
			continue;
		}
		if (*at == '\n') {
			at++;
			row++;
			column = 0;
			continue;
		}

		wchar_t character = read_character(&at, end);
		int width = wcwidth(character);

		if (area.wraps && column + width > COLS) {
			row++;
			column = COLS > 4 * HANGING_INDENT ? HANGING_INDENT : 0;
		}
		if (row >= 0 && row < area.height && column + width <= COLS) {
			attrset((int)(base | style));
			mvaddnwstr(area.top + row, column, &character, 1);
		}
		column += width;
	}
	return row + area.skipped + (column > 0);
}

void top_terminal_show(struct top_terminal *terminal)
{
	(void)terminal;
	refresh();
}

#else

struct top_terminal *top_terminal_open(bool colour, const char **why_not)
{
	(void)colour;
	*why_not = "this rdmatrace was built without ncursesw";
	return NULL;
}

/* With no terminal, none of the rest is reached. */
void top_terminal_close(struct top_terminal *terminal)
{
	(void)terminal;
}

int top_terminal_key(struct top_terminal *terminal)
{
	(void)terminal;
	return TOP_KEY_HANGUP;
}

void top_terminal_clear(struct top_terminal *terminal, int *height, int *width)
{
	(void)terminal;
	*height = *width = 0;
}

int top_terminal_put(struct top_terminal *terminal, struct top_area area, struct span text)
{
	(void)terminal, (void)area, (void)text;
	return 0;
}

void top_terminal_show(struct top_terminal *terminal)
{
	(void)terminal;
}

#endif
