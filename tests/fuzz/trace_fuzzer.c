/* The bytes of an Intel PT or BTS trace, and of the kernel's code that it runs through. */
#include "fuzzing.h"

#include "base/file.h"
#include "perfdata/metadata.h"
#include "session/session.h"

#include <link.h>
#include <stdio.h>
#include <unistd.h>

#define KERNEL UINT64_C(0xffffffff81000000)

enum { CODE_SIZE = 256, PMU = 8, TSC = 1 << 10, CYC = 1 << 1, MOST_SAMPLES = 5000 };

/* The bits of the first byte. */
enum { AS_BTS = 1, AS_SNAPSHOTS = 2, WITH_TIMES = 4, FOR_TWO_CPUS = 8, EACH_INSTRUCTION = 16 };

static void encode_recording(struct buffer *out, unsigned choices, struct cursor trace)
{
	const struct perf_event_attr attr = { PMU, sizeof attr, TSC | CYC,
					      .sample_type = PERF_SAMPLE_IDENTIFIER |
							     PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					      .sample_id_all = 1 };
	const struct auxtrace_info info = { choices & AS_BTS ? AUXTRACE_INTEL_BTS
							     : AUXTRACE_INTEL_PT,
					    PMU,
					    { 0, 1, 0, choices & WITH_TIMES },
					    choices & AS_SNAPSHOTS,
					    TSC,
					    .cyc_bit = CYC,
					    .tsc_per_ctc = { 100, 2 },
					    .nominal_ratio = 20 };
	struct recording recording = { 0 };
	struct event *event = recording_add_event(&recording, &attr);

	recording_add_event_id(&recording, event, 1);
	buffer_add_u64(out, FILE_MAGIC);
	buffer_add_u64(out, PIPE_HEADER_SIZE);
	metadata_encode_pipe_header(&recording, out);
	auxtrace_info_encode(out, &info);
	record_encode_mmap(out, event,
			   &(struct mapped_file){ .start = KERNEL,
						  .size = CODE_SIZE,
						  .file_offset = KERNEL,
						  .in_kernel = true,
						  .executable = true,
						  .path = KERNEL_NAME "_text" },
			   &(struct record_origin){ .id = 1 });
	for (uint32_t i = 0; i < 3; i++) {
		const size_t third = trace.left / 3, ring = choices & FOR_TWO_CPUS ? i % 2 : 0;

		auxtrace_buffer_encode(out,
				       &(struct auxtrace_buffer){
					       i * third, 1, (uint32_t)ring, 1, (int32_t)ring,
					       trace.at + i * third,
					       .size = i < 2 ? third : trace.left - 2 * third });
	}
	recording_free(&recording);
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "we");

	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
		abort();
}

static void write_kernel(const char *symbols, const char *memory, const uint8_t *code)
{
	static const char list[] = "ffffffff81000000 T _text\nffffffff81000100 T _etext\n";
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		uint8_t code[CODE_SIZE];
	} core = { { ELFMAG "\2\1\1", ET_CORE, EM_X86_64, EV_CURRENT, .e_phoff = sizeof core.header,
		     .e_phentsize = sizeof core.segment, .e_phnum = 1 },
		   { PT_LOAD, PF_X, sizeof core - CODE_SIZE, KERNEL, .p_filesz = CODE_SIZE },
		   { 0 } };

	memcpy(core.code, code, CODE_SIZE);
	write_file(symbols, list, strlen(list));
	write_file(memory, &core, sizeof core);
}

static void decode(int fd, unsigned choices, const char *symbols)
{
	struct itrace_options options = { 0 };
	struct error error;
	struct reader *reader =
		reader_open(fd, &(struct reader_settings){ "trace", .keeps_traces = true }, &error);

	if (!reader ||
	    !itrace_options_parse(
		    &options, choices & EACH_INSTRUCTION ? "i1iybxwpegl" : "i9nsbxwpeg", &error))
		abort();

	const struct session_settings settings = {
		{ .kallsyms = symbols }, .itrace = itrace_open(reader, &options, NULL, &error)
	};
	struct session *session = session_open(reader, -1, &settings, &error);
	struct resolved_sample resolved;
	enum read_result result = READ_ONE;

	for (size_t count = 0; session && count < MOST_SAMPLES &&
			       (result = session_next(session, &resolved, &error)) == READ_ONE;
	     count++)
		session_stack(session, &resolved);
	/* Whatever is wrong with a trace is only a gap. */
	if (!session || result == READ_FAILED)
		abort();
	session_close(session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char folder[] = "/tmp/plumb-trace-XXXXXX";
	struct buffer recording = { 0 };

	if (size <= 1 + CODE_SIZE || !mkdtemp(folder))
		return 0;

	char *symbols = format_string("%s/kallsyms", folder),
	     *memory = format_string("%s/kcore", folder);

	write_kernel(symbols, memory, data + 1);
	encode_recording(&recording, *data,
			 cursor_over(data + 1 + CODE_SIZE, size - 1 - CODE_SIZE, false));
	decode(fuzzing_file(recording.items, recording.count), *data, symbols);
	unlink(symbols);
	unlink(memory);
	rmdir(folder);
	free(symbols);
	free(memory);
	array_free(&recording);
	return 0;
}
