#include "runtime/hotspot/stubs.h"

#include "binary/elf/elf_symbols.h"

enum { LARGEST_INTERPRETER = 4 << 20, LONGEST_NAME = 96, MOST_ROUTINES = 4096 };

static const char *read_name(struct stubs *stubs, uint64_t address, char name[LONGEST_NAME])
{
	memset(name, 0, LONGEST_NAME);
	runtime_read(stubs->jvm, address, name, LONGEST_NAME - 1);
	return name;
}

/* The interpreter is a row of codelets, each with a header. Those for returns come first. */
static bool find_returns(struct stubs *stubs)
{
	enum { MOST_BEFORE_BYTECODES = 64 };
	const struct vm_layout *layout = stubs->layout;
	struct cursor rest = cursor_over(stubs->interpreter.bytes, stubs->interpreter.size, false);
	char name[LONGEST_NAME];

	for (unsigned count = 0; rest.left && count < MOST_BEFORE_BYTECODES; count++) {
		struct cursor size = cursor_slice(rest, layout->codelet_size, sizeof(uint32_t));
		struct cursor text =
			cursor_slice(rest, layout->codelet_description, sizeof(uint64_t));
		uint64_t start = stubs->interpreter.start + stubs->interpreter.size - rest.left;
		uint64_t end = start + cursor_u32(&size);

		if (strstr(read_name(stubs, cursor_u64(&text), name), "return entry points"))
			range_index_add(&stubs->returns, start, end, 0);
		cursor_take(&rest, end - start);
	}
	range_index_finish(&stubs->returns);
	return stubs->returns.ranges.count;
}

bool stubs_open(struct stubs *stubs)
{
	const struct vm_layout *layout = stubs->layout;
	uint64_t queue = runtime_word(stubs->jvm, layout->interpreter_code);
	uint64_t start = queue ? runtime_word(stubs->jvm, queue + layout->queue_buffer) : 0;
	uint32_t size = queue ? runtime_u32(stubs->jvm, queue + layout->queue_end) : 0;

	if (!size || size > LARGEST_INTERPRETER)
		return false;

	uint8_t *copy = allocate_zeroed(size, 1);

	free((void *)stubs->interpreter.bytes);
	range_index_free(&stubs->returns);
	stubs->interpreter = (struct memory_span){ start, copy, size };
	stubs->call_stub_return = runtime_word(stubs->jvm, layout->call_stub_return);
	return runtime_read(stubs->jvm, start, copy, size) && find_returns(stubs);
}

static uint32_t place_named(struct stubs *stubs, uint64_t address)
{
	char name[LONGEST_NAME];

	return places_add_stand_in(&stubs->jvm->context->places, LANGUAGE_JAVA,
				   *read_name(stubs, address, name) ? name : "stub");
}

/* One blob holds many routines. Their list is not exported, but a JDK keeps its symbols. */
static void read_routines(struct stubs *stubs)
{
	const struct loaded_binary *loaded = &stubs->jvm->loaded;
	struct {
		uint64_t next, group, name, begin, end;
	} routine;

	if (!stubs->has_looked_for_list)
		stubs->list =
			elf_symbols_address_of(loaded->exports.file, "_ZN12StubCodeDesc5_listE");
	stubs->has_looked_for_list = true;

	uint64_t newest = stubs->list ? runtime_word(stubs->jvm, stubs->list + loaded->bias) : 0;

	if (!newest || newest == stubs->newest)
		return;
	range_index_free(&stubs->routines);
	stubs->names.count = 0;
	routine.next = stubs->newest = newest;
	for (unsigned count = 0; count < MOST_ROUTINES && routine.next &&
				 runtime_read(stubs->jvm, routine.next, &routine, sizeof routine);
	     count++) {
		range_index_add(&stubs->routines, routine.begin, routine.end,
				(uint32_t)stubs->names.count);
		array_push(&stubs->names, routine.name);
	}
	range_index_finish(&stubs->routines);
}

/* It is known as the start of a routine, which no call can come before. */
bool stubs_is_return_barrier(struct stubs *stubs, uint64_t pc)
{
	const struct range *routine = range_index_find(&stubs->routines, pc);

	return routine && pc == routine->start;
}

const struct range *stubs_find_routine(struct stubs *stubs, const struct blob *blob,
				       uint64_t address)
{
	if (!blob->frame_size && !range_index_find(&stubs->routines, address))
		read_routines(stubs);
	return range_index_find(&stubs->routines, address);
}

uint32_t stubs_place(struct stubs *stubs, const struct blob *blob, uint64_t address)
{
	const struct range *routine = stubs_find_routine(stubs, blob, address);

	return place_named(stubs, routine ? stubs->names.items[routine->value] : blob->name);
}

void stubs_free(struct stubs *stubs)
{
	free((void *)stubs->interpreter.bytes);
	range_index_free(&stubs->returns);
	range_index_free(&stubs->routines);
	array_free(&stubs->names);
}
