/* Runs in the kernel at each sample, and copies what the unwinder needs of the thread's stacks. */
#include "capture/bpf/go_thread.bpf.h"
#include "capture/bpf/runtime_notes.bpf.h"
#include "capture/bpf/ticks.bpf.h"
#include "capture/bpf/wanted_tasks.bpf.h"

/* The kernel lets only programs with a GPL-compatible licence read user memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum {
	OWN_STACK_REACH = 96 << 20, /* the kernel maps nothing else this close to the main stack */
	MOST_TURNS = 1 << 15,
	MOST_RUNTIME_TURNS = 1 << 14,
	SAMPLES_FOR_AN_ALARM = 64,
	MOST_HIT_STRIDE_BITS = 15,
	MOST_ALARMS_AT_ONCE = 32,
	NS_BETWEEN_HURRIES = 1000 * 1000,
};

/* In the order in which they are copied. */
enum part { PART_SAMPLED, PART_GOROUTINE, PART_G0, PART_OUTER };

/* A tick is of an event that is sampled at some frequency, and not every so many times. */
enum cause { CAUSE_TICK, CAUSE_OVERFLOW, CAUSE_WAKING, CAUSE_TRACEPOINT, CAUSE_UPROBE };

/* What the kernel is to do with the sample. */
enum { DROP, KEEP };

/* One of them, at random, stands for them all. */
struct run_of_hits {
	__u32 left, chosen, bits;
};

struct workspace {
	__u64 users;
	__u64 latest_space, hurried_at;
	__u32 alarm_debt;
	struct run_of_hits run;
	struct ticks ticks;

	__u32 part, outer_size;
	struct walk walk;
	struct runtime_walk runtime;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct workspace));
} workspaces SEC(".maps");

/* For each CPU a way into its ring, and then for each one that also wakes the recorder. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} rings SEC(".maps");

const volatile struct stack_copier_limits limits;

/* Returns the register in which Go keeps g. */
static __always_inline __u64 read_registers(struct task_struct *task, struct walk *walk)
{
	struct walk_report *report = &walk->output.piece.report;
	struct pt_regs *x86 = (void *)bpf_task_pt_regs(task);
	struct pt_regs___arm64 *arm64 = (void *)x86;

	if (bpf_core_field_exists(x86->bp)) {
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): in libbpf */
		__u16 segment = BPF_CORE_READ_BITFIELD(x86, cs);

		walk->word_size = segment == X86_32_BIT_CODE ? sizeof(__u32) : sizeof(__u64);
		report->pc = x86->ip;
		report->sp = x86->sp;
		report->fp = x86->bp;
		return x86->r14;
	}
	walk->word_size = sizeof(__u64);
	report->sp = x86->sp; /* which has that name on most */
	if (!bpf_core_field_exists(arm64->pstate))
		return 0;
	report->pc = arm64->pc;
	if (arm64->pstate & ARM64_IN_32_BIT_MODE) {
		walk->word_size = sizeof(__u32);
		report->sp = (__u32)arm64->regs[13];
		report->fp = (__u32)arm64->regs[7];
		walk->link = (__u32)arm64->regs[14];
		return 0;
	}
	report->vector_granules =
		((struct task_struct___arm64 *)task)->thread.vl[0] / sizeof(__u64);
	report->fp = arm64->regs[29];
	walk->link = arm64->regs[30];
	return arm64->regs[28];
}

static __always_inline struct stack_bounds below(__u64 top, __u64 reach)
{
	return (struct stack_bounds){ top - lower(top, reach), top };
}

/* glibc keeps a thread's id, which the kernel clears when it exits, on top of its stack. A forked
 * process goes on with the stack of the thread that forked. */
static __always_inline void find_stacks(struct task_struct *task, struct walk *walk, __u64 sp)
{
	struct stack_bounds main = below(task->mm->start_stack + sizeof(__u64), OWN_STACK_REACH);
	__u64 thread_id = (__u64)BPF_CORE_READ(task, clear_child_tid) & ~7ULL;

	walk->tid_address = thread_id;
	walk->dense_limit = sp - task->sas_ss_sp < task->sas_ss_size ? 0 : LARGEST_DENSE_STACK;
	walk->stacks[OWN_STACK] =
		task->pid == task->tgid ? main : below(thread_id, OWN_STACK_REACH);
	walk->stacks[OTHER_STACK] = below(thread_id, SMALL_STACK);
}

