#include "runtime/hotspot/vm_layout.h"

#include <stdio.h>

enum { PAGE = 4096, MOST_ENTRIES = 4096, LONGEST_ENTRY = 64, LONGEST_NAME = 64 };

#define AT(member) offsetof(struct vm_layout, member)

/* Without a field, it is the size of the type. Some have moved from one type to another. */
static const struct wanted {
	const char *type, *field;
	size_t member;
} wanted[] = {
	{ "Abstract_VM_Version", "_vm_major_version", AT(major_version) },
	{ "CodeCache", "_heaps", AT(code_heaps) },
	{ "AbstractInterpreter", "_code", AT(interpreter_code) },
	{ "StubRoutines", "_call_stub_return_address", AT(call_stub_return) },
	{ "PerfMemory", "_prologue", AT(counters) },
	{ "GrowableArrayBase", "_len", AT(list_length) },
	{ "GrowableArray<int>", "_data", AT(list_items) },
	{ "CodeHeap", "_memory", AT(heap_memory) },
	{ "CodeHeap", "_segmap", AT(heap_segment_map) },
	{ "CodeHeap", "_log2_segment_size", AT(heap_segment_bits) },
	{ "VirtualSpace", "_low", AT(space_low) },
	{ "VirtualSpace", "_high_boundary", AT(space_high_boundary) },
	{ "HeapBlock", "", AT(block_size) },
	{ "HeapBlock::Header", "_used", AT(block_is_used) },
	{ "StubQueue", "_stub_buffer", AT(queue_buffer) },
	{ "StubQueue", "_queue_end", AT(queue_end) },
	{ "InterpreterCodelet", "_size", AT(codelet_size) },
	{ "InterpreterCodelet", "_description", AT(codelet_description) },
	{ "CodeBlob", "_name", AT(blob_name) },
	{ "CodeBlob", "_size", AT(blob_size) },
	{ "CodeBlob", "_frame_size", AT(blob_frame_size) },
	{ "CodeBlob", "_frame_complete_offset", AT(blob_frame_complete) },
	{ "CodeBlob", "_code_begin", AT(blob_code_begin) },
	{ "CodeBlob", "_code_offset", AT(blob_code_offset) },
	{ "CodeBlob", "_mutable_data", AT(blob_mutable_data) },
	{ "CodeBlob", "_mutable_data_size", AT(blob_mutable_size) },
	{ "CodeBlob", "_relocation_size", AT(blob_relocation_size) },
	{ "CompiledMethod", "_method", AT(nmethod_method) },
	{ "CompiledMethod", "_scopes_data_begin", AT(nmethod_scopes) },
	{ "CompiledMethod", "_deopt_handler_begin", AT(nmethod_deopt_handler) },
	{ "CompiledMethod", "_deopt_mh_handler_begin", AT(nmethod_deopt_mh_handler) },
	{ "nmethod", "", AT(nmethod_size) },
	{ "nmethod", "_method", AT(nmethod_method) },
	{ "nmethod", "_compile_id", AT(nmethod_compile_id) },
	{ "nmethod", "_entry_bci", AT(nmethod_entry_bci) },
	{ "nmethod", "_stub_offset", AT(nmethod_stubs) },
	{ "nmethod", "_orig_pc_offset", AT(nmethod_original_pc) },
	{ "nmethod", "_deopt_handler_offset", AT(nmethod_deopt_offset) },
	{ "nmethod", "_deopt_mh_handler_offset", AT(nmethod_deopt_mh_offset) },
	{ "nmethod", "_metadata_offset", AT(nmethod_metadata) },
	{ "nmethod", "_scopes_data_offset", AT(nmethod_scopes_offset) },
	{ "nmethod", "_scopes_pcs_offset", AT(nmethod_pcs) },
	{ "nmethod", "_dependencies_offset", AT(nmethod_dependencies) },
	{ "nmethod", "_immutable_data", AT(nmethod_immutable_data) },
	{ "nmethod", "_immutable_data_size", AT(nmethod_immutable_size) },
	{ "Method", "_constMethod", AT(method_constants) },
	{ "ConstMethod", "", AT(constants_size) },
	{ "ConstMethod", "_constants", AT(constants_pool) },
	{ "ConstMethod", "_constMethod_size", AT(constants_words) },
	{ "ConstMethod", "_flags", AT(constants_flags) },
	{ "ConstMethod", "_flags._flags", AT(constants_flags) },
	{ "ConstMethod", "_code_size", AT(constants_code_size) },
	{ "ConstMethod", "_name_index", AT(constants_name) },
	{ "ConstantPool", "", AT(pool_size) },
	{ "ConstantPool", "_pool_holder", AT(pool_holder) },
	{ "ConstantPool", "_source_file_name_index", AT(pool_source_file) },
	{ "Klass", "_name", AT(class_name) },
	{ "Symbol", "_length", AT(symbol_length) },
	{ "Symbol", "_body", AT(symbol_body) },
};

