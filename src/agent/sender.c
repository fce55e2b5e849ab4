#include "agent/sender.h"

#include "agent/otlp_request.h"
#include "base/clock.h"
#include "base/gzip.h"
#include "base/map.h"
#include "base/text.h"

#include <inttypes.h>

#define FIRST_DELAY_NS NS_PER_SECOND
#define LONGEST_DELAY_NS (30 * NS_PER_SECOND)
#define LAST_TRY_NS (5 * NS_PER_SECOND)

enum {
	LONGEST_RETRY_AFTER_SECONDS = 3600,
	TOO_MANY_REQUESTS = 429,
	BAD_GATEWAY = 502,
	GATEWAY_TIMEOUT = 504
};

static struct http_answer post(struct sender *sender, const char *url, const char *const *headers,
			       const struct buffer *body, bool gzips)
{
	struct buffer packed = gzips ? gzip_pack(body) : (struct buffer){ 0 };
	struct http_answer answer = http_client_post(
		sender->client,
		&(struct http_post){ url, headers, gzips ? &packed : body, &sender->is_abandoned });

	array_free(&packed);
	return answer;
}

static struct http_answer post_to_pyroscope(struct sender *sender, const Pprof__Profile *profile,
					    const struct buffer *pprof)
{
	uint64_t start = (uint64_t)profile->time_nanos,
		 end = start + (uint64_t)profile->duration_nanos;
	char *url = format_string("%s?name=%s&from=%" PRIu64 "&until=%" PRIu64
				  "&format=pprof&spyName=plumb",
				  sender->destination->url, sender->service, start / NS_PER_SECOND,
				  (end + NS_PER_SECOND - 1) / NS_PER_SECOND);
	struct http_answer answer =
		post(sender, url,
		     (const char *const[]){ "Content-Type: application/octet-stream", NULL }, pprof,
		     true);

	free(url);
	return answer;
}

/* Fails if the profile is damaged. */
static bool post_profile(struct sender *sender, const struct buffer *pprof,
			 struct http_answer *answer)
{
	const struct destination *destination = sender->destination;
	Pprof__Profile *profile =
		pprof->count ? pprof__profile__unpack(NULL, pprof->count, pprof->items) : NULL;
	const char *const headers[] = { "Content-Type: application/x-protobuf",
					destination->gzips ? "Content-Encoding: gzip" : NULL,
					NULL };
	struct buffer request = { 0 };
	bool is_sound = profile && (destination->protocol != TO_OTLP ||
				    otlp_request_encode(profile, &request));

	if (is_sound)
		*answer = destination->protocol == TO_OTLP
				  ? post(sender, destination->url, headers, &request,
					 destination->gzips)
				  : post_to_pyroscope(sender, profile, pprof);
	pprof__profile__free_unpacked(profile, NULL);
	array_free(&request);
	return is_sound;
}

/* OTLP names the statuses. Pyroscope's own clients try again after any of a server's. */
static bool is_worth_retrying(const struct sender *sender, long status)
{
	return !status || status == TOO_MANY_REQUESTS ||
	       (sender->destination->protocol == TO_OTLP
			? status >= BAD_GATEWAY && status <= GATEWAY_TIMEOUT
			: status / 100 == 5);
}

/* Returns how long to wait. It varies, so that a fleet does not come back all at once. */
static uint64_t back_off(struct sender *sender, const struct http_answer *answer)
{
	const char *shown = sender->destination->shown;
	uint64_t asked = (answer->retry_after_seconds < LONGEST_RETRY_AFTER_SECONDS
				  ? answer->retry_after_seconds
				  : LONGEST_RETRY_AFTER_SECONDS) *
			 NS_PER_SECOND;

	if (!sender->delay && answer->status)
		notify(sender->notices, "%s answers with status %ld, so profiles wait in %s", shown,
		       answer->status, sender->folder->path);
	else if (!sender->delay)
		notify(sender->notices, "cannot reach %s (%s), so profiles wait in %s", shown,
		       answer->failure, sender->folder->path);
	sender->delay = !sender->delay			       ? FIRST_DELAY_NS
			: 2 * sender->delay < LONGEST_DELAY_NS ? 2 * sender->delay
							       : LONGEST_DELAY_NS;
	sender->silent_until = clock_ns(CLOCK_MONOTONIC) + asked;
	if (asked)
		return asked;
	return sender->delay / 2 + hash_mix(clock_ns(CLOCK_REALTIME)) % sender->delay;
}

