/* Scaling, spread and ratios, on counts that this machine need not be able to take. */
#include "testing.h"
#include "views/stat/stat_text.h"

#include <string.h>

#define EVENT(name, kind, number, ...)                                                             \
	{                                                                                          \
		name,                                                                              \
			&(struct perf_event_attr){ .type = PERF_TYPE_##kind,                       \
						   .config = (number),                             \
						   __VA_ARGS__ },                                  \
			.unit = NULL                                                               \
	}
#define HARDWARE(name, number) EVENT(name, HARDWARE, PERF_COUNT_HW_##number, .size = 0)
#define WHOLE(value)                                                                               \
	{                                                                                          \
		value, 1000, 1000, COUNT_OPENED                                                    \
	}

static const struct stat_layout columns = { .subject = "'x'" }, fields = { .separator = "," };

static void add_run(struct stat_totals *totals, const struct count *counts, size_t count)
{
	struct count_table table = { .event_count = totals->event_count };

	for (size_t i = 0; i < count; i += table.event_count)
		memcpy(count_table_add_row(&table, &(struct count_owner){ 0 }), counts + i,
		       table.event_count * sizeof *counts);
	stat_totals_add_run(totals, &table, 2000000000);
	count_table_free(&table);
}

static void expect_text(const struct stat_totals *totals, const struct stat_layout *layout,
			const char *wanted)
{
	char text[4096];
	FILE *out = fmemopen(text, sizeof text, "w");

	stat_text_print(out, layout, totals, &(struct stat_circumstances){ 0 }, false);
	fclose(out);
	expect(strstr(text, wanted), "'%s' is not in:\n%s", wanted, text);
}

TEST(ratios)
{
	const struct stat_event events[] = {
		EVENT("task-clock", SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, .size = 0),
		HARDWARE("cycles", CPU_CYCLES),
		HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
		HARDWARE("instructions", INSTRUCTIONS),
		HARDWARE("branches", BRANCH_INSTRUCTIONS),
		HARDWARE("branch-misses", BRANCH_MISSES),
		EVENT("loads", HW_CACHE, 0, .size = 0),
		EVENT("misses", HW_CACHE, 1 << 16, .size = 0),
		EVENT("instructions:u", HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1),
	};
	const struct count counts[] = { WHOLE(1000000000), WHOLE(3000000000), WHOLE(600000000),
					WHOLE(6000000000), WHOLE(4000000),    WHOLE(50000),
					WHOLE(800),	   WHOLE(200),	      WHOLE(5) };
	struct stat_totals totals = { .events = events, .event_count = COUNT_OF(events) };

	add_run(&totals, counts, COUNT_OF(counts));
	expect_text(
		&totals, &columns,
		"           1000.00 msec task-clock                       #    0.500 CPUs utilized\n"
		"        3000000000      cycles                           #    3.000 GHz\n"
		"         600000000      stalled-cycles-backend           #   20.00% backend cycles idle\n"
		"        6000000000      instructions                     #    2.00  insn per cycle\n"
		"                                                         #    0.10  stalled cycles per insn\n"
		"           4000000      branches                         #    4.000 M/sec\n"
		"             50000      branch-misses                    #    1.25% of all branches\n"
		"               800      loads                            #  800.000 /sec\n"
		"               200      misses                           #   25.00% of all L1-dcache accesses\n"
		"                 5      instructions:u\n");
	expect_text(&totals, &fields, "2.00,insn per cycle\n,,,,,0.10,stalled cycles per insn\n");
	stat_totals_clear(&totals);
}

TEST(each_cpu_is_scaled_by_its_own_share)
{
	const struct stat_event events[] = { HARDWARE("a", BUS_CYCLES), HARDWARE("b", BUS_CYCLES),
					     HARDWARE("c", BUS_CYCLES), HARDWARE("d", BUS_CYCLES) };
	const struct count counts[] = {
		{ 100, 1000, 250, COUNT_OPENED }, { 0, 1000, 0, COUNT_OPENED },
		{ .state = COUNT_UNSUPPORTED },	  WHOLE(0),
		{ 10, 1000, 500, COUNT_OPENED },  { 0, 1000, 0, COUNT_OPENED },
		{ .state = COUNT_UNSUPPORTED },	  { .state = COUNT_ELSEWHERE },
	};
	struct stat_totals totals = { .events = events, .event_count = COUNT_OF(events) };

	add_run(&totals, counts, COUNT_OF(counts));
	expect_text(&totals, &fields,
		    "420,,a,750,37.50,,\n<not counted>,,b,0,0.00,,\n"
		    "<not supported>,,c,0,100.00,,\n0,,d,1000,100.00,,\n");
	expect_text(&totals, &columns, "  (37.50%)\n");
	stat_totals_clear(&totals);
	totals.is_unscaled = true;
	add_run(&totals, counts, COUNT_OF(counts));
	expect_text(&totals, &fields, "110,,a,750,37.50,,\n");
	stat_totals_clear(&totals);
}

TEST(runs_give_a_mean_and_its_standard_error)
{
	const struct stat_event event = { "energy", &(struct perf_event_attr){ .type = 20 },
					  "Joules", .scale = 0.5 };
	const struct count runs[] = { WHOLE(90), WHOLE(100), WHOLE(110) };
	struct stat_totals totals = { .events = &event, .event_count = 1 };

	for (size_t i = 0; i < COUNT_OF(runs); i++)
		add_run(&totals, &runs[i], 1);
	expect_text(&totals, &fields, "50.00,Joules,energy,5.77%,1000,100.00,,\n");
	expect_text(&totals, &columns, "'x' (3 runs):");
	expect_text(&totals, &columns, "  ( +-  5.77% )\n");
	stat_totals_clear(&totals);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ratios),
		cmocka_unit_test(each_cpu_is_scaled_by_its_own_share),
		cmocka_unit_test(runs_give_a_mean_and_its_standard_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
