/* Serves the latest copy of one page at /metrics, from a thread of its own. */
#pragma once

#include "base/error.h"

struct http_server;

/* `address` is PORT, HOST:PORT or [HOST]:PORT. With no host it is 127.0.0.1; port 0 picks one. */
struct http_server *http_open(const char *address, struct error *error);

const char *http_url(const struct http_server *server);

/* Waits for no client, however slow. */
void http_publish(struct http_server *server, struct span page);
void http_close(struct http_server *server);
