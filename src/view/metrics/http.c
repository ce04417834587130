#include "view/metrics/http.h"

#include "base/alloc.h"
#include "base/buf.h"

#ifdef HAVE_LIBMICROHTTPD

#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <unistd.h>

#include "base/units.h"

enum { IDLE_SECONDS = 10, MAX_CONNECTIONS = 500 };

struct http_server {
	struct MHD_Daemon *daemon;
	pthread_mutex_t lock; /* held only to copy the page */
	struct buf page;
	struct buf url;
};

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	struct http_server *server = context;
	bool reads = !strcmp(method, "GET") || !strcmp(method, "HEAD");
	unsigned status = !reads ? MHD_HTTP_METHOD_NOT_ALLOWED
			  : !strcmp(path, "/metrics") || !strcmp(path, "/") ? MHD_HTTP_OK
									    : MHD_HTTP_NOT_FOUND;
	struct span body = span_of("rdmatrace: GET /metrics\n");

	(void)version, (void)upload, (void)upload_size, (void)request;
	pthread_mutex_lock(&server->lock);
	if (reads && !strcmp(path, "/metrics"))
		body = buf_span(&server->page);

	struct MHD_Response *response = MHD_create_response_from_buffer(
		body.length, (void *)body.text, MHD_RESPMEM_MUST_COPY);

	pthread_mutex_unlock(&server->lock);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type",
				"text/plain; version=0.0.4; charset=utf-8");

	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

static struct addrinfo *resolve(const char *address, struct error *error)
{
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	size_t length = colon ? (size_t)(colon - address) : 0,
	       brackets = length >= 2 && *address == '[' && colon[-1] == ']';
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found = NULL;
	uint64_t number;

	if (!parse_number(port, &number) || number > UINT16_MAX) {
		error_set(error, "cannot listen on '%s': give PORT or HOST:PORT", address);
		return NULL;
	}

	char *host =
		length ? xstrndup(address + brackets, length - 2 * brackets) : xstrdup("127.0.0.1");
	int failure = getaddrinfo(host, port, &hints, &found);

	free(host);
	if (failure)
		error_set(error, "cannot listen on %s: %s", address, gai_strerror(failure));
	return failure ? NULL : found;
}

static int listen_on(const char *address, struct buf *url, struct error *error)
{
	struct addrinfo *place = resolve(address, error);
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	if (!place)
		return -1;

	int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, place->ai_addr, place->ai_addrlen) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, place->ai_addr, &place->ai_addrlen)) {
		error_errno(error, "cannot listen on %s", address);
		if (fd >= 0)
			close(fd);
		fd = -1;
	} else {
		getnameinfo(place->ai_addr, place->ai_addrlen, host, sizeof(host), port,
			    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
		buf_addf(url,
			 place->ai_family == AF_INET6 ? "http://[%s]:%s/metrics"
						      : "http://%s:%s/metrics",
			 host, port);
	}
	freeaddrinfo(place);
	return fd;
}

struct http_server *http_open(const char *address, struct error *error)
{
	struct http_server *server = xcalloc(1, sizeof(*server));
	int fd = listen_on(address, &server->url, error);

	pthread_mutex_init(&server->lock, NULL);
	if (fd >= 0) {
		server->daemon = MHD_start_daemon(
			MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
			MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_TIMEOUT,
			(unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT,
			(unsigned)MAX_CONNECTIONS, MHD_OPTION_END);
		if (!server->daemon)
			error_set(error, "cannot start a server on %s", address);
	}
	if (server->daemon)
		return server;
	http_close(server);
	return NULL;
}

const char *http_url(const struct http_server *server)
{
	return server->url.data;
}

void http_publish(struct http_server *server, struct span page)
{
	pthread_mutex_lock(&server->lock);
	server->page.length = 0;
	buf_add(&server->page, page.text, page.length);
	pthread_mutex_unlock(&server->lock);
}

void http_close(struct http_server *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	pthread_mutex_destroy(&server->lock);
	buf_free(&server->page);
	buf_free(&server->url);
	free(server);
}

#else

struct http_server *http_open(const char *address, struct error *error)
{
	error_set(error, "cannot listen on %s: this build has no libmicrohttpd; use --textfile",
		  address);
	return NULL;
}

const char *http_url(const struct http_server *server)
{
	(void)server;
	return "";
}

void http_publish(struct http_server *server, struct span page)
{
	(void)server, (void)page;
}

void http_close(struct http_server *server)
{
	(void)server;
}

#endif
