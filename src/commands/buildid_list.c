#include "base/running_kernel.h"
#include "base/text.h"
#include "binary/elf/elf_file.h"
#include "capture/host/host.h"
#include "commands/common/reading.h"

#include <inttypes.h>

struct list_settings {
	bool with_hits, kernel, kernel_maps;
};

#define AT(member) offsetof(struct list_settings, member)

static const struct option_spec list_options[] = {
	{ 'H', "with-hits", VALUE_NONE, NULL, option_set_flag, AT(with_hits),
	  "only the binaries that samples were taken in" },
	{ 'k', "kernel", VALUE_NONE, NULL, option_set_flag, AT(kernel),
	  "print the running kernel's build id instead" },
	{ 'm', "kernel-maps", VALUE_NONE, NULL, option_set_flag, AT(kernel_maps),
	  "print those of the running kernel and its modules, and where they are" },
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it has no more to say"),
	{ 0 },
};

static bool print_one_id(struct reading *reading, struct build_id id, const char *owner,
			 struct error *error)
{
	if (!id.size)
		return fail(error, "%s has no build id", owner);
	fprintf(reading_output(reading), "%s\n", build_id_text(&id).hex);
	return true;
}

static void print_line(FILE *out, const struct build_id *id, const char *path)
{
	struct arena arena = { 0 };

	fprintf(out, "%-*s %s\n", 2 * BUILD_ID_MAX, build_id_text(id).hex,
		text_printable(&arena, path));
	arena_free(&arena);
}

/* What tells an entry in the recording's table, and the binary that it describes, from others. */
static uint32_t number_of(struct interner *keys, const struct build_id *id, const char *path,
			  bool in_kernel)
{
	struct buffer key = { 0 };

	buffer_add(&key, id->bytes, sizeof id->bytes);
	/* The table may list the kernel under the path of its vmlinux. */
	if (!in_kernel || !id->size)
		buffer_add_text(&key, path);

	uint32_t number = intern(keys, key.items, key.count);

	array_free(&key);
	return number;
}

/* Old versions of perf repeat entries. */
static void print_table(FILE *out, const struct recording *recording)
{
	struct interner keys = { 0 };

	array_for_each (entry, &recording->binaries) {
		size_t known = keys.values.count;

		if (number_of(&keys, &entry->build_id, entry->path, false) == known)
			print_line(out, &entry->build_id, entry->path);
	}
	interner_free(&keys);
}

static const char *listed_path(const struct binary *binary)
{
	return binary->kind == BINARY_FILE ? binary->origin.path : binary->long_name;
}

static uint32_t number_of_binary(struct interner *keys, const struct binary *binary)
{
	return number_of(keys, &binary->origin.build_id, listed_path(binary),
			 binary_is_in_kernel(binary));
}

/* Those in the recording's table come first, and then the rest in the order mapped. */
static void print_hits(FILE *out, const struct session *session, const bool *is_hit)
{
	struct interner keys = { 0 };

	array_for_each (binary, &session->catalog->binaries)
		if (is_hit[(*binary)->id])
			number_of_binary(&keys, *binary);

	size_t hit_count = keys.values.count;
	bool *is_printed = allocate_zeroed(hit_count, sizeof *is_printed);

	array_for_each (entry, &session->recording->binaries) {
		uint32_t number = number_of(&keys, &entry->build_id, entry->path, entry->in_kernel);

		if (number < hit_count && !is_printed[number]) {
			is_printed[number] = true;
			print_line(out, &entry->build_id, entry->path);
		}
	}
	array_for_each (binary, &session->catalog->binaries) {
		uint32_t number = number_of_binary(&keys, *binary);

		if (number < hit_count && !is_printed[number]) {
			is_printed[number] = true;
			print_line(out, &(*binary)->origin.build_id, listed_path(*binary));
		}
	}
	free(is_printed);
	interner_free(&keys);
}

static bool list_recording(struct reading *reading, bool with_hits, struct error *error)
{
	struct session *session = reading->session;

	/* A pipe, or a file that was never finished, has no table to print. */
	if (!with_hits && session->recording->binaries.count &&
	    !reader_layout(session->reader)->is_pipe) {
		print_table(reading_output(reading), session->recording);
		return true;
	}

	bool *is_hit = session_find_binaries(session, false, error);

	if (!is_hit)
		return false;
	print_hits(reading_output(reading), session, is_hit);
	free(is_hit);
	return true;
}

static void print_kernel_mapping(void *out, const struct mapped_file *mapping)
{
	uint64_t end = mapping->start + mapping->size;
	struct kernel_symbol last;

	if (text_starts_with(mapping->path, KERNEL_NAME) &&
	    running_kernel_find_symbol("_etext", &last))
		end = last.start;
	fprintf(out, "%s %16" PRIx64 " %16" PRIx64 " %.*s\n", build_id_text(&mapping->build_id).hex,
		mapping->start, end, (int)path_significant_length(mapping->path), mapping->path);
}

static bool list(struct reading *reading, const struct list_settings *settings, struct error *error)
{
	if (settings->kernel_maps) {
		host_for_each_kernel_mapping(print_kernel_mapping, reading_output(reading));
		return true;
	}
	if (settings->kernel)
		return print_one_id(reading, running_kernel_build_id(), "the running kernel",
				    error);

	struct elf_file *file = reading->input ? elf_file_open(reading->input, ELF_MAPPED) : NULL;

	if (!file)
		return reading_begin(reading, error) &&
		       list_recording(reading, settings->with_hits, error);

	struct build_id id = file->build_id;

	elf_file_close(file);
	return print_one_id(reading, id, reading->input, error);
}

int command_buildid_list(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct list_settings settings = { 0 };
	const struct option_group groups[] = { { list_options, &settings },
					       { reading_input_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb buildid-list [OPTIONS]",
		.summary =
			"Lists the build ids in a recording, or prints that of an ELF file given with -i.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) < 0)
		return status;
	reading.tells_losses = false;
	return reading_end(&reading, list(&reading, &settings, &error) ? NULL : &error);
}