static void settle(struct sender *sender, const struct stored_profile *profile,
		   const struct http_answer *answer)
{
	const char *shown = sender->destination->shown;
	bool was_taken = answer->status / 100 == 2;
	uint64_t rejected = was_taken && sender->destination->protocol == TO_OTLP
				    ? otlp_count_rejected(&answer->body)
				    : 0;
	struct profile_count *count = was_taken ? &sender->sent : &sender->refused;

	count->profiles++;
	count->samples += profile->samples;
	if (was_taken && sender->delay)
		notify(sender->notices, "%s takes profiles again", shown);
	if (rejected)
		notify(sender->notices, "%s has rejected %" PRIu64 " of the processes in %s", shown,
		       rejected, profile->name);
	if (!answer->status)
		notify(sender->notices, "%s is damaged, so it is dropped", profile->name);
	else if (!was_taken)
		notify(sender->notices,
		       "%s refuses a profile with status %ld, so it is dropped: %" PRIu64
		       " so far, with %" PRIu64 " samples",
		       shown, answer->status, count->profiles, count->samples);
	sender->delay = 0;
	profile_folder_remove_borrowed(sender->folder);
}

/* Returns how long to wait before the next try, or 0 if none is left. */
static uint64_t send_all(struct sender *sender)
{
	struct stored_profile profile;
	struct buffer pprof = { 0 };
	uint64_t pause = 0;

	while (!pause && !sender->is_abandoned &&
	       profile_folder_borrow(sender->folder, &profile, &pprof)) {
		struct http_answer answer = { 0 };

		if (post_profile(sender, &pprof, &answer) &&
		    is_worth_retrying(sender, answer.status))
			pause = back_off(sender, &answer);
		else
			settle(sender, &profile, &answer);
		array_free(&answer.body);
	}
	array_free(&pprof);
	return pause;
}

static struct timespec time_in(clockid_t clock, uint64_t nanoseconds)
{
	uint64_t time = clock_ns(clock) + nanoseconds;

	return (struct timespec){ (time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND) };
}

static void *run(void *context)
{
	struct sender *sender = context;

	for (bool is_last = false;;) {
		uint64_t pause = send_all(sender);
		const struct timespec end = time_in(CLOCK_MONOTONIC, pause);

		if (is_last)
			return NULL;
		pthread_mutex_lock(&sender->lock);
		while (!sender->is_ending &&
		       (pause ? pthread_cond_clockwait(&sender->has_news, &sender->lock,
						       CLOCK_MONOTONIC, &end) == 0
			      : !sender->has_more &&
					pthread_cond_wait(&sender->has_news, &sender->lock) == 0))
			;
		sender->has_more = false;
		is_last = sender->is_ending;
		pthread_mutex_unlock(&sender->lock);
		if (is_last && clock_ns(CLOCK_MONOTONIC) < sender->silent_until)
			return NULL;
	}
}

bool sender_start(struct sender *sender, struct error *error)
{
	if (!(sender->client = http_client_new(sender->destination, error)))
		return false;
	pthread_mutex_init(&sender->lock, NULL);
	pthread_cond_init(&sender->has_news, NULL);

	int cause = pthread_create(&sender->thread, NULL, run, sender);

	sender->is_running = !cause;
	return !cause || fail(error, "cannot start a thread to send profiles: %s", strerror(cause));
}

static void raise_flag(struct sender *sender, bool *flag)
{
	pthread_mutex_lock(&sender->lock);
	*flag = true;
	pthread_cond_signal(&sender->has_news);
	pthread_mutex_unlock(&sender->lock);
}

void sender_wake(struct sender *sender)
{
	if (sender->is_running)
		raise_flag(sender, &sender->has_more);
}

void sender_end(struct sender *sender)
{
	if (sender->is_running) {
		const struct timespec end = time_in(CLOCK_REALTIME, LAST_TRY_NS);

		raise_flag(sender, &sender->is_ending);
		sender->is_abandoned = pthread_timedjoin_np(sender->thread, NULL, &end) != 0;
		if (sender->is_abandoned)
			pthread_join(sender->thread, NULL);
	}
	sender->is_running = false;
	http_client_free(sender->client);
	sender->client = NULL;
}
