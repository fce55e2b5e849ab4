/* A perf.data, through each command that reads one. Binaries are looked for only under
 * $PLUMB_FUZZ_SYMFS. */
#include "fuzzing.h"

#include "analysis/doctor/diagnosis.h"
#include "inject/rewriter.h"
#include "views/annotate/annotation_text.h"
#include "views/calls/call_text.h"
#include "views/doctor/finding_text.h"
#include "views/export/export.h"
#include "views/flame/flame_page.h"
#include "views/flame/flame_picture.h"
#include "views/header/header_text.h"
#include "views/header/record_counts.h"
#include "views/header/record_text.h"
#include "views/header/task_list.h"
#include "views/lock/lock_table.h"
#include "views/memory/sharing_text.h"
#include "views/report/critical_path_text.h"
#include "views/report/report_text.h"
#include "views/report/summary_text.h"
#include "views/sched/sched_views.h"
#include "views/script/samples_json.h"
#include "views/script/script_text.h"
#include "views/syscall/syscall_log.h"

#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#define NOWHERE "/dev/null/nothing"

static void report(FILE *out, struct session *session, size_t variant, struct error *error)
{
	static const char *const sorts[] = { "comm,dso,sym",
					     "pid,tgid,cpu",
					     "srcline,srcfile",
					     "cgroup,cgroup_id,socket,parallelism",
					     "symoff,symbol_size,dso_size,weight,transaction,time",
					     "mem,snoop,tlb,symbol_daddr,dso_daddr,typeoff" };
	static const char *const graphs[] = { "graph,0.5,caller", "fractal,0,callee,address",
					      "flat,0", "folded,0,count", "none" };
	struct profile_settings settings = { .children = variant % 2, .is_tidy = variant / 2 % 2 };

	require(sort_order_parse(&settings.sort, sorts[variant % COUNT_OF(sorts)], error));
	require(graph_settings_parse(&settings.graph, graphs[variant % COUNT_OF(graphs)], error));

	require(profile_settle_sort(&settings, NULL,
				    (struct measure_choice){ .latency = variant % 3 == 0 }, error));

	struct profile *profile = profile_build(session, &settings, NULL, error);

	if (profile)
		report_text_print(out, profile, session,
				  &(struct report_layout){ .is_hierarchy = variant % 4 == 0,
							   .width = settings.is_tidy ? 60 : 0 });
	profile_free(profile);
}

static void convert(struct session *session, struct error *error)
{
	int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);

	samples_json_write(fd, session, &(uint64_t){ 0 }, error);
	close(fd);
}

static void script(FILE *out, struct session *session, size_t variant, struct error *error)
{
	struct script_layout layout = { .hide_stacks = variant % 7 == 0 };
	static const char *const fields[] = { "+pid",
					      "+addr,+data_src,+weight",
					      "+iregs,+uregs",
					      "+cgroup,+tod",
					      "+insn,+disasm,+srccode",
					      "+brstackinsn,+brstackoff",
					      "+bpf-output,+dsoff,+flags",
					      "+brcntr,+brstackdisasm" };

	require(field_choice_parse(&layout.fields, fields[variant % COUNT_OF(fields)], error));
	memset(&layout.records, variant % 3 == 0, sizeof layout.records);
	header_text_print(out, session, true);
	if (variant % 5 == 0)
		convert(session, error);
	else
		script_text_print(out, session, &layout, error);
}

static void doctor(FILE *out, struct session *session, size_t variant, struct error *error)
{
	struct diagnosis diagnosis = { .session = session, .counts_missing_binaries = true };
	struct resolved_sample resolved;

	if (variant % 11 == 0)
		record_counts_print(out, session, true, error);
	else if (variant % 11 == 1)
		record_text_dump(out, session, "input", error);
	else if (variant % 11 == 2)
		task_list_print(out, session, true, error);
	else
		while (session_next(session, &resolved, error) == READ_ONE)
			diagnosis_add(&diagnosis, &resolved, session_stack(session, &resolved));
	session_symbolize(session, NULL);

	struct findings findings = diagnosis_conclude(&diagnosis);

	array_for_each (finding, &findings.all) {
		require(finding->samples <= finding->out_of);
		finding_text_print(out, finding);
	}
	findings_json_print(out, &findings);
	findings_free(&findings);
	diagnosis_free(&diagnosis);
}

