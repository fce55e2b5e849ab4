/* Posts to a destination, through libcurl. It follows no redirection. */
#pragma once

#include "agent/destination.h"
#include "base/buffer.h"

#include <stdatomic.h>

struct http_post {
	const char *url;
	const char *const *headers; /* besides the destination's; they end with NULL */
	const struct buffer *body;
	const atomic_bool *is_abandoned;
};

struct http_answer {
	long status; /* 0 if none came */
	const char *failure; /* then why. It has nothing of the request in it */
	uint64_t retry_after_seconds;
	struct buffer body;
};

struct http_client;

/* The destination must outlast it. */
struct http_client *http_client_new(const struct destination *destination, struct error *error);

/* The caller frees the answer's body. */
struct http_answer http_client_post(struct http_client *client, const struct http_post *post);

void http_client_free(struct http_client *client);
