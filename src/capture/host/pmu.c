#include "capture/host/pmu.h"

#include "base/file.h"
#include "base/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

/* The first line of one of a PMU's files, or NULL. */
static char *read_line(struct arena *arena, const struct pmu_description *pmu, const char *file)
{
	struct buffer text = { 0 };
	char *line = NULL;

	if (file_read(arena_format(arena, "%s/%s", pmu->folder, file), &text))
		line = arena_copy_text(arena, (char *)text.items,
				       strcspn((char *)text.items, "\n"));
	array_free(&text);
	return line;
}

static bool is_instance(struct arena *arena, const char *name, const char *pattern)
{
	const char *shapes[] = { pattern, arena_format(arena, "%s?(_)+([0-9])", pattern) };
	const char *bare = text_starts_with(name, "uncore_") ? name + strlen("uncore_") : name;

	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		if (fnmatch(shapes[i], name, FNM_CASEFOLD | FNM_EXTMATCH) == 0 ||
		    fnmatch(shapes[i], bare, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
			return true;
	return false;
}

void pmu_find(struct arena *arena, const char *pattern, struct pmu_list *pmus)
{
	const char *root = arena_format(arena, "%s/bus/event_source/devices", sysfs_root());
	struct name_list names = { 0 };

	folder_names(arena, root, pattern, &names);

	bool is_exact = names.count;

	if (!is_exact)
		folder_names(arena, root, "*", &names);
	array_for_each (name, &names) {
		struct pmu_description pmu = { *name, arena_format(arena, "%s/%s", root, *name),
					       0 };
		long type = file_read_number(arena_format(arena, "%s/type", pmu.folder), -1);

		pmu.type = (uint32_t)type;
		if (type >= 0 && (is_exact || is_instance(arena, *name, pattern)))
			array_push(pmus, pmu);
	}
	array_free(&names);
}

bool pmu_is_of_cores(struct arena *arena, const struct pmu_description *pmu)
{
	const char *cpus = read_line(arena, pmu, "cpus");

	return cpus && *cpus;
}

void pmu_list_cpus(struct arena *arena, const struct pmu_description *pmu, struct id_list *cpus)
{
	/* A PMU outside the cores names one CPU to ask for each unit. One inside names its cores.
	 */
	char *mask = read_line(arena, pmu, "cpumask");

	id_list_add_cpus(cpus, mask ? mask : read_line(arena, pmu, "cpus"));
	if (!mask && (long)cpus->count >= sysconf(_SC_NPROCESSORS_ONLN))
		array_free(cpus);
}

/* The name as the PMU spells it, or NULL. */
static const char *find_among(const struct name_list *names, const char *name)
{
	array_for_each (known, names)
		if (strcasecmp(*known, name) == 0)
			return *known;
	return NULL;
}

void pmu_list_formats(struct arena *arena, const struct pmu_description *pmu,
		      struct name_list *names)
{
	folder_names(arena, arena_format(arena, "%s/format", pmu->folder), "*", names);
}

bool pmu_find_format(struct arena *arena, const struct pmu_description *pmu, const char *name,
		     struct pmu_format *format)
{
	static const char *const words[] = { "config", "config1", "config2" };
	struct name_list names = { 0 };

	pmu_list_formats(arena, pmu, &names);
	name = find_among(&names, name);
	array_free(&names);

	char *ranges = name ? read_line(arena, pmu, arena_format(arena, "format/%s", name)) : NULL;
	const char *word = text_next_item(&ranges, ":");

	*format = (struct pmu_format){ 0 };
	while (word && format->word < COUNT_OF(words) && !text_equals(word, words[format->word]))
		format->word++;
	for (char *range; (range = text_next_item(&ranges, ","));) {
		uint64_t bit, last;

		if (!text_to_range(range, &bit, &last))
			return false;
		for (; bit <= last && bit < 64; bit++)
			format->bits |= UINT64_C(1) << bit;
	}
	return format->bits && format->word < COUNT_OF(words);
}

bool pmu_format_store(struct pmu_format format, uint64_t value, struct perf_event_attr *attr)
{
	__u64 *words[] = { &attr->config, &attr->config1, &attr->config2 };

	*words[format.word] &= ~format.bits;
	for (uint64_t left = format.bits; left; left &= left - 1, value >>= 1)
		if (value & 1)
			*words[format.word] |= left & -left;
	return !value;
}

void pmu_list_aliases(struct arena *arena, const struct pmu_description *pmu,
		      struct name_list *names)
{
	struct name_list files = { 0 };

	folder_names(arena, arena_format(arena, "%s/events", pmu->folder), "*", &files);
	array_for_each (file, &files)
		if (fnmatch("*.@(unit|scale|per-pkg|snapshot)", *file, FNM_EXTMATCH) != 0)
			array_push(names, *file);
	array_free(&files);
}

/* With a decimal point, whatever the user's locale. */
static double read_scale(const char *text)
{
	locale_t plain = allocated(newlocale(LC_NUMERIC_MASK, "C", NULL));
	double scale = strtod_l(text, NULL, plain);

	freelocale(plain);
	return scale;
}

bool pmu_find_alias(struct arena *arena, const struct pmu_description *pmu, const char *name,
		    struct pmu_alias *alias)
{
	struct name_list names = { 0 };

	pmu_list_aliases(arena, pmu, &names);
	name = find_among(&names, name);
	array_free(&names);
	if (!name)
		return false;

	const char *scale = read_line(arena, pmu, arena_format(arena, "events/%s.scale", name));

	*alias = (struct pmu_alias){
		.name = name,
		.terms = read_line(arena, pmu, arena_format(arena, "events/%s", name)),
		.unit = read_line(arena, pmu, arena_format(arena, "events/%s.unit", name)),
		.scale = scale ? read_scale(scale) : 0,
	};
	return alias->terms;
}
