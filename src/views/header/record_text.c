#include "views/header/record_text.h"

#include "base/text.h"
#include "perfdata/register_names.h"
#include "perfdata/sample_words.h"

#include <inttypes.h>
#include <sys/mman.h>

static void add_printable(struct buffer *out, const char *text)
{
	struct arena arena = { 0 };

	buffer_add_text(out, text_printable(&arena, text));
	arena_free(&arena);
}

static void add_mapping(struct buffer *out, const struct record *record)
{
	struct mapped_file file;

	record_decode_mmap(record, &file);
	buffer_format(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, file.pid, file.tid,
		      file.start, file.size, file.file_offset);
	if (record->type == PERF_RECORD_MMAP) {
		buffer_format(out, "]: %c ", file.executable ? 'x' : 'r');
	} else {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			buffer_format(out, " <%s>", build_id_text(&file.build_id).hex);
		else
			buffer_format(out, " %02x:%02x %" PRIu64 " %" PRIu64, file.node.major,
				      file.node.minor, file.node.inode, file.node.generation);
		buffer_format(out, "]: %c%c%c%c ", file.protection & PROT_READ ? 'r' : '-',
			      file.protection & PROT_WRITE ? 'w' : '-',
			      file.protection & PROT_EXEC ? 'x' : '-',
			      file.flags & MAP_SHARED ? 's' : 'p');
	}
	add_printable(out, file.path);
}

static void add_switch(struct buffer *out, const struct record *record)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct cursor body = record->body;
	int32_t pid = (int32_t)cursor_u32(&body);

	buffer_format(out, " %-11s",
		      !is_out						   ? "IN"
		      : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt"
									   : "OUT");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		buffer_format(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", pid,
			      (int32_t)cursor_u32(&body));
}

static void add_namespaces(struct buffer *out, const struct record *record)
{
	struct namespaces_record spaces;

	record_decode_namespaces(record, &spaces);
	buffer_format(out, " %d/%d - nr_namespaces: %" PRIu64, spaces.pid, spaces.tid,
		      spaces.count);
	for (size_t i = 0; i < NAMESPACE_KINDS && i < spaces.count; i++)
		buffer_format(out, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			      !i      ? "\n\t\t["
			      : i % 4 ? ""
				      : "\n\t\t ",
			      i, namespace_names[i], spaces.all[i].device, spaces.all[i].inode);
	buffer_add_text(out, "]");
}

static void add_kernel_code(struct buffer *out, const struct record *record)
{
	struct cursor body = record->body;

	if (record->type == PERF_RECORD_BPF_EVENT) {
		buffer_format(out, " type %u", cursor_u16(&body));
		buffer_format(out, ", flags %u", cursor_u16(&body));
		buffer_format(out, ", id %u", cursor_u32(&body));
		return;
	}
	if (record->type == PERF_RECORD_TEXT_POKE) {
		buffer_format(out, " %" PRIx64, cursor_u64(&body));
		buffer_format(out, " old len %u", cursor_u16(&body));
		buffer_format(out, " new len %u", cursor_u16(&body));
		return;
	}
	buffer_format(out, " addr %" PRIx64, cursor_u64(&body));
	buffer_format(out, " len %u", cursor_u32(&body));
	buffer_format(out, " type %u", cursor_u16(&body));
	buffer_format(out, " flags 0x%x name ", cursor_u16(&body));
	add_printable(out, cursor_string(&body));
}

static void add_task(struct buffer *out, const struct record *record)
{
	struct comm_record comm;
	struct task_record task;

	if (record->type != PERF_RECORD_COMM) {
		record_decode_task(record, &task);
		buffer_format(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid,
			      task.parent_tid);
		return;
	}
	record_decode_comm(record, &comm);
	buffer_format(out, "%s: ", comm.is_exec ? " exec" : "");
	add_printable(out, comm.name);
	buffer_format(out, ":%d/%d", comm.pid, comm.tid);
}

