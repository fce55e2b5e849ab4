#include "views/header/header_text.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/attr_text.h"
#include "perfdata/features.h"
#include "perfdata/numa.h"

#include <inttypes.h>

static void print_text(FILE *out, const char *title, const char *text)
{
	if (text)
		fprintf(out, "# %s : %s\n", title, text);
}

static void print_file(FILE *out, const struct session *session)
{
	const struct file_section *data = &reader_layout(session->reader)->data;
	char date[32];
	time_t captured =
		session->modified.tv_sec
			? session->modified.tv_sec
			: (time_t)(session->recording->clock_reference.time_of_day / NS_PER_SECOND);

	if (ctime_r(captured ? &captured : &(time_t){ time(NULL) }, date))
		fprintf(out, "# captured on    : %s", date);
	fprintf(out,
		"# header version : 1\n# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
		"\n"
		"# feat offset    : %" PRIu64 "\n",
		data->offset, data->size, data->offset + data->size);
}

static void print_machine(FILE *out, const struct recording *recording)
{
	print_text(out, "hostname", recording->hostname);
	print_text(out, "os release", recording->os_release);
	print_text(out, "perf version", recording->version);
	print_text(out, "arch", recording->arch);
	if (recording->cpus_online)
		fprintf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", recording->cpus_online,
			recording->cpus_available);
	print_text(out, "cpudesc", recording->cpu_description);
	print_text(out, "cpuid", recording->cpu_id);
	if (recording->memory_kb)
		fprintf(out, "# total memory : %" PRIu64 " kB\n", recording->memory_kb);
}

static void print_event(FILE *out, const struct event *event)
{
	fprintf(out, "# event : name = %s, ", event->name);
	array_for_each (id, &event->ids)
		fprintf(out, "%s %" PRIu64, id == event->ids.items ? ", id = {" : ",", *id);
	if (event->ids.count)
		fputs(" }", out);
	attr_text_print(out, event, ATTR_IN_HEADER);
	fputc('\n', out);
}

static void print_groups(FILE *out, const struct recording *recording)
{
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;
		const struct event_group *group = event->group;

		if (!group)
			continue;
		if (event->index == group->first)
			fprintf(out, "# group: %s{", group->name ? group->name : "");
		fprintf(out, "%s%s", event->name,
			event->index + 1 == group->first + group->count ? "}\n" : ",");
	}
}

static void print_time(FILE *out, const char *which, uint64_t ns)
{
	fprintf(out, "# time of %s sample : %" PRIu64 ".%06" PRIu64 "\n", which, ns / NS_PER_SECOND,
		ns % NS_PER_SECOND / 1000);
}

static void print_siblings(FILE *out, const char *kind, const struct text_list *lists)
{
	array_for_each (list, lists)
		fprintf(out, "# sibling %-7s : %s\n", kind, *list);
}

static void print_topology(FILE *out, const struct cpu_topology *topology)
{
	print_siblings(out, "sockets", &topology->sockets);
	print_siblings(out, "dies", &topology->dies);
	print_siblings(out, "threads", &topology->cores);
	array_for_each (place, &topology->by_cpu) {
		fprintf(out, "# CPU %td: Core ID %d, ", place - topology->by_cpu.items,
			place->core);
		if (topology->dies.count)
			fprintf(out, "Die ID %d, ", place->die);
		fprintf(out, "Socket ID %d\n", place->socket);
	}
}

static void print_nodes(FILE *out, struct cursor nodes, struct arena *arena)
{
	for (uint32_t left = cursor_u32(&nodes); left && nodes.left; left--) {
		const struct numa_node node = numa_node_decode(&nodes);

		fprintf(out,
			"# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n"
			"# node%u cpu list : %s\n",
			node.id, node.total_kb, node.free_kb, node.id,
			text_printable(arena, node.cpus));
	}
}

static void print_caches(FILE *out, struct cursor caches, struct arena *arena)
{
	if (cursor_u32(&caches) != 1)
		return;
	fputs("# CPU cache info:\n", out);
	for (uint32_t left = cursor_u32(&caches); left && caches.left; left--) {
		fprintf(out, "#  L%u", cursor_u32(&caches));
		cursor_take(&caches, 3 * sizeof(uint32_t)); /* its lines, sets and ways */
		fprintf(out, " %-15s", text_printable(arena, feature_next_string(&caches)));
		fprintf(out, " %8s", text_printable(arena, feature_next_string(&caches)));
		fprintf(out, " [%s]\n", text_printable(arena, feature_next_string(&caches)));
	}
}

static void print_layout(FILE *out, const struct recording *recording, bool in_full)
{
	struct arena arena = { 0 };

	if (in_full) {
		print_topology(out, &recording->topology);
		print_nodes(out, recording_feature_bytes(recording, FEATURE_NUMA_TOPOLOGY), &arena);
		print_caches(out, recording_feature_bytes(recording, FEATURE_CACHES), &arena);
	} else if (recording->topology.sockets.count) {
		fputs("# CPU_TOPOLOGY info available, use -I to display\n", out);
	}
	arena_free(&arena);
}

static void print_clock(FILE *out, const struct clock_reference *reference)
{
	const char *name = clock_name((clockid_t)reference->clock);
	time_t seconds = (time_t)(reference->time_of_day / NS_PER_SECOND);
	uint64_t microseconds = reference->time_of_day % NS_PER_SECOND / 1000;
	struct tm parts;
	char date[32];

	if (!seconds || !localtime_r(&seconds, &parts) ||
	    !strftime(date, sizeof date, "%F %T", &parts))
		return;
	fprintf(out,
		"# clockid: %s (%u)\n# reference time: %s.%06" PRIu64 " = %jd.%06" PRIu64
		" (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n",
		name, reference->clock, date, microseconds, (intmax_t)seconds, microseconds,
		reference->time / NS_PER_SECOND, reference->time % NS_PER_SECOND, name);
}

void header_text_print(FILE *out, const struct session *session, bool in_full)
{
	const struct recording *recording = session->recording;

	fputs("# ========\n", out);
	print_file(out, session);
	print_machine(out, recording);
	if (recording->command_line.count) {
		fputs("# cmdline : ", out);
		array_for_each (word, &recording->command_line)
			fprintf(out, "%s ", *word);
		fputc('\n', out);
	}
	array_for_each (event, &recording->events)
		print_event(out, *event);
	print_layout(out, recording, in_full);
	if (recording->has_counts)
		fputs("# contains stat data\n", out);
	if (recording->is_about_branches)
		fputs("# contains samples with branch stack\n", out);
	array_for_each (pmu, &recording->pmus)
		fprintf(out, "%s %s = %u%s", pmu == recording->pmus.items ? "# pmu mappings:" : ",",
			pmu->name, pmu->type, pmu == array_last(&recording->pmus) ? "\n" : "");
	print_groups(out, recording);
	if (recording->last_sample_time) {
		print_time(out, "first", recording->first_sample_time);
		print_time(out, "last", recording->last_sample_time);
		fprintf(out, "# sample duration : %10.3f ms\n",
			(double)(recording->last_sample_time - recording->first_sample_time) /
				(double)NS_PER_MS);
	}
	if (recording->compression.level)
		fprintf(out, "# compressed : Zstd, level = %u, ratio = %u\n",
			recording->compression.level, recording->compression.ratio);
	print_clock(out, &recording->clock_reference);
	fputs("# ========\n#\n", out);
}