static __always_inline void start_walk(struct workspace *space, struct task_struct *task,
				       const struct walk_hints *all, __u64 g_register,
				       int may_keep_pages)
{
	struct walk *walk = &space->walk;
	const struct walk_report *report = &walk->output.piece.report;
	const struct process_hint *process =
		&all->processes[hint_slot(report->space, PROCESS_HINT_BITS)];

	find_stacks(task, walk, report->sp);
	walk->fp = report->fp;
	walk->bytes_left = limits.most_bytes;
	walk->steps_left = MOST_STEPS;
	walk->searches_left = MOST_SEARCHED_WORDS;
	space->part = PART_SAMPLED;
	space->outer_size = USUAL_OUTER_SIZE;
	if (process->space == report->space) {
		__u64 tls = thread_pointer(task);

		walk->dense_limit = lower(walk->dense_limit, process->dense_limit);
		space->outer_size = higher(process->outer_size, USUAL_OUTER_SIZE);
		if (process->go.goroutine_in_m)
			go_read_thread(walk,
				       tls && process->go.g_in_tls
					       ? user_word(tls + process->go.g_in_tls)
					       : 0,
				       g_register, process->go.goroutine_in_m);
	}
	start_at_leaf(walk, all, limits.below_sp);
	if (limits.copies_all) {
		want(walk, walk->copied_from, report->sp + limits.most_bytes);
		walk->state = WALK_DONE;
		space->part = PART_OUTER;
	} else if (may_keep_pages) {
		choose_kept_pages(walk, task->pid);
	}
}

/* A walk that has not met a root may have lost its way in a large frame, or at a switch of stacks.
 * What it then lacks is most likely the outer end of the thread's own stack. */
__noinline int start_next_part(struct workspace *space)
{
	if (!space || space->part == PART_OUTER)
		return 0;

	struct walk *walk = &space->walk;
	const struct walk_report *report = &walk->output.piece.report;
	int is_on_goroutine = is_on(&walk->stacks[GOROUTINE_STACK], report->sp);
	__u64 start = 0, top = walk->stacks[OWN_STACK].high;

	space->part = report->knows_go ? space->part + 1 : PART_OUTER;
	walk->state = WALK_DONE;
	walk->wanted_to = walk->copied_to;
	if (space->part == PART_GOROUTINE && !is_on_goroutine)
		start = go_left_goroutine_at(walk);
	if (space->part == PART_G0 && is_on_goroutine) /* C may have called back */
		start = report->go.g0_sp;
	if (start)
		start_search(walk, start, 0);
	if (space->part == PART_OUTER && top > space->outer_size && !walk->has_met_own_top &&
	    (!walk->has_met_root || walk->has_met_opaque)) {
		walk->top = top;
		walk->bytes_left = 2 * (__s64)space->outer_size;
		walk->steps_left = 1;
		want(walk, top - space->outer_size, top);
	}
	return 1;
}

static __always_inline struct backlog *own_backlog(void)
{
	struct walk_hints *all = limits.ring_size ? all_hints() : NULL;

	return all ? &all->backlogs[bpf_get_smp_processor_id() % BACKLOGS] : NULL;
}

/* A full ring loses whatever comes fastest. So once it is half full, one hit in 2, 4, 8... gets its
 * stack. The choice is made before anything is known of those hits. */
static __always_inline int choose_hit(struct run_of_hits *run, struct walk_report *report,
				      enum cause cause)
{
	struct backlog *backlog = own_backlog();
	__u32 half = limits.ring_size / 2;

	if (!backlog)
		return KEEP;

	__u32 behind = backlog->sent - backlog->taken;

	report->dropped_hits = backlog->dropped;
	if (behind <= half) {
		run->left = 0;
		return KEEP;
	}
	if (!run->left) {
		run->bits = lower(1 + (behind - half) / (half / 16), MOST_HIT_STRIDE_BITS);
		run->left = 1U << run->bits;
		run->chosen = bpf_get_prandom_u32() & (run->left - 1);
	}
	report->stride_bits = run->bits;
	report->was_skipped = --run->left != run->chosen;
	/* The others keep their arguments and times, until those too would fill the ring. */
	if (!report->was_skipped || behind - half < half / 2 || cause != CAUSE_UPROBE ||
	    !limits.owns_probes)
		return KEEP;
	__sync_fetch_and_add(&backlog->dropped, 1);
	return DROP;
}

