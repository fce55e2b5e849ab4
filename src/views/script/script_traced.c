#include "views/script/script_traced.h"

#include <inttypes.h>

enum { FLAGS_WIDTH = 21, PAYLOAD_WIDTH = 34, DEPTH_WIDTH = 4, DEEPEST_INDENT = 4096 };

static void pad_to(struct buffer *out, size_t end)
{
	buffer_fill(out, ' ', end - size_min(out->count, end));
}

static const char *name_of_kind(unsigned kind)
{
	switch (kind) {
	case IS_CALL:
		return "call";
	case IS_RETURN:
		return "return";
	case IS_CONDITIONAL:
		return "jcc";
	case IS_CALL | IS_INTERRUPT:
		return "int";
	case IS_RETURN | IS_INTERRUPT:
		return "iret";
	case IS_CALL | IS_SYSTEM:
		return "syscall";
	case IS_RETURN | IS_SYSTEM:
		return "sysret";
	case IS_ASYNC:
		return "async";
	case IS_CALL | IS_ASYNC | IS_INTERRUPT:
		return "hw int";
	case IS_ABORT:
		return "tx abrt";
	default:
		return "jmp";
	}
}

void script_traced_add_flags(struct buffer *out, unsigned flags)
{
	const unsigned others = IS_BRANCH | IS_TRACE_BEGIN | IS_TRACE_END | IS_IN_TRANSACTION;

	buffer_add_text(out, "  ");

	const size_t end = out->count + FLAGS_WIDTH;

	buffer_add_text(out, flags & IS_TRACE_BEGIN ? "tr strt "
			     : flags & IS_TRACE_END ? "tr end  "
						    : "");
	if (flags & IS_BRANCH)
		buffer_add_text(out, name_of_kind(flags & ~others));
	if (flags & IS_IN_TRANSACTION) {
		pad_to(out, end - strlen("(x)"));
		buffer_add_text(out, "(x)");
	}
	pad_to(out, end + 1);
}

/* Of the function that is called or left, or 0 for another branch. */
static uint64_t address_of_call(const struct sample *sample)
{
	const unsigned flags = sample->traced ? sample->traced->flags : 0;

	if (flags & (IS_CALL | IS_TRACE_BEGIN))
		return sample->address;
	return flags & (IS_RETURN | IS_TRACE_END) ? sample->ip : 0;
}

static const char *function_at(struct session *session, const struct resolved_sample *resolved,
			       uint64_t address)
{
	uint32_t id = locations_of_branch(session->locations, resolved->thread->process, address,
					  NOT_A_BRANCH);
	struct frame_list names = locations_names(session->locations, id);

	return names.frames[names.count - 1].function;
}

void script_traced_add_call(struct script_frames *printer, struct buffer *out,
			    const struct resolved_sample *resolved, size_t *width)
{
	enum { STEP = 32, MOST_SLACK = 52 };
	const uint64_t address = address_of_call(&resolved->sample);
	const size_t start = out->count;

	if (address) {
		const char *name = function_at(printer->session, resolved, address);

		buffer_fill(out, ' ',
			    size_min(resolved->sample.traced->depth, DEEPEST_INDENT) * DEPTH_WIDTH);
		if (name)
			buffer_add_text(out, name);
		else
			buffer_format(out, "%16" PRIx64, address);
	}

	/* What follows moves only in large steps, so that it mostly lines up. */
	const size_t length = out->count - start;

	if (length > *width || (length && length + MOST_SLACK < *width))
		*width = (length + DEPTH_WIDTH + STEP - 1) / STEP * STEP;
	pad_to(out, start + *width);
}

void script_traced_add_payload(struct buffer *out, const struct sample *sample)
{
	const size_t end = out->count + PAYLOAD_WIDTH;
	struct cursor raw = sample->raw;
	const uint32_t flags = cursor_u32(&raw), nominal = flags >> 16 & 0xff;
	const uint64_t value = cursor_u64(&raw);
	const unsigned low = (unsigned)value;

	switch (sample->event->attr.config) {
	case SYNTH_PTWRITE:
		buffer_format(out, " IP: %u payload: %#" PRIx64 " ", flags & 1, value);
		break;
	case SYNTH_MWAIT:
		buffer_format(out, " hints: %#x extensions: %#x ", low & 0xff,
			      (unsigned)(value >> 32) & 3);
		break;
	case SYNTH_PWRE:
		buffer_format(out, " hw: %u cstate: %u sub-cstate: %u ", low >> 7 & 1,
			      low >> 12 & 15, low >> 8 & 15);
		break;
	case SYNTH_EXSTOP:
		buffer_format(out, " IP: %u ", flags & 1);
		break;
	case SYNTH_PWRX:
		buffer_format(out, " deepest cstate: %u last cstate: %u wake reason: %#x ",
			      low & 15, low >> 4 & 15, low >> 8 & 15);
		break;
	case SYNTH_CBR:
		buffer_format(out, " cbr: %2u freq: %4u MHz ", flags & 0xff, (low + 500) / 1000);
		if (nominal)
			buffer_format(out, "(%3u%%) ",
				      (200 * (flags & 0xff) + nominal) / (2 * nominal));
		break;
	case SYNTH_PSB:
		buffer_format(out, " psb offs: %#" PRIx64, value);
		break;
	default:
		break;
	}
	pad_to(out, end);
}

bool call_filter_takes(struct call_filter *filter, struct session *session,
		       const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const uint64_t address = address_of_call(sample);
	uint32_t *open = map_slot(&filter->depth_by_tid, (uint32_t)sample->tid, 0);

	*open = *open == MAP_ABSENT ? 0 : *open;
	if (!address || !event_is_of_branches(sample->event))
		return *open;

	const unsigned flags = sample->traced->flags;
	const uint32_t depth = sample->traced->depth + 1;

	if (*open && (flags & IS_RETURN) && depth <= *open) {
		*open = 0;
		return true;
	}
	/* The call was left some other way. */
	if (depth < *open + !!(flags & IS_CALL))
		*open = 0;

	const char *name =
		!*open && (flags & IS_CALL) ? function_at(session, resolved, address) : NULL;

	if (name && interner_find(filter->names, name, strlen(name)) != MAP_ABSENT)
		*open = depth;
	return *open;
}
