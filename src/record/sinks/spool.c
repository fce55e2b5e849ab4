#include "record/sinks/spool.h"

#include "base/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/queue.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 16 << 20 };

#define MOST_IN_FILE (UINT64_C(4) << 30)

struct batch {
	struct buffer records; /* with only a count, if they are in the file */
	uint64_t offset;
	STAILQ_ENTRY(batch) next;
};

struct spool {
	STAILQ_HEAD(, batch) batches;
	size_t in_memory;
	int fd;
	uint64_t in_file, room_in_file, end_of_file;
	bool is_closed;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

struct spool *spool_new(void)
{
	struct spool *spool = allocate_zeroed(1, sizeof *spool);
	const char *folder = getenv("TMPDIR");
	struct statvfs system;

	STAILQ_INIT(&spool->batches);
	spool->fd = open(folder && *folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	/* The workload may need the same disk. */
	if (fstatvfs(spool->fd, &system) == 0)
		spool->room_in_file = (uint64_t)system.f_bavail * system.f_frsize / 4;
	if (spool->room_in_file > MOST_IN_FILE)
		spool->room_in_file = MOST_IN_FILE;
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	return spool;
}

static bool put_in_file(struct spool *spool, struct batch *batch, const struct buffer *records)
{
	if (spool->in_file + records->count > spool->room_in_file ||
	    pwrite(spool->fd, records->items, records->count, (off_t)spool->end_of_file) !=
		    (ssize_t)records->count)
		return false;
	batch->offset = spool->end_of_file;
	spool->end_of_file += records->count;
	spool->in_file += records->count;
	return true;
}

static bool put_in_memory(struct spool *spool, struct batch *batch, const struct buffer *records)
{
	if (spool->in_memory >= MOST_IN_MEMORY)
		return false;
	batch->records.items = copy_bytes(records->items, records->count);
	spool->in_memory += records->count;
	return true;
}

bool spool_add(struct spool *spool, struct buffer *records)
{
	struct batch batch = { .records = { .count = records->count, .capacity = records->count } };

	pthread_mutex_lock(&spool->lock);
	while (records->count && !spool->is_closed) {
		if (put_in_memory(spool, &batch, records) || put_in_file(spool, &batch, records)) {
			struct batch *queued = copy_bytes(&batch, sizeof batch);

			STAILQ_INSERT_TAIL(&spool->batches, queued, next);
			records->count = 0;
			pthread_cond_broadcast(&spool->changed);
		} else {
			pthread_cond_wait(&spool->changed, &spool->lock);
		}
	}

	bool is_open = !spool->is_closed;

	pthread_mutex_unlock(&spool->lock);
	return is_open;
}

static bool take_from_file(struct spool *spool, struct batch *batch)
{
	size_t size = batch->records.count;

	batch->records.items = reallocate(NULL, size, 1);

	bool was_read =
		pread(spool->fd, batch->records.items, size, (off_t)batch->offset) == (ssize_t)size;

	spool->in_file -= size;
	/* Where no hole can be made, the file would grow without end. */
	if (fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)batch->offset,
		      (off_t)size) != 0 &&
	    spool->end_of_file > spool->room_in_file)
		spool->room_in_file = 0;
	if (!spool->in_file)
		spool->end_of_file = 0;
	return was_read;
}

bool spool_take(struct spool *spool, struct buffer *records)
{
	pthread_mutex_lock(&spool->lock);
	while (STAILQ_EMPTY(&spool->batches) && !spool->is_closed)
		pthread_cond_wait(&spool->changed, &spool->lock);

	struct batch *batch = STAILQ_FIRST(&spool->batches);
	bool was_taken = batch;

	if (batch) {
		STAILQ_REMOVE_HEAD(&spool->batches, next);
		if (batch->records.items)
			spool->in_memory -= batch->records.count;
		else
			was_taken = take_from_file(spool, batch);
		array_free(records);
		*records = batch->records;
		pthread_cond_broadcast(&spool->changed);
	}
	pthread_mutex_unlock(&spool->lock);
	free(batch);
	return was_taken;
}

void spool_close(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->is_closed = true;
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
}

bool spool_is_closed(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);

	bool is_closed = spool->is_closed;

	pthread_mutex_unlock(&spool->lock);
	return is_closed;
}

void spool_free(struct spool *spool)
{
	for (struct batch *batch; (batch = STAILQ_FIRST(&spool->batches)); free(batch)) {
		STAILQ_REMOVE_HEAD(&spool->batches, next);
		array_free(&batch->records);
	}
	file_close(spool->fd);
	pthread_mutex_destroy(&spool->lock);
	pthread_cond_destroy(&spool->changed);
	free(spool);
}
