#include "machine/state/machine.h"

#include "base/text.h"
#include "binary/symbols/symbolize.h"
#include "machine/state/machine_tasks.h"

#include <inttypes.h>
#include <stdio.h>

/* In the protection of a mapping whose symbols have addresses in memory, not in its file. */
enum { SIMPLEPERF_COMPILED_CODE = 0x4000 };

/* Where one binary has taken the place of another. */
struct contested {
	int32_t pid;
	uint64_t address;
};

struct machine *machine_new(struct catalog *catalog, const struct recording *recording)
{
	struct machine *machine = allocate_zeroed(1, sizeof *machine);

	machine->catalog = catalog;
	machine->era = 1;
	machine->recording = recording;
	recorded_symbols_start(&machine->recorded_symbols, recording,
			       catalog->settings.keep_mangled);
	machine_note_change(machine, &machine->modules);
	return machine;
}

void machine_load_jit_functions(struct machine *machine, struct process *process, uint64_t time)
{
	if (!process->jitdump || machine->catalog->settings.live)
		return;

	const struct jit_loads *loads = symbols_jit_loads(process->jitdump);

	if (process->named_code.root)
		process->jitdump->problem = NULL;
	process->jit_time = time;
	for (; process->jit_loads_applied < loads->count; process->jit_loads_applied++) {
		const struct jit_load *load = &loads->items[process->jit_loads_applied];

		if (load->time > time)
			return;
		mappings_add(&process->jit_functions,
			     (struct mapping){ load->address, load->address + load->size,
					       load->offset - load->address, process->jitdump });
		machine_note_change(machine, &process->mappings);
	}
}

/* The id that the recording's table gives for a path, or none. A pipe's table grows as it is read.
 */
static struct build_id recorded_id(struct machine *machine, const char *path)
{
	const struct recording *recording = machine->recording;

	while (machine->recorded_binaries_seen < recording->binaries.count) {
		const struct recorded_binary *binary =
			&recording->binaries.items[machine->recorded_binaries_seen++];
		/* perf lists a kernel under the path of its vmlinux, if it found one. */
		bool is_kernel =
			binary->in_kernel && *binary->path != '[' && !strstr(binary->path, ".ko");
		const char *name = is_kernel ? KERNEL_NAME : binary->path;

		if (intern(&machine->recorded_paths, name, strlen(name)) ==
		    machine->recorded_ids.count)
			array_push(&machine->recorded_ids, binary->build_id);
	}

	uint32_t index =
		interner_find(&machine->recorded_paths, path, path_significant_length(path));

	return index == MAP_ABSENT ? (struct build_id){ 0 } : machine->recorded_ids.items[index];
}

/* plumb's recorder has looked at the process, and says what is mapped. For perf's recordings there
 * are only these two rules. */
static void add_recorded_by_perf(struct machine *machine, struct process *process,
				 struct mapping mapping)
{
	const struct mapping *found =
		mappings_overlapping(&process->mappings, mapping.start, mapping.end);
	struct mapping old = found ? *found : (struct mapping){ 0 };

	mappings_add(&process->mappings, mapping);
	if (!found || !mapping.binary || old.binary == mapping.binary)
		return;
	/* A program cannot do without its text, so this is a copy of it, in huge pages. */
	if (old.binary == process->program && mapping.binary->kind == BINARY_GENERATED)
		mappings_add(&process->mappings, old);
	else if (mapping.binary->kind == BINARY_FILE)
		array_push(&machine->contested, (struct contested){ process->pid, mapping.start });
}

/* The records that perf has lost may have given such a place to yet another binary. */
static void forget_contested(struct machine *machine)
{
	array_for_each (place, &machine->contested) {
		struct process *process = machine_find_process(machine, place->pid);
		const struct mapping *old =
			process ? mappings_find(&process->mappings, place->address) : NULL;

		if (old && mappings_add(&process->mappings,
					(struct mapping){ .start = old->start, .end = old->end }))
			machine_note_change(machine, &process->mappings);
	}
	machine->contested.count = 0;
}

