#include "views/memory/type_text.h"

#include "analysis/memory/sample_data.h"
#include "base/statistics.h"

#include <inttypes.h>

enum { INDENT = 4, NUMBERS_WIDTH = 33 };

static void print_numbers(FILE *out, const struct profiled_type *type,
			  const struct data_member *member, const struct type_layout *layout)
{
	struct type_hit sum = { 0 };

	array_for_each (hit, &type->hits)
		if (hit->offset - member->offset < member->size) {
			sum.period += hit->period;
			sum.samples += hit->samples;
		}
	if (layout->shows_samples || layout->shows_period)
		fprintf(out, "%10" PRIu64, layout->shows_samples ? sum.samples : sum.period);
	else
		fprintf(out, "%10.2f", percent_of(sum.period, type->period));
	fprintf(out, " %#10" PRIx64 " %#10" PRIx64 " ", member->offset, member->size);
}

static void print_members(FILE *out, const struct profiled_type *type,
			  const struct type_layout *layout)
{
	const struct data_type *whole = type->example.type;
	ARRAY(const struct data_member *) open = { 0 };

	fprintf(out, "%10s     offset       size  field\n",
		layout->shows_samples  ? "Samples"
		: layout->shows_period ? "Period"
				       : "Percent");
	print_numbers(out, type, &(struct data_member){ .size = whole->size }, layout);
	fprintf(out, " %s%s\n", whole->name, whole->members.count ? " {" : ";");
	for (size_t i = 0; i <= whole->members.count; i++) {
		const struct data_member *member =
			i < whole->members.count ? &whole->members.items[i] : NULL;

		for (; open.count > (member ? member->depth : 0); open.count--) {
			const char *name = (*array_last(&open))->name;

			fprintf(out, "%*s }%s%s;\n", NUMBERS_WIDTH + (int)open.count * INDENT, "",
				*name ? " " : "", name);
		}
		if (!member)
			break;
		print_numbers(out, type, member, layout);
		fprintf(out, "%*s %s %s%s\n", (int)(member->depth + 1) * INDENT, "",
			member->type_name, member->has_members ? "{" : member->name,
			member->has_members ? "" : ";");
		if (member->has_members)
			array_push(&open, member);
	}
	if (whole->members.count)
		fprintf(out, "%*s };\n", NUMBERS_WIDTH, "");
	array_free(&open);
}

static bool is_named(const char *name, const char *wanted)
{
	const char *space = strchr(name, ' ');
	const bool has_keyword =
		text_starts_with(name, "struct ") || text_starts_with(name, "union ") ||
		text_starts_with(name, "class ") || text_starts_with(name, "enum ");

	return !wanted || text_equals(name, wanted) ||
	       (has_keyword && text_equals(space + 1, wanted));
}

size_t type_text_print(FILE *out, const struct type_profile *profile, const struct session *session,
		       const struct type_layout *layout)
{
	size_t count = 0;

	array_for_each (type, &profile->types) {
		const char *name = data_access_type_name(type->example);
		const double share =
			percent_of(type->period, profile->period_by_event.items[type->event]);

		if (!is_named(name, layout->name) || share < layout->percent_limit)
			continue;
		count++;
		fprintf(out, "Annotate type: '%s'%s%s (%" PRIu64 " samples, %.2f%% of %s)%s\n",
			name, type->example.type ? " in " : "",
			type->example.type ? type->example.binary->long_name : "", type->samples,
			share, session_event_name(session, type->event),
			type->example.type ? ":" : "");
		if (type->example.type)
			print_members(out, type, layout);
		fputc('\n', out);
	}
	return count;
}
