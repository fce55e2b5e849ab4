/* A filter for perf's dlfilter interface. It prints all that it can learn of each sample, and keeps
 * those in the function that its first argument names. "fail" makes it fail. */
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

static int early;

int start(void **data, void *ctx)
{
	int count;
	char **arguments = perf_dlfilter_fns.args(ctx, &count);

	*data = count ? arguments[0] : "";
	printf("= start %d %s\n", count, count > 1 ? arguments[1] : "");
	return 0;
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	(void)sample;
	(void)ctx;
	early++;
	return strcmp(data, "fail") == 0 ? -5 : 0;
}

static void print_code(const struct perf_dlfilter_sample *sample, void *ctx)
{
	struct perf_dlfilter_al again = { .size = sizeof again };
	unsigned char code[4] = { 0 };
	__u32 line = 0, size = 0;
	const char *file = perf_dlfilter_fns.srcline(ctx, &line);
	const __u8 *instruction = perf_dlfilter_fns.insn(ctx, &size);

	perf_dlfilter_fns.resolve_address(ctx, sample->ip, &again);
	printf("= %s %d", again.sym,
	       perf_dlfilter_fns.object_code(ctx, sample->ip, code, sizeof code));
	printf(" %02x%02x %u %02x %s:%u\n", code[0], code[3], size, size ? instruction[0] : 0,
	       file ? strrchr(file, '/') : "", line);
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	const struct perf_dlfilter_al *at = perf_dlfilter_fns.resolve_ip(ctx);

	printf("= %u %s %llx %d/%d %llu %llu %llu %d %u %llu %llx %llu\n", sample->size,
	       sample->event, sample->ip, sample->pid, sample->tid, sample->time, sample->period,
	       sample->id, sample->cpu, sample->cpumode, sample->raw_callchain_nr,
	       sample->raw_callchain_nr > 1 ? sample->raw_callchain[1] : 0,
	       perf_dlfilter_fns.attr(ctx)->config);
	if (!at->sym || strcmp(at->sym, data) != 0)
		return 1;
	printf("= %s+%u %llx %llx-%llx %s %d %d %d %u %02x %s\n", at->sym, at->symoff, at->addr,
	       at->sym_start, at->sym_end, at->dso, at->sym_binding, at->is_64_bit,
	       at->is_kernel_ip, at->buildid_size, at->buildid[0], at->comm);
	print_code(sample, ctx);
	return 0;
}

int stop(void *data, void *ctx)
{
	(void)data;
	(void)ctx;
	printf("= stop %d\n", early);
	return 0;
}
