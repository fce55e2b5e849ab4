/* A synthetic kernel runs random threads. It numbers each call, and returns minus that number. */
#include "testing.h"

#include "analysis/syscall/syscall_pairs.h"
#include "perfdata/tracing_data.h"

enum { THREADS = 9, THREADS_IN_PROCESS = 3, STEPS = 4000 };
enum { READ, WRITE, SIGRETURN, EXEC, CLONE };

struct kernel {
	struct random random;
	struct recording recording;
	struct tracepoint_machine machine;
	struct gaps gaps;
	uint32_t serial_by_slot[THREADS];
	struct syscall_pairs *pairs;
	struct {
		bool is_alive;
		uint32_t serial; /* of the call that it is in, or 0 */
		int number;
	} threads[THREADS];
	uint32_t serials;
	uint64_t time;
	int cpu; /* that the next record is from */
	bool is_losing[2];
	size_t entries, true_pairs, paired, unfinished;
};

static int32_t tid_of(size_t thread)
{
	return (int32_t)thread + 1;
}

static size_t leader_of(size_t thread)
{
	return thread - thread % THREADS_IN_PROCESS;
}

static uint32_t serial_kept(const struct kernel *kernel, const struct syscall *call)
{
	assert_int_equal(kernel->serial_by_slot[call->slot], call->registers[5]);
	return (uint32_t)call->registers[5];
}

static void count_unfinished(void *context, const struct syscall *call, enum syscall_step why)
{
	struct kernel *kernel = context;

	(void)why;
	assert_int_not_equal(serial_kept(kernel, call), 0);
	kernel->unfinished++;
}

static void add_event(struct kernel *kernel, const char *name, const char *values, unsigned words)
{
	struct recording *recording = &kernel->recording;
	unsigned id = (unsigned)recording->events.count, word = kernel->machine.long_size;
	struct tracepoint format = tracepoint_parse(
		&recording->arena,
		arena_format(&recording->arena,
			     "name: %s\nfield:long id; offset:0; size:%u; signed:1;\n"
			     "field:long %s; offset:%u; size:%u; signed:1;\n",
			     name, word, values, word, words * word),
		kernel->machine);

	format.system = "raw_syscalls";
	format.index = *map_slot(&recording->tracing.by_id, id, 0) = id;
	array_push(&recording->tracing.formats,
		   arena_copy(&recording->arena, &format, sizeof format));
	recording_add_event(
		recording, &(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id });
}

static void boot(struct kernel *kernel, uint64_t seed)
{
	*kernel = (struct kernel){ .random = { seed }, .machine = { seed & 1, seed & 2 ? 4 : 8 } };
	add_event(kernel, "sys_enter", "args[6]", 6);
	add_event(kernel, "sys_exit", "ret", 1);
	kernel->pairs =
		syscall_pairs_new(&kernel->recording, &kernel->gaps, count_unfinished, kernel);
}

static void halt(struct kernel *kernel)
{
	syscall_pairs_finish(kernel->pairs);
	assert_int_equal(kernel->paired + kernel->unfinished, kernel->entries);
	syscall_pairs_free(kernel->pairs);
	gaps_free(&kernel->gaps);
	recording_free(&kernel->recording);
}

static void emit_sample(struct kernel *kernel, size_t thread, bool is_exit, int number,
			uint32_t serial)
{
	size_t word = kernel->machine.long_size;
	bool is_big = kernel->machine.swapped != HOST_IS_BIG_ENDIAN;
	int64_t words[7] = { number, -(int64_t)serial, [6] = serial };
	uint8_t raw[sizeof words];
	const struct syscall *call;

	kernel->time++;
	if (kernel->is_losing[kernel->cpu])
		return;
	for (size_t i = 0; i < 7 * word; i++)
		raw[i] = (uint8_t)((uint64_t)words[i / word] >>
				   8 * (is_big ? word - 1 - i % word : i % word));

	struct sample sample = { .event = kernel->recording.events.items[is_exit],
				 .pid = tid_of(leader_of(thread)),
				 .tid = tid_of(thread),
				 .cpu = kernel->cpu,
				 .time = kernel->time,
				 .raw = cursor_over(raw, 7 * word, false) };
	enum syscall_step step = syscall_pairs_add_sample(kernel->pairs, &sample, &call);

	if (!is_exit) {
		assert_int_equal(step, SYSCALL_ENTERED);
		kernel->serial_by_slot[call->slot] = serial;
		kernel->entries++;
		return;
	}
	assert_int_not_equal(step, SYSCALL_UNRELATED);
	assert_true(call->result == -(int64_t)serial && call->exit_time == kernel->time);
	if (step == SYSCALL_RETURNED) {
		assert_int_equal(serial_kept(kernel, call), serial);
		kernel->paired++;
	}
}

