#include "analysis/syscall/syscall_durations.h"

#include "analysis/syscall/syscall_pairs.h"

#include <fcntl.h>

struct timing {
	struct syscall_merging *merging;
	struct syscall_pairs *pairs;
	ARRAY(size_t) entry_by_slot;
};

static void leave_unpaired(void *context, const struct syscall *call, enum syscall_step why)
{
	(void)context;
	(void)call;
	(void)why;
}

static void add_sample(struct timing *timing, const struct sample *sample)
{
	struct syscall_merging *merging = timing->merging;
	const struct syscall *call;
	enum syscall_step step = syscall_pairs_add_sample(timing->pairs, sample, &call);

	if (sample->event->index == merging->entry_event)
		array_push(&merging->durations, SYSCALL_NOT_PAIRED);
	if (step != SYSCALL_ENTERED && step != SYSCALL_RETURNED)
		return;

	size_t *entry = array_reserve(&timing->entry_by_slot, call->slot + (size_t)1) + call->slot;

	if (step == SYSCALL_ENTERED)
		*entry = merging->durations.count - 1;
	else if (*entry < merging->durations.count)
		merging->durations.items[*entry] = call->exit_time - call->entry_time;
}

static bool time_calls(struct reader *reader, struct timing *timing, struct error *error)
{
	enum read_result result;
	struct record record;
	struct sample sample;

	while ((result = reader_next(reader, &record, error)) == READ_ONE) {
		if (record.type != PERF_RECORD_SAMPLE)
			syscall_pairs_add_record(timing->pairs, &record);
		else if (reader_decode_sample(reader, &record, &sample, error))
			add_sample(timing, &sample);
		else
			return false;
	}
	return result == READ_END;
}

bool syscall_durations_read(int fd, const struct reader_settings *settings,
			    struct syscall_merging *merging, struct error *error)
{
	struct reader *reader = reader_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), settings, error);
	struct gaps gaps = { 0 };

	if (!reader)
		return false;

	const struct recording *recording = reader_recording(reader);
	struct timing timing = { .merging = merging,
				 .pairs = syscall_pairs_new(recording, &gaps, leave_unpaired,
							    NULL) };

	array_for_each (event, &recording->events) {
		if (syscall_half_of(recording, *event) == SYSCALL_ENTRY)
			merging->entry_event = (*event)->index;
		if (syscall_half_of(recording, *event) == SYSCALL_EXIT)
			merging->exit_event = (*event)->index;
	}
	gaps_read(&gaps, fd);

	bool was_read = time_calls(reader, &timing, error);

	syscall_pairs_free(timing.pairs);
	array_free(&timing.entry_by_slot);
	gaps_free(&gaps);
	reader_close(reader);
	return was_read;
}
