#include "agent/http_post.h"

#ifdef HAVE_CURL
#include "base/shared_library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#undef curl_easy_setopt
#undef curl_easy_getinfo

#define FUNCTIONS(X)                                                                               \
	X(curl_easy_init)                                                                          \
	X(curl_easy_setopt)                                                                        \
	X(curl_easy_perform)                                                                       \
	X(curl_easy_getinfo)                                                                       \
	X(curl_easy_strerror) X(curl_easy_cleanup) X(curl_slist_append) X(curl_slist_free_all)

SHARED_LIBRARY(FUNCTIONS, "libcurl.so.4", "libcurl4");

enum { MOST_ANSWER_BYTES = 64 * 1024 };

struct http_client {
	const struct destination *destination;
	CURL *curl;
};

static size_t take_answer(char *bytes, size_t size, size_t count, void *context)
{
	struct buffer *body = context;

	buffer_add(body, bytes, size_min(size * count, MOST_ANSWER_BYTES - body->count));
	return size * count;
}

static int check_for_abandoning(void *flag, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	(void)a, (void)b, (void)c, (void)d;
	return *(const atomic_bool *)flag;
}

struct http_client *http_client_new(const struct destination *destination, struct error *error)
{
	const struct tls_files *tls = &destination->tls;

	if (!shared_library_load(&library, error))
		return NULL;

	struct http_client *client = allocate_zeroed(1, sizeof *client);
	CURL *curl = allocated(calls.curl_easy_init());

	*client = (struct http_client){ destination, curl };
	calls.curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	calls.curl_easy_setopt(curl, CURLOPT_USERAGENT, "plumb/" PLUMB_VERSION);
	calls.curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)destination->timeout_ms);
	calls.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
	calls.curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_for_abandoning);
	calls.curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	calls.curl_easy_setopt(curl, CURLOPT_SSLCERT, tls->certificate);
	calls.curl_easy_setopt(curl, CURLOPT_SSLKEY, tls->key);
	if (tls->authorities) { /* and no others */
		calls.curl_easy_setopt(curl, CURLOPT_CAINFO, tls->authorities);
		calls.curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	return client;
}

struct http_answer http_client_post(struct http_client *client, const struct http_post *post)
{
	struct curl_slist *headers = calls.curl_slist_append(NULL, "Expect:");
	struct http_answer answer = { 0 };
	CURL *curl = client->curl;
	curl_off_t delay = 0;

	for (const char *const *header = post->headers; *header; header++)
		headers = calls.curl_slist_append(headers, *header);
	array_for_each (header, &client->destination->headers)
		headers = calls.curl_slist_append(headers, *header);
	calls.curl_easy_setopt(curl, CURLOPT_URL, post->url);
	calls.curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	calls.curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post->body->items);
	calls.curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)post->body->count);
	calls.curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer.body);
	calls.curl_easy_setopt(curl, CURLOPT_XFERINFODATA, post->is_abandoned);

	CURLcode result = calls.curl_easy_perform(curl);

	calls.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
	calls.curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &delay);
	answer.failure = calls.curl_easy_strerror(result);
	answer.retry_after_seconds = delay > 0 ? (uint64_t)delay : 0;
	calls.curl_slist_free_all(headers);
	return answer;
}

void http_client_free(struct http_client *client)
{
	if (client)
		calls.curl_easy_cleanup(client->curl);
	free(client);
}
#else
#include <stdlib.h>

struct http_client *http_client_new(const struct destination *destination, struct error *error)
{
	(void)destination;
	error_set(
		error,
		"this plumb was built without libcurl, so its agent only writes files; libcurl4-openssl-dev enables sending");
	return NULL;
}

struct http_answer http_client_post(struct http_client *client, const struct http_post *post)
{
	(void)client;
	(void)post;
	abort();
}

void http_client_free(struct http_client *client)
{
	(void)client;
}
#endif
