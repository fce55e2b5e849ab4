#include "machine/state/machine_maps.h"

#include "base/text.h"
#include "binary/symbols/symbolize.h"
#include "machine/state/generated_code.h"

/* In the protection of a mapping whose symbols have addresses in memory, not in its file. */
enum { SIMPLEPERF_COMPILED_CODE = 0x4000 };

/* Where one binary has taken the place of another. */
struct contested {
	int32_t pid;
	uint64_t address;
};

void machine_set_jitdump(struct machine *machine, struct process *process, struct binary *jitdump)
{
	machine_note_change(machine, &process->mappings);
	generated_code_forget(process);
	if (process->jitdump)
		process->jitdump->users--;
	if (jitdump)
		jitdump->users++;
	process->jitdump = jitdump;
	process->jit_loads_applied = 0;
	mappings_clear(&process->jit_functions);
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

void machine_forget_contested(struct machine *machine)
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

void machine_apply_kernel_symbol(struct machine *machine, const struct kernel_symbol_record *symbol)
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