void record_text_add(struct buffer *out, const struct record *record)
{
	const char *name = record_type_name(record->type);
	struct cgroup_record cgroup;

	buffer_format(out, "PERF_RECORD_%s", name ? name : "UNKNOWN");
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mapping(out, record);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		add_task(out, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		add_switch(out, record);
		break;
	case PERF_RECORD_NAMESPACES:
		add_namespaces(out, record);
		break;
	case PERF_RECORD_CGROUP:
		record_decode_cgroup(record, &cgroup);
		buffer_format(out, " cgroup: %" PRIu64 " ", cgroup.id);
		add_printable(out, cgroup.path);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		buffer_format(out, " lost %" PRIu64, record_lost_count(record));
		break;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
	case PERF_RECORD_TEXT_POKE:
		add_kernel_code(out, record);
		break;
	default:
		break;
	}
	buffer_add_text(out, "\n");
}

struct dumper {
	FILE *out;
	const char *file;
	struct buffer text;
};

static void add_bytes(struct buffer *out, const uint8_t *bytes, size_t size)
{
	enum { ROW = 16 };

	buffer_format(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t start = 0; start < size; start += ROW) {
		size_t count = size_min(size - start, ROW);

		buffer_format(out, ".  %04zx: ", start);
		for (size_t i = 0; i < count; i++)
			buffer_add(out,
				   (char[]){ ' ', "0123456789abcdef"[bytes[start + i] >> 4],
					     "0123456789abcdef"[bytes[start + i] & 15] },
				   3);
		buffer_fill(out, ' ', 3 * (ROW - count) + 2);
		for (size_t i = 0; i < count; i++)
			array_push(out, bytes[start + i] >= ' ' && bytes[start + i] <= '~'
						? bytes[start + i]
						: '.');
		buffer_fill(out, ' ', ROW - count);
		buffer_add_text(out, "\n");
	}
}

static void start_record(struct dumper *dumper, const struct recording *recording,
			 const struct record *record, uint32_t cpu)
{
	struct buffer *out = &dumper->text;
	size_t size = RECORD_HEADER_SIZE + record->body.left;

	buffer_format(out, "\n%#" PRIx64 "@%s [%#zx]: event: %u\n", record->offset, dumper->file,
		      size, record->type);
	add_bytes(out, record->body.at - RECORD_HEADER_SIZE, size);
	buffer_add_text(out, "\n");
	if (recording_has_field(recording, PERF_SAMPLE_CPU))
		buffer_format(out, "%u ", cpu);
	if (recording_has_field(recording, PERF_SAMPLE_TIME))
		buffer_format(out, "%" PRIu64 " ", record->time);
	buffer_format(out, "%#" PRIx64 " [%#zx]: ", record->offset, size);
}

static void end_record(struct dumper *dumper)
{
	fwrite(dumper->text.items, 1, dumper->text.count, dumper->out);
	dumper->text.count = 0;
}

static bool dump_record(void *context, const struct recording *recording,
			const struct record *record)
{
	struct dumper *dumper = context;
	struct record_origin origin = { 0 };

	if (record->event)
		record_decode_origin(record, &origin);
	start_record(dumper, recording, record, origin.cpu);
	record_text_add(&dumper->text, record);
	end_record(dumper);
	return true;
}

static void add_registers(struct buffer *out, const char *which, struct sample_registers registers,
			  const char *arch)
{
	if (!registers.abi)
		return;
	buffer_format(out, "... %s regs: mask 0x%" PRIx64 " ABI %s-bit\n", which, registers.mask,
		      registers.abi == PERF_SAMPLE_REGS_ABI_32 ? "32" : "64");
	for (unsigned number = 0; number < 64; number++)
		if (registers.mask >> number & 1)
			buffer_format(out, ".... %-5s 0x%016" PRIx64 "\n",
				      register_name(arch, number), cursor_u64(&registers.values));
}