/* The files of `inject --jit` say less than the jitdump, or than plumb's own recording of it. */
static bool repeats_jitdump(const struct machine *machine, const struct process *process,
			    const struct binary *binary)
{
	return process->jitdump && binary &&
	       text_starts_with(binary->short_name, JIT_IMAGE_PREFIX) &&
	       (machine->recording->made_by_plumb || symbols_jit_loads(process->jitdump)->count);
}

static void add_to_process(struct machine *machine, struct process *process, struct mapping mapping)
{
	if (mapping.binary && mapping.binary->kind == BINARY_JITDUMP) {
		machine_set_jitdump(machine, process, mapping.binary);
		return;
	}
	if (repeats_jitdump(machine, process, mapping.binary))
		return;
	if (process->awaits_program && mapping.binary && mapping.binary->kind == BINARY_FILE) {
		process->program = mapping.binary;
		process->awaits_program = false;
	}
	if (!mapping.binary &&
	    !mappings_overlapping(&process->mappings, mapping.start, mapping.end))
		return;
	if (machine->recording->made_by_plumb)
		mappings_add(&process->mappings, mapping);
	else
		add_recorded_by_perf(machine, process, mapping);
	machine_note_change(machine, &process->mappings);
}

static void map_data(struct machine *machine, const struct mapped_file *file, uint64_t end)
{
	mappings_add(
		&machine_thread(machine, file->pid, file->tid)->process->data,
		(struct mapping){ file->start, end, file->file_offset - file->start,
				  data_files_find(&machine->data_files, file, &machine->comms) });
}

struct binary *machine_map(struct machine *machine, const struct mapped_file *file)
{
	const struct symbol_list *list =
		recorded_symbols_list(&machine->recorded_symbols, file->path);
	struct mapped_file identified = *file;

	/* Android's interpreter runs bytecode, which is mapped as data. */
	identified.executable |= list != NULL;
	/* plumb puts ids in the mappings themselves, since one path can be several builds. */
	if (!file->build_id.size && !machine->recording->made_by_plumb)
		identified.build_id = recorded_id(machine, file->path);

	struct binary *binary = catalog_find(machine->catalog, &identified);
	struct mapping mapping = { .start = file->start, .binary = binary };

	if (__builtin_add_overflow(file->start, file->size, &mapping.end))
		mapping.end = UINT64_MAX;
	if (binary && binary_has_file_offsets(binary))
		mapping.to_offset =
			(binary->kind == BINARY_VDSO ? 0 : file->file_offset) - file->start;
	if (binary && list) {
		recorded_symbols_source(&machine->recorded_symbols, binary)->list = list;
		if (file->protection & SIMPLEPERF_COMPILED_CODE)
			mapping.to_offset = -list->shift;
	}
	if (!binary && !file->in_kernel && !machine->catalog->settings.live)
		map_data(machine, file, mapping.end);
	if (binary && binary->kind == BINARY_KERNEL)
		machine->kernel_binary = binary;
	else if (!file->in_kernel)
		add_to_process(machine, machine_thread(machine, file->pid, file->tid)->process,
			       mapping);
	else if (mappings_add(&machine->modules, mapping))
		machine_note_change(machine, &machine->modules);
	return binary;
}

static void apply_kernel_symbol(struct machine *machine, const struct kernel_symbol_record *symbol)
{
	const struct mapped_file file = { .start = symbol->start,
					  .size = symbol->size,
					  .in_kernel = true,
					  .executable = true,
					  .path = symbol->name };
	struct mapping mapping = { .start = file.start, .end = file.start + file.size };

	if (mapping.end <= mapping.start)
		return;
	if (!symbol->is_removed) {
		mapping.binary = catalog_find_kernel_code(machine->catalog, &file);
		recorded_symbols_source(&machine->recorded_symbols, mapping.binary)
			->is_one_function = true;
	}
	if (mappings_add(&machine->modules, mapping))
		machine_note_change(machine, &machine->modules);
}

