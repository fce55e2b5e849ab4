#include "capture/bpf/stack_assembly.h"

#include "base/sort.h"
#include "capture/bpf/stack_piece.h"

static uint8_t *kept_page(struct stack_assembly *assembly, unsigned slot)
{
	if (!assembly->kept_pages)
		assembly->kept_pages = allocate_zeroed(KEPT_PAGES_A_CPU, STACK_PAGE_SIZE);
	return assembly->kept_pages + (size_t)(slot % KEPT_PAGES_A_CPU) * STACK_PAGE_SIZE;
}

static void append(struct stack_assembly *assembly, struct memory_span span)
{
	struct memory_span *last = assembly->spans.count ? array_last(&assembly->spans) : NULL;

	if (last && last->start + last->size == span.start &&
	    last->bytes + last->size == span.bytes)
		last->size += span.size;
	else if (span.size)
		array_push(&assembly->spans, span);
}

static void take_note(struct stack_assembly *assembly, const uint8_t *note, size_t size,
		      enum note_type type)
{
	enum { MOST_LASTING_BYTES = 16 << 20 };

	if (type < NOTE_FIRST_LASTING)
		buffer_add(&assembly->notes, note, size);
	else if (assembly->lasting_notes.count < MOST_LASTING_BYTES)
		buffer_add(&assembly->lasting_notes, note, size);
}

/* Later stacks rely on the pages to keep and the lasting notes, even if this one is broken. */
static void take_spans(struct stack_assembly *assembly, struct cursor spans, bool are_wanted)
{
	struct stack_span_header span;

	for (const uint8_t *stored; (stored = cursor_take(&spans, sizeof span));) {
		memcpy(&span, stored, sizeof span);

		const uint8_t *bytes =
			cursor_take(&spans, span.kind == SPAN_AS_KEPT ? 0 : (span.size + 7) & ~7U);

		if (bytes && span.kind == SPAN_NOTE) {
			take_note(assembly, stored, (size_t)(spans.at - stored), span.slot);
			continue;
		}
		if (!bytes || (span.kind != SPAN_PLAIN && span.size > STACK_PAGE_SIZE))
			return;
		if (span.kind == SPAN_TO_KEEP)
			memcpy(kept_page(assembly, span.slot), bytes, span.size);
		if (span.kind != SPAN_PLAIN)
			bytes = kept_page(assembly, span.slot);
		if (are_wanted)
			append(assembly, (struct memory_span){ span.address, bytes, span.size });
	}
}

static bool is_in_order(const struct stack_assembly *assembly)
{
	const struct memory_span *spans = assembly->spans.items;

	for (size_t i = 1; i < assembly->spans.count; i++)
		if (spans[i].start < spans[i - 1].start + spans[i - 1].size)
			return false;
	return true;
}

static void put_in_order(struct stack_assembly *assembly)
{
	size_t kept = 0;
	uint64_t end = 0;

	sort_by_leading_u64(assembly->spans.items, assembly->spans.count,
			    sizeof(struct memory_span));
	array_for_each (span, &assembly->spans) {
		uint64_t overlap = end > span->start ? end - span->start : 0;

		if (overlap >= span->size)
			continue;
		end = span->start + span->size;
		assembly->spans.items[kept++] =
			(struct memory_span){ span->start + overlap, span->bytes + overlap,
					      span->size - (size_t)overlap };
	}
	assembly->spans.count = kept;
}

bool stack_assembly_add(struct stack_assembly *assembly, struct cursor raw)
{
	struct stack_piece_header header;

	cursor_u32(&raw);

	const uint8_t *stored = cursor_take(&raw, sizeof header);

	if (!stored)
		return false;
	memcpy(&header, stored, sizeof header);
	if (assembly->backlog)
		assembly->backlog->taken += stack_piece_charge(&header);
	if (header.number == 0)
		stack_assembly_drop(assembly);

	bool is_next = header.number == 0 || (header.number == assembly->next_number &&
					      header.report.sp == assembly->report.sp);

	take_spans(assembly, cursor_split(&raw, 1, header.size), is_next);
	if (!is_next)
		return false;
	assembly->report = header.report;
	assembly->next_number++;
	assembly->is_complete = header.is_last;
	return header.number == 0;
}

void stack_assembly_drop(struct stack_assembly *assembly)
{
	assembly->spans.count = assembly->notes.count = assembly->next_number = 0;
	assembly->is_complete = assembly->was_handed_over = false;
}

/* A precise event's registers can be from before the interrupt. But each of its samples has a stack
 * of its own, just ahead of it. */
static bool belongs_to(const struct stack_assembly *assembly, const struct sample *sample,
		       uint64_t sp)
{
	if (sample->event->attr.precise_ip)
		return !assembly->was_handed_over;
	return sp == assembly->report.sp &&
	       (!assembly->was_handed_over || sample->tid == assembly->tid);
}

void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample, uint64_t sp)
{
	if (!belongs_to(assembly, sample, sp))
		stack_assembly_drop(assembly);
	if (!is_in_order(assembly))
		put_in_order(assembly);
	sample->separate_copy = (struct separate_copy){
		.was_tried = true,
		.was_lost = !assembly->is_complete,
		.report = assembly->next_number ? &assembly->report : NULL,
		.pieces = assembly->spans.items,
		.count = assembly->spans.count,
		.notes = cursor_over(assembly->notes.items, assembly->notes.count, false),
		.lasting_notes = cursor_over(assembly->lasting_notes.items,
					     assembly->lasting_notes.count, false),
	};
	assembly->lasting_notes.count = 0;
	if (assembly->next_number && assembly->report.was_skipped) {
		sample->separate_copy.report = NULL;
		sample->separate_copy.was_skipped = true;
		sample->period = 0;
	} else if (assembly->next_number) {
		sample_widen_stride(sample, assembly->report.stride_bits);
	}
	assembly->was_handed_over = assembly->next_number;
	assembly->tid = sample->tid;
}

void stack_assembly_free(struct stack_assembly *assembly)
{
	array_free(&assembly->spans);
	array_free(&assembly->notes);
	array_free(&assembly->lasting_notes);
	free(assembly->kept_pages);
}