/* The names in a table lie in a few pages. */
struct table_reader {
	struct runtime *jvm;
	struct map page_by_address;
	struct buffer pages;
};

static const uint8_t *bytes_at(struct table_reader *reader, uint64_t address)
{
	enum { KEPT = PAGE + LONGEST_NAME };
	uint64_t start = address - address % PAGE;
	size_t index = map_number(&reader->page_by_address, start, 0, reader->pages.count / KEPT);

	if (index == reader->pages.count / KEPT) {
		buffer_fill(&reader->pages, 0, KEPT);
		if (!runtime_read(reader->jvm, start, reader->pages.items + index * KEPT, KEPT))
			runtime_read(reader->jvm, start, reader->pages.items + index * KEPT, PAGE);
	}
	return reader->pages.items + index * KEPT + address % PAGE;
}

static uint64_t word_at(struct table_reader *reader, uint64_t address)
{
	return load_u64(bytes_at(reader, address), false);
}

/* Of the text that a word points to. */
static void copy_name(struct table_reader *reader, uint64_t address, char name[LONGEST_NAME])
{
	snprintf(name, LONGEST_NAME, "%.*s", LONGEST_NAME - 1,
		 (const char *)bytes_at(reader, word_at(reader, address)));
}

/* The tables describe themselves, in variables such as gHotSpotVMStructEntryOffsetOffset. */
static uint64_t exported(struct table_reader *reader, const char *table, const char *about)
{
	char name[LONGEST_NAME];

	snprintf(name, sizeof name, "gHotSpotVM%s%s", table, about);
	return word_at(reader, loaded_binary_find(&reader->jvm->loaded, name).address);
}

static void take(struct vm_layout *layout, const char *type, const char *field, uint64_t value)
{
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (*type == *wanted[i].type && text_equals(field, wanted[i].field) &&
		    text_equals(type, wanted[i].type))
			memcpy((char *)layout + wanted[i].member, &value, sizeof value);
}

static void read_table(struct table_reader *reader, bool has_fields, struct vm_layout *layout)
{
	const char *table = has_fields ? "Struct" : "Type";
	uint64_t entry = exported(reader, table, "s");
	uint64_t stride = exported(reader, table, "EntryArrayStride");
	uint64_t type_at = exported(reader, table, "EntryTypeNameOffset");
	uint64_t value_at =
		exported(reader, table, has_fields ? "EntryOffsetOffset" : "EntrySizeOffset");
	uint64_t field_at = exported(reader, "Struct", "EntryFieldNameOffset");
	uint64_t address_at = exported(reader, "Struct", "EntryAddressOffset");
	char type[LONGEST_NAME], field[LONGEST_NAME] = "";

	for (size_t i = 0;
	     i < MOST_ENTRIES && stride <= LONGEST_ENTRY && word_at(reader, entry + type_at);
	     i++, entry += stride) {
		uint64_t address = has_fields ? word_at(reader, entry + address_at) : 0;

		copy_name(reader, entry + type_at, type);
		if (has_fields)
			copy_name(reader, entry + field_at, field);
		take(layout, type, field, address ? address : word_at(reader, entry + value_at));
	}
}

bool vm_layout_read(struct runtime *jvm, struct vm_layout *layout)
{
	struct table_reader reader = { .jvm = jvm };

	*layout = (struct vm_layout){ 0 };
	read_table(&reader, true, layout);
	read_table(&reader, false, layout);
	map_free(&reader.page_by_address);
	array_free(&reader.pages);
	layout->major_version = layout->major_version ? runtime_u32(jvm, layout->major_version) : 0;
	return layout->interpreter_code;
}

bool vm_layout_is_known(const struct vm_layout *layout)
{
	uint64_t version = layout->major_version;

	return (version == 17 || version == 21 || version == 25) && layout->code_heaps &&
	       layout->nmethod_size && layout->nmethod_method && layout->constants_size &&
	       layout->pool_size;
}
