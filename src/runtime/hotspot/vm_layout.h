/* Where HotSpot keeps what plumb reads, by the tables that it exports for debuggers. */
#pragma once

#include "runtime/common/runtime.h"

/* An offset, a size or the address of a variable; 0 if this version has no such thing. */
struct vm_layout {
	uint64_t major_version; /* the number itself */

	uint64_t code_heaps, interpreter_code, call_stub_return, counters;
	uint64_t list_length, list_items;
	uint64_t heap_memory, heap_segment_map, heap_segment_bits, space_low, space_high_boundary;
	uint64_t block_size, block_is_used;
	uint64_t queue_buffer, queue_end, codelet_size, codelet_description;

	uint64_t blob_name, blob_size, blob_frame_size, blob_frame_complete;
	uint64_t blob_code_begin, blob_code_offset;
	uint64_t blob_mutable_data, blob_mutable_size, blob_relocation_size;

	uint64_t nmethod_size, nmethod_method, nmethod_compile_id, nmethod_entry_bci;
	uint64_t nmethod_stubs, nmethod_original_pc;
	uint64_t nmethod_deopt_handler, nmethod_deopt_mh_handler;
	uint64_t nmethod_deopt_offset, nmethod_deopt_mh_offset;
	uint64_t nmethod_metadata, nmethod_scopes, nmethod_scopes_offset;
	uint64_t nmethod_pcs, nmethod_dependencies;
	uint64_t nmethod_immutable_data, nmethod_immutable_size;

	uint64_t method_constants;
	uint64_t constants_size, constants_pool, constants_words, constants_flags;
	uint64_t constants_code_size, constants_name;
	uint64_t pool_size, pool_holder, pool_source_file;
	uint64_t class_name, symbol_length, symbol_body;
};

/* For a JVM that has started. Fails if its tables cannot be read. */
bool vm_layout_read(struct runtime *jvm, struct vm_layout *layout);

/* Whether plumb knows all else about that version. */
bool vm_layout_is_known(const struct vm_layout *layout);