static void add_chain_and_branches(struct buffer *out, const struct sample *sample, uint64_t fields)
{
	struct cursor chain = sample->chain, branches = sample->branches;

	if (fields & PERF_SAMPLE_CALLCHAIN)
		buffer_format(out, "... FP chain: nr:%zu\n", chain.left / sizeof(uint64_t));
	for (size_t i = 0; chain.left; i++) {
		uint64_t entry = cursor_u64(&chain);

		buffer_format(out, "..... %2zu: %016" PRIx64 "%s\n", i, entry,
			      entry == PERF_CONTEXT_KERNEL ? " (PERF_CONTEXT_KERNEL)"
			      : entry == PERF_CONTEXT_USER ? " (PERF_CONTEXT_USER)"
							   : "");
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		buffer_format(out, "... branch stack: nr:%zu\n", branch_count(branches));
	for (size_t i = 0; branches.left; i++) {
		struct branch branch = branch_next(&branches);

		buffer_format(
			out,
			"..... %2zu: %016" PRIx64 " -> %016" PRIx64 " %u cycles %c%c%c%c 0 %s\n", i,
			branch.from, branch.to, branch.cycles, branch.mispredicted ? 'M' : ' ',
			branch.predicted ? 'P' : ' ', branch.aborted ? 'A' : ' ',
			branch.in_transaction ? 'T' : ' ', branch_type_name(branch.type));
	}
}

static void add_page_size(struct buffer *out, const char *which, uint64_t size)
{
	buffer_format(out, " .. %s page size: ", which);
	sample_words_add_page_size(out, size);
	buffer_add_text(out, "\n");
}

static void add_sample(struct buffer *out, const struct session *session,
		       const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const struct sample_extras extras = sample_extras(sample, resolved->stored_as);
	const struct binary *binary = session->locations->all.items[resolved->location].binary;
	uint64_t fields = resolved->stored_as->attr.sample_type;

	buffer_format(out,
		      "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		      " addr: %#" PRIx64 "\n",
		      sample->misc, sample->pid, sample->tid, sample->ip, sample->period,
		      sample->address);
	add_chain_and_branches(out, sample, fields);
	add_registers(out, "user", sample->user_registers, session->arch);
	add_registers(out, "intr", extras.registers, session->arch);
	if (fields & PERF_SAMPLE_STACK_USER)
		buffer_format(out, "... ustack: size %zu\n", sample->user_stack.left);
	if (fields & PERF_SAMPLE_WEIGHT)
		buffer_format(out, "... weight: %" PRIu64 "\n", extras.weight);
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
		buffer_format(out, "... weight: %" PRIu64 ",0x%" PRIx64 ",0x%" PRIx64 "\n",
			      extras.costs[0], extras.costs[1], extras.costs[2]);
	if (fields & PERF_SAMPLE_DATA_SRC)
		buffer_format(out, " . data_src: 0x%" PRIx64 "\n", extras.data_source);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		buffer_format(out, " .. phys_addr: 0x%" PRIx64 "\n", extras.physical_address);
	if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
		add_page_size(out, "data", extras.data_page_size);
	if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
		add_page_size(out, "code", extras.code_page_size);
	if (fields & PERF_SAMPLE_TRANSACTION)
		buffer_format(out, "... transaction: %" PRIx64 "\n", extras.transaction);
	buffer_format(out, " ... thread: %s:%d\n ...... dso: %s\n", resolved->thread->comm,
		      resolved->thread->tid, binary ? binary->long_name : "<not found>");
}

bool record_text_dump(FILE *out, struct session *session, const char *file, struct error *error)
{
	struct dumper dumper = { out, .file = text_printable(&session->paths, file) };
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;

	session_add_stage(session, (struct stage){ &dumper, .take_record = dump_record });
	while (!ferror(out) && (result = session_next(session, &resolved, error)) == READ_ONE) {
		start_record(&dumper, session->recording, &session->record,
			     (uint32_t)resolved.sample.cpu);
		add_sample(&dumper.text, session, &resolved);
		end_record(&dumper);
	}
	array_free(&dumper.text);
	return result != READ_FAILED;
}
