#include "runtime/common/runtime_code.h"

enum { PAGE = 4096 };

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	struct runtime_code *code = context;
	size_t in_page = size_min(size, (size_t)(PAGE - address % PAGE));

	if (memory_span_holds(&code->copy, address, size)) {
		memcpy(bytes, code->copy.bytes + (address - code->copy.start), size);
		return size;
	}
	if (runtime_read(code->runtime, address, bytes, size))
		return size;
	return in_page < size && runtime_read(code->runtime, address, bytes, in_page) ? in_page : 0;
}

void runtime_code_run(struct runtime_code *code, struct runtime *runtime, struct memory_span copy,
		      const struct runtime_sample *sample, const struct guided_frame *frame,
		      struct run_limits limits, struct ahead *result)
{
	if (code->era != runtime->context->era)
		code_reader_forget(&code->reader);
	code->runtime = runtime;
	code->era = runtime->context->era;
	code->copy = copy;
	code->reader.arch = runtime->arch;
	code->reader.context = code;
	code->reader.read = read_code;
	run_ahead(&code->reader, frame->registers, sample->stack, limits, result);
}

void runtime_code_free(struct runtime_code *code)
{
	code_reader_free(&code->reader);
}
