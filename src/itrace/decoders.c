#include "itrace/decoders.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "itrace/bts_decoder.h"
#include "itrace/pt_decoder.h"

enum { MOST_HELPERS = 15, AHEAD_FOR_EACH = 16 };

struct job {
	struct path *path; /* once it is ready */
	bool is_claimed;
};

struct turn_of_chunk {
	uint64_t time, chunk;
};

struct decoders {
	const struct trace *trace;
	struct traced_code *code;
	struct block_cache *blocks;
	pthread_t helpers[MOST_HELPERS];
	size_t helper_count, most_ahead;

	pthread_mutex_t lock;
	pthread_cond_t has_room, has_path;
	struct job *jobs; /* by chunk */
	struct turn_of_chunk *order;
	size_t next; /* in that order */
	size_t ahead; /* claimed, and not yet taken */
	ARRAY(struct path *) paths, spare;
	bool is_stopping;
};

static void decode(struct path *path)
{
	(path->trace->info->type == AUXTRACE_INTEL_PT ? pt_decode : bts_decode)(path);
}

/* Lets go of the lock meanwhile. */
static void do_job(struct decoders *decoders, size_t chunk, struct block_cache *blocks)
{
	struct path *path =
		decoders->spare.count ? decoders->spare.items[--decoders->spare.count] : NULL;

	if (!path)
		array_push(&decoders->paths, path = allocate_zeroed(1, sizeof *path));
	decoders->jobs[chunk].is_claimed = true;
	decoders->ahead++;
	pthread_mutex_unlock(&decoders->lock);
	path->trace = decoders->trace;
	path->chunk = &decoders->trace->chunks.items[chunk];
	path->blocks = blocks;
	path_begin(path);
	decode(path);
	pthread_mutex_lock(&decoders->lock);
	decoders->jobs[chunk].path = path;
	pthread_cond_signal(&decoders->has_path);
}

/* Fails if there is none, or no room for its path. */
static bool do_next_job(struct decoders *decoders, struct block_cache *blocks)
{
	const size_t count = decoders->trace->chunks.count;

	while (decoders->next < count &&
	       decoders->jobs[decoders->order[decoders->next].chunk].is_claimed)
		decoders->next++;
	if (decoders->next == count || decoders->ahead >= decoders->most_ahead)
		return false;
	do_job(decoders, (size_t)decoders->order[decoders->next].chunk, blocks);
	return true;
}

static void *help(void *argument)
{
	struct decoders *decoders = argument;
	struct block_cache *blocks = block_cache_new(decoders->code);

	pthread_mutex_lock(&decoders->lock);
	while (!decoders->is_stopping)
		if (!do_next_job(decoders, blocks))
			pthread_cond_wait(&decoders->has_room, &decoders->lock);
	pthread_mutex_unlock(&decoders->lock);
	free(blocks);
	return NULL;
}

struct decoders *decoders_start(const struct trace *trace, struct traced_code *code,
				struct block_cache *blocks)
{
	const size_t count = trace->chunks.count;
	const size_t wanted = size_min(size_min(usable_cpus() - 1, MOST_HELPERS), count);
	struct decoders *decoders = allocate_zeroed(1, sizeof *decoders);

	*decoders =
		(struct decoders){ trace,
				   code,
				   blocks,
				   .most_ahead = wanted * AHEAD_FOR_EACH,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .has_room = PTHREAD_COND_INITIALIZER,
				   .has_path = PTHREAD_COND_INITIALIZER,
				   .jobs = allocate_zeroed(count, sizeof(struct job)),
				   .order = allocate_zeroed(count, sizeof(struct turn_of_chunk)) };
	for (size_t i = 0; i < count; i++)
		decoders->order[i] = (struct turn_of_chunk){ trace->chunks.items[i].time, i };
	sort_by_leading_u64(decoders->order, count, sizeof *decoders->order);
	while (decoders->helper_count < wanted &&
	       !pthread_create(&decoders->helpers[decoders->helper_count], NULL, help, decoders))
		decoders->helper_count++;
	return decoders;
}

struct path *decoders_take(struct decoders *decoders, size_t chunk)
{
	const struct job *job = &decoders->jobs[chunk];

	pthread_mutex_lock(&decoders->lock);
	if (!job->is_claimed)
		do_job(decoders, chunk, decoders->blocks);
	while (!job->path)
		if (!do_next_job(decoders, decoders->blocks))
			pthread_cond_wait(&decoders->has_path, &decoders->lock);
	/* Waking a helper costs about as much as a small chunk, so it is done for several. */
	if (--decoders->ahead <= decoders->most_ahead / 2)
		pthread_cond_broadcast(&decoders->has_room);
	pthread_mutex_unlock(&decoders->lock);
	return job->path;
}

void decoders_go_on(struct decoders *decoders, struct path *path)
{
	path->steps.count = 0;
	path->blocks = decoders->blocks;
	decode(path);
}

void decoders_give_back(struct decoders *decoders, struct path *path)
{
	pthread_mutex_lock(&decoders->lock);
	array_push(&decoders->spare, path);
	pthread_mutex_unlock(&decoders->lock);
}

void decoders_stop(struct decoders *decoders)
{
	if (!decoders)
		return;
	pthread_mutex_lock(&decoders->lock);
	decoders->is_stopping = true;
	pthread_cond_broadcast(&decoders->has_room);
	pthread_mutex_unlock(&decoders->lock);
	while (decoders->helper_count)
		pthread_join(decoders->helpers[--decoders->helper_count], NULL);
	array_for_each (path, &decoders->paths) {
		pt_abandon(*path);
		path_free(*path);
		free(*path);
	}
	array_free(&decoders->paths);
	array_free(&decoders->spare);
	free(decoders->jobs);
	free(decoders->order);
	free(decoders);
}