static bool apply_cgroup(struct machine *machine, const struct record *record)
{
	struct cgroup_record cgroup;

	if (!record_decode_cgroup(record, &cgroup))
		return false;

	const char *path = text_printable(&machine->cgroups.arena, cgroup.path);

	*map_slot(&machine->cgroup_by_id, cgroup.id, 0) =
		intern(&machine->cgroups, path, strlen(path));
	return true;
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	uint32_t index = map_get(&machine->cgroup_by_id, id, 0);

	return index == MAP_ABSENT ? NULL : machine->cgroups.values.items[index].bytes;
}

static bool apply_namespaces(struct machine *machine, const struct record *record)
{
	struct namespaces_record namespaces;
	char text[48];

	if (!record_decode_namespaces(record, &namespaces))
		return false;
	snprintf(text, sizeof text, "%" PRIu64 "/%#" PRIx64, namespaces.all[CGROUP_NS_INDEX].device,
		 namespaces.all[CGROUP_NS_INDEX].inode);
	machine_thread(machine, namespaces.pid, namespaces.tid)->cgroup_namespace =
		intern_text(&machine->cgroups, text);
	return true;
}

bool machine_apply(struct machine *machine, const struct record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapped_file file;
	struct comm_record comm;
	struct task_record task;
	struct kernel_symbol_record symbol;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!record_decode_mmap(record, &file))
			return false;
		if (mode == PERF_RECORD_MISC_USER && !file.pid)
			machine_note_outsider(machine);
		else if (mode != PERF_RECORD_MISC_GUEST_KERNEL &&
			 mode != PERF_RECORD_MISC_GUEST_USER)
			machine_map(machine, &file);
		return true;
	case PERF_RECORD_COMM:
		if (!record_decode_comm(record, &comm))
			return false;
		machine_apply_comm(machine, &comm);
		return true;
	case PERF_RECORD_FORK:
		if (!record_decode_task(record, &task))
			return false;
		machine_apply_fork(machine, &task, record->misc);
		return true;
	case PERF_RECORD_EXIT:
		if (record_decode_task(record, &task))
			machine_apply_exit(machine, &task);
		return true;
	case PERF_RECORD_CGROUP:
		return apply_cgroup(machine, record);
	case PERF_RECORD_NAMESPACES:
		return apply_namespaces(machine, record);
	case PERF_RECORD_LOST:
		forget_contested(machine);
		return true;
	case PERF_RECORD_KSYMBOL:
		if (!record_decode_kernel_symbol(record, &symbol))
			return false;
		apply_kernel_symbol(machine, &symbol);
		return true;
	default:
		return true;
	}
}

struct binary *machine_kernel_binary_at(const struct machine *machine, uint64_t address)
{
	const struct mapping *module = mappings_find(&machine->modules, address);
	struct binary *kernel = machine->kernel_binary;

	if (module)
		return module->binary;
	/* Its stated end leaves out start-up code, BPF programs and, in some versions, everything.
	 */
	return kernel && address >= kernel->origin.start ? kernel : NULL;
}

bool machine_address_is_in_kernel(const struct machine *machine, const struct process *process,
				  uint64_t address)
{
	return machine_kernel_binary_at(machine, address) &&
	       !mappings_find(&process->mappings, address);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	machine_free_tasks(machine);
	recorded_symbols_free(&machine->recorded_symbols);
	array_free(&machine->named_code.pending);
	array_free(&machine->contested);
	mappings_clear(&machine->modules);
	array_free(&machine->recorded_ids);
	interner_free(&machine->comms);
	interner_free(&machine->cgroups);
	map_free(&machine->cgroup_by_id);
	data_files_free(&machine->data_files);
	interner_free(&machine->recorded_paths);
	free(machine);
}
