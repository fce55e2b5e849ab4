/* Decodes a trace's chunks on all CPUs, somewhat ahead of the one thread that takes their paths. */
#pragma once

#include "itrace/path.h"

struct decoders;

/* `blocks` is the caller's, and all three must outlast them. */
struct decoders *decoders_start(const struct trace *trace, struct traced_code *code,
				struct block_cache *blocks);

/* The first steps of a chunk that has not been asked for yet. */
struct path *decoders_take(struct decoders *decoders, size_t chunk);

/* Replaces the steps of a path that has not ended with the next ones. */
void decoders_go_on(struct decoders *decoders, struct path *path);

void decoders_give_back(struct decoders *decoders, struct path *path);

/* Also frees the paths that were not given back. */
void decoders_stop(struct decoders *decoders);
