#include "base/clock.h"
#include "record/store/deferral.h"
#include "testing.h"

#include <unistd.h>

enum { SAMPLES = 400000, SAMPLES_A_SECOND = 200, BINARIES_A_SECOND = 20, PERIOD = 1000 };

struct outcome {
	double share_of_long, weight, binaries_a_second;
};

static void open_new_binary(void *catalog, struct mapped_file file,
			    const struct record_origin *origin)
{
	(void)file;
	(void)origin;
	((struct catalog *)catalog)->searches++;
}

static void find_known_binary(void *catalog, struct mapped_file file,
			      const struct record_origin *origin)
{
	(void)catalog;
	(void)file;
	(void)origin;
}

/* Half of the time is in processes of one sample, and half in those of ten. */
static struct outcome flood(void (*take)(void *, struct mapped_file, const struct record_origin *))
{
	struct deferral deferral = { .rates = { 1, BINARIES_A_SECOND } };
	struct catalog catalog = { 0 };
	struct machine machine = { .catalog = &catalog };
	struct process process = { &machine, .pid = getpid() };
	uint64_t periods[2] = { 0 };

	for (uint64_t i = 0; i < SAMPLES; i++) {
		const struct record_origin origin = { .time = i * NS_PER_SECOND /
							      SAMPLES_A_SECOND };
		struct sample sample = { .time = origin.time, .period = PERIOD };
		bool is_long = i / 10 % 2;

		if (!is_long || i % 10 == 0) {
			array_free(&process.deferred_mappings);
			deferral_keeps(&deferral, &process, &(struct mapped_file){ .path = "" },
				       &origin);
		}
		if (!deferral_takes_sample(&deferral, &process, &sample))
			continue;
		deferral_release(&deferral, &process, origin.time, take, &catalog);
		periods[is_long] += sample.period;
	}
	array_free(&process.deferred_mappings);

	double all = (double)(periods[0] + periods[1]);

	return (struct outcome){ (double)periods[1] / all, all / PERIOD / SAMPLES,
				 (double)catalog.searches * SAMPLES_A_SECOND / SAMPLES };
}

TEST(new_binaries_are_held_to_their_rate_and_shares_stay_true)
{
	struct outcome outcome = flood(open_new_binary);

	assert_float_equal(outcome.binaries_a_second, BINARIES_A_SECOND, 1);
	assert_float_equal(outcome.weight, 1, 0.02);
	assert_float_equal(outcome.share_of_long, 0.5, 0.01);
}

TEST(known_binaries_keep_every_sample)
{
	struct outcome outcome = flood(find_known_binary);

	assert_true(outcome.weight == 1 && outcome.share_of_long == 0.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(new_binaries_are_held_to_their_rate_and_shares_stay_true),
		cmocka_unit_test(known_binaries_keep_every_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
