#include "views/header/header_text.h"

#include "base/clock.h"
#include "perfdata/attr_text.h"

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

	if (session->modified.tv_sec && ctime_r(&session->modified.tv_sec, date))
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
	attr_text_print(out, &event->attr);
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

void header_text_print(FILE *out, const struct session *session)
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
	fputs("# ========\n#\n", out);
}