static void trace(FILE *out, struct session *session, size_t variant, struct error *error)
{
	const struct syscall_log_settings settings = { .with_summary = true,
						       .shows_faults = true,
						       .summary.shows_errors = variant % 2 };
	struct syscall_table calls;
	struct gaps gaps = { 0 };

	syscall_table_init(&calls, session->arch);

	struct syscall_log *log = syscall_log_new(out, session, &calls, &gaps, &settings);

	syscall_log_run(log, error);
	syscall_log_free(log);
	syscall_table_free(&calls);
	gaps_free(&gaps);
}

static void inject(FILE *out, struct session *session, size_t variant, struct error *error)
{
	const struct rewrite_settings settings = { .output = "/dev/null",
						   .unwinds = variant % 2,
						   .merges_sleeps = variant % 3 == 0,
						   .puts_ids_in_mappings = variant % 5 == 0 };

	(void)out;
	rewrite(session, &settings, &(struct rewrite_totals){ 0 }, error);
}

static void annotate(FILE *out, struct session *session, size_t variant, struct error *error)
{
	const struct annotation_layout layout = { .value = variant % 3 };
	struct source_files sources = { 0 };
	struct tally tally = { 0 };

	tally_samples(&tally, session, &(struct profile_settings){ .times_blocks = true }, error);

	struct function_list functions = annotation_find_functions(&tally, session, NULL);

	array_for_each (function, &functions) {
		struct annotation annotation = { 0 };

		if (annotation_make(&annotation, function, &tally, session, error))
			annotation_text_print(out, &annotation, "event", &sources, &layout);
		annotation_free(&annotation);
	}
	array_free(&functions);
	source_files_free(&sources);
	tally_free(&tally);
}

static void write_batch(void *out, const struct buffer *batch)
{
	if (out)
		fwrite(batch->items, 1, batch->count, out);
}

static void draw(FILE *out, struct session *session, size_t variant, struct error *error)
{
	struct stack_table table;
	struct flame flame = { 0 };
	struct timeline timeline = { 0 };
	struct relay text = { write_batch, out, .is_direct = true };
	struct relay binary = { write_batch, NULL, .is_direct = true };
	const struct flame_heading heading = { "title", "name", .filters = "" };

	timeline_attach(&timeline, session, error);
	if (stack_table_read(&table, session,
			     &(struct stack_table_settings){ .keeps_timeline = true }, error) &&
	    table.shown.count) {
		if (timeline.session) {
			timeline_finish(&timeline);
			critical_path_print(out, &timeline, 1);
			export_perfetto(&text, &timeline);
		}
		export_pprof(&binary, &table);
		stack_table_keep_one_event(&table);
		export_folded(&text, &table, variant % 3);
		export_firefox(&text, &table, &timeline);
		flame_add(&flame, &table, false);
		flame_sort(&flame);
		flame_page_write(&text, &flame, &timeline, &heading, &(struct findings){ 0 });
		flame_picture_add(&text.filling, &flame, &heading);
	}
	relay_finish(&text);
	relay_finish(&binary);
	flame_free(&flame);
	timeline_free(&timeline);
	stack_table_free(&table);
}

static void summarize(FILE *out, struct session *session, size_t variant, struct error *error)
{
	struct diagnosis diagnosis = { .session = session, .counts_missing_binaries = true };
	struct summary summary = { 0 };
	struct buffer text = { 0 };

	if (summary_read(&summary, &diagnosis, NULL, error)) {
		summary_text_add(&text, &summary, "input", 40 + variant % 100);
		summary_json_add(&text, &summary);
	}
	fputs(buffer_text(&text), out);
	array_free(&text);
	summary_free(&summary);
	diagnosis_free(&diagnosis);
}

