/* Sends a folder's profiles, the oldest first, on a thread of its own. Each stays there until the
 * store has taken it, or has refused it for good. */
#pragma once

#include "agent/http_post.h"
#include "agent/profile_folder.h"

/* Set the first four, and leave the rest as zeroes. */
struct sender {
	const struct destination *destination;
	struct profile_folder *folder;
	const char *service; /* Pyroscope's name for all of them */
	const struct notices *notices;

	struct http_client *client;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t has_news;
	bool is_running, has_more, is_ending;
	atomic_bool is_abandoned;
	uint64_t delay; /* before the next try; 0 while all is well */
	uint64_t silent_until; /* as the store has asked */
	struct profile_count sent, refused; /* to be read once it has ended */
};

bool sender_start(struct sender *sender, struct error *error);

/* The folder has a new profile. */
void sender_wake(struct sender *sender);

/* Gives what is left one more try, for a few seconds. Accepts one that has not started. */
void sender_end(struct sender *sender);