/* Returns whether the ring had room. */
static __always_inline int send(void *event, struct output *output, __u64 ring)
{
	struct backlog *backlog = own_backlog();
	__u32 charge = stack_piece_charge(&output->piece);

	if (backlog) /* first, so that the recorder is never ahead */
		__sync_fetch_and_add(&backlog->sent, charge);

	long failed = bpf_perf_event_output(event, &rings, ring, &output->piece,
					    sizeof output->piece + gathered_size(output));

	if (backlog && failed)
		__sync_fetch_and_add(&backlog->sent, -charge);
	output->refusals += failed != 0;
	output->piece.number++;
	output->piece.size = 0;
	return !failed;
}

struct copy {
	void *event;
	struct workspace *space;
};

static __always_inline int make_room(struct copy *copy, __u64 size)
{
	struct output *output = &copy->space->walk.output;

	return !lacks_room(output, size) || send(copy->event, output, BPF_F_CURRENT_CPU);
}

static long take_runtime_turn(__u32 turn, struct copy *copy)
{
	(void)turn;
	return make_room(copy, ROOM_FOR_NOTES) &&
			       take_runtime_step(&copy->space->runtime, &copy->space->walk.output)
		       ? LOOP_GO_ON
		       : LOOP_STOP;
}

static long take_turn(__u32 turn, struct copy *copy)
{
	struct walk *walk = &copy->space->walk;
	int is_spent = walk->bytes_left <= 0 || walk->steps_left <= 0;

	(void)turn;
	if (!make_room(copy, PAGE))
		return LOOP_STOP;
	if (!is_spent && walk->copied_to < walk->wanted_to)
		copy_more(walk);
	else if (!is_spent && walk->state == WALK_STEPPING)
		step(walk, limits.below_sp);
	else if (!is_spent && walk->state == WALK_SEARCHING)
		search_more(walk);
	else if (!start_next_part(copy->space))
		return LOOP_STOP;
	return LOOP_GO_ON;
}

/* The sooner the recorder sees such a stack, the fewer there are before it has given hints. But
 * some stacks never get any. */
static __always_inline int should_wake_recorder(struct workspace *space, struct walk_hints *all)
{
	const struct walk *walk = &space->walk;
	const struct walk_report *report = &walk->output.piece.report;
	int is_new = report->space != space->latest_space;
	int went_badly =
		report->has_walked && (!walk->has_met_root ||
				       (report->lacked_hints && report->copied_size > SMALL_STACK));
	int is_young = !report->has_runtime_hint && may_soon_have_runtime(all, report->image);

	space->latest_space = report->space;
	space->alarm_debt -= space->alarm_debt != 0;
	if (!(went_badly || is_young || (is_new && !space->alarm_debt)) ||
	    space->alarm_debt > MOST_ALARMS_AT_ONCE * SAMPLES_FOR_AN_ALARM)
		return 0;
	space->alarm_debt += SAMPLES_FOR_AN_ALARM;
	return 1;
}

/* Each stack of a probe matters, and a program's last ones come just before it ends. */
static __always_inline int should_hurry(struct workspace *space, enum cause cause, __u64 now)
{
	if (cause < CAUSE_WAKING || !space->walk.output.piece.report.has_runtime_hint ||
	    !space->runtime.is_read_later || now - space->hurried_at < NS_BETWEEN_HURRIES)
		return 0;
	space->hurried_at = now;
	return 1;
}

static __always_inline int sample_stack(void *event, struct task_struct *task,
					struct workspace *space, enum cause cause)
{
	struct walk_hints *all = all_hints();
	struct copy copy = { .event = event, .space = space };
	struct walk *walk = &space->walk;
	struct walk_report *report = &walk->output.piece.report;

	if (!all)
		return KEEP;
	__builtin_memset(walk, 0, __builtin_offsetof(struct walk, output.spans));

	__u64 g_register = read_registers(task, walk), start_stack = task->mm->start_stack;

	report->space =
		((__u64)task->tgid << 40 ^ start_stack ^ task->self_exec_id) * 0xd6e8feb86659fd93;
	/* A new program has none at first, and without an mm it reads as 0. */
	report->program_is_gone = !start_stack;

	struct place *place = place_of(&space->ticks, report);
	struct tick_count *count =
		cause <= CAUSE_OVERFLOW ? count_tick(&space->ticks, event, task) : NULL;