static void sched(FILE *out, struct session *session, size_t variant, struct error *error)
{
	const struct timehist_layout history = { .with_summary = true,
						 .shows_stacks = true,
						 .shows_wakeups = true,
						 .shows_migrations = true,
						 .shows_next = true,
						 .shows_state = true,
						 .only_idle = variant % 2,
						 .max_stack = 5 };
	struct sched_events events = { .session = session };
	bool has_switches = sched_events_start(&events, error);

	if (has_switches && variant % 3 == 0)
		sched_latency_print(out, &events, &(struct latency_layout){ .has_histogram = true },
				    error);
	else if (has_switches && variant % 3 == 1)
		sched_map_print(out, &events, &(struct map_layout){ .is_compact = variant % 2 },
				error);
	else if (has_switches)
		sched_timehist_print(out, &events, &history, error);
	sched_events_free(&events);
}

static void lock(FILE *out, struct session *session, size_t variant, struct error *error)
{
	struct contention contention = { .session = session };

	if (contention_read(&contention, error)) {
		session_symbolize(session, NULL);

		struct lock_row all = lock_row_of_all(
			&contention, &(struct lock_choice){ .of_futexes = variant % 2 });

		lock_table_print(out, &contention, &all,
				 &(struct lock_layout){ .grouping = variant % BY_WAITER_STACK,
							.shows_stacks = true });
		array_free(&all.members);
	}
	contention_free(&contention);
}

static void latency(FILE *out, struct session *session, size_t variant, struct error *error)
{
	const struct pairing pairing = { .grouped_by = variant % 2 ? "common_pid" : NULL,
					 .most_slowest = 3 };
	struct call_pairs pairs = { .session = session };

	if (call_pairs_read(&pairs, &pairing, error)) {
		session_symbolize(session, NULL);
		call_text_print(out, &pairs, UINT64_MAX);
	}
	call_pairs_free(&pairs);
}

static void c2c(FILE *out, struct session *session, size_t variant, struct error *error)
{
	const struct sharing_settings settings = {
		variant % 4,	      64,
		.by_tid = true,	      .by_code = true,
		.keeps_stacks = true, .keeps_all_lines = variant % 3
	};
	struct sharing sharing = { 0 };

	if (sharing_read(&sharing, session, &settings, error)) {
		session_symbolize(session, NULL);
		sharing_text_print(
			out, &sharing, session, &settings,
			&(struct sharing_layout){ .lists_cpus = true, .most_stacks = 3 });
	}
	sharing_free(&sharing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static __typeof__(report) *const commands[] = { report, script,	  doctor,    trace,
							inject, annotate, draw,	     sched,
							lock,	latency,  summarize, c2c };
	const char *symfs = getenv("PLUMB_FUZZ_SYMFS");
	struct session_settings settings = {
		.detail.inlines = true,
		.search = { .symfs = symfs ? symfs : NOWHERE, .kallsyms = NOWHERE },
	};
	FILE *out = fuzzing_open_screen();
	struct error error;

	setlocale(LC_CTYPE, "C.UTF-8");
	unsetenv("DEBUGINFOD_URLS");
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		/* Any bytes are a recording, so its size chooses the flags. */
		size_t variant = size / 8;
		const struct reader_settings reading = { "input",
							 .passes_all = commands[i] == inject };
		struct reader *reader = reader_open(fuzzing_file(data, size), &reading, &error);

		if (!reader)
			break;
		settings.detail.lines = commands[i] == report;
		settings.merges_kinds_of_core = commands[i] == draw;
		settings.waits =
			commands[i] == draw ? WAITS_MARKED + variant / 2 % 2 : WAITS_AS_STORED;
		settings.is_wall_clock = commands[i] == draw && variant % 2;

		struct session *session = session_open(reader, -1, &settings, &error);

		if (session)
			commands[i](out, session, variant, &error);
		session_close(session);
	}
	fclose(out);
	return 0;
}
