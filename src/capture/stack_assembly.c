#include "capture/stack_assembly.h"

#include "capture/stack_piece.h"

static uint8_t *kept_page(struct stack_assembly *assembly, unsigned slot)
{
	if (!assembly->kept_pages)
		assembly->kept_pages = allocate_zeroed(KEPT_PAGES_A_CPU, STACK_PAGE_SIZE);
	return assembly->kept_pages + (size_t)(slot % KEPT_PAGES_A_CPU) * STACK_PAGE_SIZE;
}

static void append(struct stack_assembly *assembly, struct memory_span span)
{
	struct memory_span *last = assembly->pieces.count ? array_last(&assembly->pieces) : NULL;

	if (last && last->start + last->size == span.start &&
	    last->bytes + last->size == span.bytes)
		last->size += span.size;
	else if (span.size && (!last || last->start + last->size <= span.start))
		array_push(&assembly->pieces, span);
}

static void append_piece(struct stack_assembly *assembly, const struct stack_piece_header *header,
			 const uint8_t *plain)
{
	uint64_t address = header->address + header->plain_size;

	append(assembly, (struct memory_span){ header->address, plain, header->plain_size });
	for (unsigned i = 0; i < header->page_count; i++, address += STACK_PAGE_SIZE)
		append(assembly,
		       (struct memory_span){ address, kept_page(assembly, header->first_slot + i),
					     i + 1 < header->page_count ? STACK_PAGE_SIZE
									: header->last_page_size });
}

bool stack_assembly_add(struct stack_assembly *assembly, struct cursor raw)
{
	struct stack_piece_header header;

	cursor_u32(&raw);

	const uint8_t *stored = cursor_take(&raw, sizeof header);

	if (!stored)
		return false;
	memcpy(&header, stored, sizeof header);

	const uint8_t *plain = cursor_take(&raw, header.plain_size);
	const uint8_t *changed = cursor_take(&raw, (size_t)header.changed_count * STACK_PAGE_SIZE);

	if (raw.overrun || header.changed_count > MOST_CHANGED_PAGES ||
	    header.last_page_size > STACK_PAGE_SIZE)
		return false;
	/* Later stacks rely on them, even if this one is broken. */
	for (size_t i = 0; i < header.changed_count; i++)
		memcpy(kept_page(assembly, header.first_slot + header.changed[i]),
		       changed + i * STACK_PAGE_SIZE, STACK_PAGE_SIZE);
	if (header.number == 0) {
		stack_assembly_drop(assembly);
		assembly->holds_stack = true;
		assembly->sp = header.sp;
		assembly->next_number = 0;
		assembly->program_is_gone = header.program_is_gone;
	}
	if (assembly->holds_stack && header.sp == assembly->sp &&
	    header.number == assembly->next_number) {
		append_piece(assembly, &header, plain);
		assembly->next_number++;
	}
	return header.number == 0;
}

void stack_assembly_drop(struct stack_assembly *assembly)
{
	assembly->pieces.count = 0;
	assembly->holds_stack = assembly->was_handed_over = false;
}

void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample, uint64_t sp)
{
	if (sp != assembly->sp || (assembly->was_handed_over && sample->tid != assembly->tid))
		stack_assembly_drop(assembly);
	sample->separate_copy = (struct separate_copy){
		.was_tried = true,
		.was_lost = !assembly->holds_stack,
		.program_is_gone = assembly->holds_stack && assembly->program_is_gone,
		.pieces = assembly->pieces.items,
		.count = assembly->pieces.count,
	};
	assembly->was_handed_over = assembly->holds_stack;
	assembly->tid = sample->tid;
}

void stack_assembly_free(struct stack_assembly *assembly)
{
	array_free(&assembly->pieces);
	free(assembly->kept_pages);
}
