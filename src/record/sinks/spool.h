/* Batches of records on their way from one thread to another. When the reader falls behind, they
 * wait in a temporary file, so the writer is held up only once that is full. */
#pragma once

#include "base/buffer.h"

struct spool;

struct spool *spool_new(void);

/* Empties `batch`. Returns false once the spool is closed. */
bool spool_add(struct spool *spool, struct buffer *batch);

/* Replaces `batch` with the next. Fails when the spool is closed and has no more. */
bool spool_take(struct spool *spool, struct buffer *batch);

/* Either side may close it. */
void spool_close(struct spool *spool);
bool spool_is_closed(struct spool *spool);

void spool_free(struct spool *spool);