	if (cause == CAUSE_TICK)
		report->stride_bits = stride_bits_for(place->cost, limits.allowance_ns);
	if (skips_tick(place, report->stride_bits))
		return DROP;
	if (cause >= CAUSE_TRACEPOINT && choose_hit(&space->run, report, cause) == DROP)
		return DROP;
	if (report->was_skipped) {
		walk->output.piece.is_last = 1;
		send(event, &walk->output, BPF_F_CURRENT_CPU);
		return KEEP;
	}
	if (count) {
		report->missed_ticks = count->missed;
		report->late_ticks = count->late;
		count->missed = count->late = 0;
	}

	__u64 start = bpf_ktime_get_ns();

	start_walk(space, task, all, g_register, cause != CAUSE_UPROBE);
	report->image = image_key(start_stack, task->mm->start_code, task->mm->end_code);
	/* In musl, all threads have one tid address. */
	report->has_runtime_hint =
		start_runtime_walk(&space->runtime, &walk->output, thread_pointer(task),
				   task->pid == task->tgid ? walk->tid_address : 0);
	if (report->has_runtime_hint) {
		bpf_loop(MOST_RUNTIME_TURNS, take_runtime_turn, &copy, 0);
		end_runtime_walk(&space->runtime, &walk->output);
	}
	if (start_stack)
		bpf_loop(MOST_TURNS, take_turn, &copy, 0);
	report->lacked_hints |= report->has_walked && !walk->has_met_root;
	walk->output.piece.is_last = 1;
	send(event, &walk->output,
	     should_wake_recorder(space, all) || should_hurry(space, cause, start)
		     ? limits.cpu_limit + bpf_get_smp_processor_id()
		     : BPF_F_CURRENT_CPU);

	__u64 cost = bpf_ktime_get_ns() - start;

	if (cause == CAUSE_TICK)
		add_cost(&place->cost, cost, limits.allowance_ns);
	/* A tick that falls in this program's own time is none of the thread's. */
	if (count && cost > 4 * (__u64)limits.allowance_ns)
		count->stint = 0;
	return KEEP;
}

/* A sample of a tracepoint that others share must not be dropped: it would be for them too. */
static __always_inline int copy_stack(void *event, struct task_struct *task, enum cause cause)
{
	__u32 key = bpf_get_smp_processor_id() * WORKSPACES_A_CPU + (cause == CAUSE_UPROBE);
	struct workspace *space = bpf_map_lookup_elem(&workspaces, &key);
	int verdict = KEEP;

	/* Some kernels give registers to the end of an exit, so tell why no stack comes. */
	if (!space || (!task->mm && !(task->flags & PF_EXITING)))
		return KEEP;
	__sync_fetch_and_add(&space->users, 1);
	/* Another task may have been preempted in a uprobe. */
	if (*(volatile __u64 *)&space->users == 1)
		verdict = sample_stack(event, task, space, cause);
	__sync_fetch_and_add(&space->users, -1);
	return verdict;
}

SEC("perf_event")
int at_tick(void *event)
{
	return copy_stack(event, bpf_get_current_task_btf(), CAUSE_TICK);
}

SEC("perf_event")
int at_overflow(void *event)
{
	return copy_stack(event, bpf_get_current_task_btf(), CAUSE_OVERFLOW);
}

static __always_inline int at_probe(void *event, enum cause cause)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return is_wanted(task, limits.mark) ? copy_stack(event, task, cause) : KEEP;
}

SEC("tracepoint")
int at_tracepoint(void *event)
{
	return at_probe(event, CAUSE_TRACEPOINT);
}

SEC("tracepoint")
int at_syscall_entry(struct trace_event_raw_sys_enter *event)
{
	__u64 number = event->id;

	if (number < USUAL_SYSCALL_NUMBERS && limits.skips_call[number])
		return KEEP;
	return at_probe(event, CAUSE_TRACEPOINT);
}

SEC("uprobe")
int at_uprobe(void *event)
{
	return at_probe(event, CAUSE_UPROBE);
}

/* scheduler.bpf.c runs next, and what it writes takes the place of a sample. */
SEC("raw_tp/sched_waking")
int at_waking(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *woken = (void *)event->args[0];

	if (woken != bpf_get_current_task_btf() && is_wanted(woken, limits.mark))
		at_probe(event, CAUSE_WAKING);
	return 0;
}
