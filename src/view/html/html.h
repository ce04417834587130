/* The report as one page that needs no network. Its data is gathered in a second pass. */
#pragma once

#include "base/output.h"
#include "view/html/survey.h"

struct html;

/* `first` is the finished job of the first pass, and must outlive the page. */
struct html *html_new(const struct job *first, struct survey *survey);
struct observer html_observer(struct html *html);

/* Once the second pass is over. */
void html_write(struct html *html, struct output *out);
void html_free(struct html *html);