static void emit_record(struct kernel *kernel, uint32_t type, size_t thread)
{
	int32_t pid = tid_of(leader_of(thread)), tid = tid_of(thread);
	int32_t body[4] = { pid, tid, type == PERF_RECORD_COMM ? 0 : tid };
	struct record record = { .type = type,
				 .event = kernel->recording.events.items[0],
				 .misc = PERF_RECORD_MISC_COMM_EXEC,
				 .body = cursor_over(body, sizeof body, false) };

	syscall_pairs_add_record(kernel->pairs, &record);
}

static void end_thread(struct kernel *kernel, size_t thread)
{
	if (kernel->threads[thread].is_alive)
		emit_record(kernel, PERF_RECORD_EXIT, thread);
	kernel->threads[thread].is_alive = false;
	kernel->threads[thread].serial = 0;
}

static void leave_call(struct kernel *kernel, size_t thread)
{
	uint32_t serial = kernel->threads[thread].serial;
	int number = kernel->threads[thread].number;

	if (number == EXEC) {
		size_t leader = leader_of(thread);

		kernel->threads[thread].is_alive = false;
		for (size_t i = 0; i < THREADS_IN_PROCESS; i++)
			end_thread(kernel, leader + i);
		thread = leader;
		kernel->threads[thread].is_alive = true;
		emit_record(kernel, PERF_RECORD_COMM, thread);
		number = READ; /* as on PowerPC, where exec clears the register */
	}
	emit_sample(kernel, thread, true, number == SIGRETURN ? -1 : number, serial);
	kernel->threads[thread].serial = 0;
	kernel->true_pairs++;
}

static void run_thread(struct kernel *kernel, size_t thread)
{
	if (!kernel->threads[thread].is_alive) {
		kernel->threads[thread].is_alive = true;
		emit_record(kernel, PERF_RECORD_FORK, thread);
		emit_sample(kernel, thread, true, CLONE, 0);
	} else if (!random_below(&kernel->random, 20)) {
		end_thread(kernel, thread);
	} else if (kernel->threads[thread].serial) {
		leave_call(kernel, thread);
	} else {
		kernel->threads[thread].serial = ++kernel->serials;
		kernel->threads[thread].number = (int)random_below(&kernel->random, CLONE + 1);
		emit_sample(kernel, thread, false, kernel->threads[thread].number, kernel->serials);
	}
}

TEST(finds_every_pair_when_nothing_is_lost)
{
	for (uint64_t seed = 0; seed < 16; seed++) {
		struct kernel kernel;

		boot(&kernel, seed);
		for (int step = 0; step < STEPS; step++)
			run_thread(&kernel, random_below(&kernel.random, THREADS));
		assert_int_equal(kernel.paired, kernel.true_pairs);
		halt(&kernel);
	}
}

static void start_gap(struct kernel *kernel, struct time_span gap)
{
	struct buffer bytes = { 0 };

	record_encode_gap(&bytes, kernel->recording.events.items[0], gap,
			  &(struct record_origin){ 0 });

	struct record record = record_view(bytes.items, false);

	record.event = kernel->recording.events.items[0];
	syscall_pairs_add_record(kernel->pairs, &record);
	array_free(&bytes);
}

/* One CPU's ring is full at times, while threads move between it and the other. */
TEST(finds_only_true_pairs_when_samples_are_lost)
{
	for (uint64_t seed = 0; seed < 16; seed++) {
		struct kernel kernel;
		uint64_t until = 0;

		boot(&kernel, seed);
		for (int step = 0; step < STEPS; step++) {
			if (kernel.time >= until && !random_below(&kernel.random, 200)) {
				until = kernel.time + 40;
				start_gap(&kernel, (struct time_span){ kernel.time, until + 1 });
			}
			kernel.is_losing[0] = kernel.time < until;
			kernel.cpu = (int)random_below(&kernel.random, 2);
			run_thread(&kernel, random_below(&kernel.random, THREADS));
		}
		assert_in_range(kernel.paired, kernel.true_pairs / 2, kernel.true_pairs - 1);
		halt(&kernel);
	}
}

TEST(pairs_nothing_that_does_not_fit)
{
	struct kernel kernel;

	boot(&kernel, 0);
	emit_sample(&kernel, 0, false, READ, 1);
	emit_sample(&kernel, 0, true, WRITE, 2); /* filtered */
	emit_sample(&kernel, 0, false, CLONE, 5);
	emit_record(&kernel, PERF_RECORD_FORK, 0); /* the id is reused */
	emit_sample(&kernel, 0, true, CLONE, 6);
	emit_sample(&kernel, 0, false, EXEC, 7);
	emit_sample(&kernel, 1, false, EXEC, 8);
	emit_record(&kernel, PERF_RECORD_COMM, 0); /* either may have won */
	emit_sample(&kernel, 0, true, EXEC, 8);
	assert_int_equal(kernel.unfinished, 4);
	halt(&kernel);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_every_pair_when_nothing_is_lost),
		cmocka_unit_test(finds_only_true_pairs_when_samples_are_lost),
		cmocka_unit_test(pairs_nothing_that_does_not_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
