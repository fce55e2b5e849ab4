#include "record/recorder/summary.h"

#include "base/statistics.h"
#include "base/text.h"
#include "perfdata/metadata.h"

#include <inttypes.h>
#include <math.h>

#define OPEN "[ plumb record: "
#define CLOSE " ]\n"

static void print_losses(FILE *out, const struct record_summary *summary)
{
	uint64_t lost = summary->lost_samples, late = summary->late_ticks;
	uint64_t taken = summary->totals.samples + summary->totals.skipped_ticks;

	if (lost)
		fprintf(out, OPEN "Lost %" PRIu64 " samples (%.1f%%)%s" CLOSE, lost,
			percent_of(lost, lost + taken),
			summary->had_full_ring
				? ". Use a lower frequency (-F), or larger rings (-m)"
				: " in the kernel, with no ring full. See `plumb doctor -i FILE`");
	if (late_ticks_are_many(late, summary->totals.samples))
		fprintf(out,
			OPEN "%.1f%% of the time has no samples, as the timer was held up."
			     " See `plumb doctor -i FILE`" CLOSE,
			percent_of(late, late + taken));
	if (summary->totals.unsure_waits)
		fprintf(out,
			OPEN "Left out %" PRIu64 " waits whose ends may be among the lost" CLOSE,
			summary->totals.unsure_waits);
	if (summary->lost_other_records)
		fprintf(out,
			OPEN "Lost %" PRIu64
			     " records of mappings and tasks, so names may be missing" CLOSE,
			summary->lost_other_records);
}

static void print_how_to_copy_more(FILE *out, const struct record_summary *summary)
{
	uint64_t cut = summary->totals.stacks_by_stop[STOP_COPY_ENDED];

	if (!cut || (!summary->why_no_bpf && !summary->copy_was_limited))
		return;
	fprintf(out,
		"plumb: %" PRIu64
		" %s cut where the copy ends: after %u bytes, or at an untouched page\n",
		cut, cut == 1 ? "stack was" : "stacks were", summary->most_bytes_copied);
	if (summary->why_no_bpf)
		fprintf(out,
			"  BPF copies whole stacks, but %s.\n  --ptrace gets them too, at a lower rate.\n",
			summary->why_no_bpf);
	else
		fputs("  Plain -g copies as much as it can.\n", out);
}

static void print_skipping(FILE *out, const struct record_summary *summary)
{
	const struct store_totals *totals = &summary->totals;

	if (totals->skipped_ticks)
		fprintf(out,
			OPEN
			"Costly stacks were sampled less often, with longer periods: %.1f%% fewer"
			" samples" CLOSE,
			percent_of(totals->skipped_ticks, totals->skipped_ticks + totals->samples));
	if (totals->stacks_by_stop[STOP_STACK_SKIPPED] || summary->dropped_hits)
		fprintf(out,
			OPEN "Hits came too fast, so some stand for others: %" PRIu64
			     " have no stack, and %" PRIu64 " no sample" CLOSE,
			totals->stacks_by_stop[STOP_STACK_SKIPPED], summary->dropped_hits);
}

static void print_stacks(FILE *out, const struct store_totals *totals)
{
	double whole = totals->weight_by_stop[STOP_ROOT], cut = 0;

	for (enum stop_reason reason = STOP_ROOT + 1; reason < STOP_REASON_COUNT; reason++)
		cut += totals->weight_by_stop[reason];
	if (whole + cut == 0)
		return;

	/* Rounded down, so that 100% means all. */
	double thousandths = cut > 0 ? fmin(floor(1000 * whole / (whole + cut)), 999) : 1000;
	const char *separator = "; cut: ";

	fprintf(out, OPEN "%.1f%% of stacks are whole", thousandths / 10);
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++) {
		if (stop_reason_is_cut(reason) && reason != STOP_STACK_SKIPPED &&
		    totals->stacks_by_stop[reason]) {
			fprintf(out, "%s%" PRIu64 " %s", separator, totals->stacks_by_stop[reason],
				stop_reason_name(reason));
			separator = ", ";
		}
	}
	fputs(CLOSE, out);
}

void record_summary_print(FILE *out, const struct record_summary *summary)
{
	struct arena arena = { 0 };

	print_how_to_copy_more(out, summary);
	fprintf(out, OPEN "Captured and wrote %.3f MB %s (%" PRIu64 " samples)" CLOSE,
		(double)summary->bytes / (1024 * 1024), text_printable(&arena, summary->output),
		summary->totals.samples);
	print_losses(out, summary);
	print_skipping(out, summary);
	if (summary->has_stop_reasons)
		print_stacks(out, &summary->totals);
	arena_free(&arena);
}
