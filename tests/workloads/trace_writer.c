/* trace_writer [FLAGS] PROGRAM...: steps through a program, and writes what Intel's hardware would
 * have.
 *
 *   path    the address of each instruction, as 8 bytes       maps    the process's, at its end
 *   pt      Processor Trace of user space, by libipt          bts     Branch Trace Store
 *
 *   -p BYTES  between boundaries (2048)    -i N      an interrupt each N instructions
 *   -o A,B    instructions that overflow   -r TIMES  repeat the path
 *   -n        no compressed returns        -t        no times
 *   -c        count cycles                 -u N      stop after N instructions
 *
 * Instruction N runs at FIRST_TSC + N * TICKS_EACH. */
#include <intel-pt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define KERNEL UINT64_C(0xffffffff81000000)

enum { FIRST_TSC = 1000000000, TICKS_EACH = 2, INSTRUCTIONS_A_TIME = 500, RATIO = 20 };

enum kind { PLAIN, CONDITIONAL, JUMP, CALL, INDIRECT_JUMP, INDIRECT_CALL, RETURN, SYSCALL };

struct instruction {
	uint64_t ip, after; /* the second only for calls and conditional jumps */
	enum kind kind;
};

static struct instruction *path;
static size_t count;

static struct {
	size_t psb_period, interrupt_period, first_lost, end_of_lost, repeats, limit;
	bool no_compression, no_times, counts_cycles;
} options = { .psb_period = 2048, .repeats = 1, .limit = SIZE_MAX };

static struct instruction classify(pid_t child, uint64_t ip)
{
	const long word = ptrace(PTRACE_PEEKTEXT, child, ip, 0);
	const uint8_t *start = (const uint8_t *)&word, *at = start;

	while (at < start + 4 && (*at == 0xf2 || *at == 0xf3 || *at == 0x3e || *at == 0x66 ||
				  *at == 0x67 || *at >> 4 == 4))
		at++;
	if (*at >> 4 == 7 || (*at & 0xfc) == 0xe0)
		return (struct instruction){ ip, ip + (uint64_t)(at - start) + 2, CONDITIONAL };
	if (*at == 0x0f && at[1] >> 4 == 8)
		return (struct instruction){ ip, ip + (uint64_t)(at - start) + 6, CONDITIONAL };

	const int operation = *at == 0xff ? at[1] >> 3 & 7 : 0;

	return (struct instruction){ ip, 0,
				     *at == 0xe8		    ? CALL
				     : *at == 0xe9 || *at == 0xeb   ? JUMP
				     : *at == 0xc3 || *at == 0xc2   ? RETURN
				     : *at == 0x0f && at[1] == 0x05 ? SYSCALL
				     : operation == 2		    ? INDIRECT_CALL
				     : operation == 4		    ? INDIRECT_JUMP
								    : PLAIN };
}

static void copy_maps(pid_t child)
{
	char name[64];

	snprintf(name, sizeof name, "/proc/%d/maps", child);

	FILE *in = fopen(name, "r"), *out = fopen("maps", "w");

	for (int byte; (byte = getc(in)) != EOF;)
		putc(byte, out);
	fclose(in);
	fclose(out);
}

static void step_through(char **command)
{
	pid_t child = fork();
	struct user_regs_struct registers;
	size_t room = 0;
	int status;

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(*command, command);
		_exit(127);
	}
	waitpid(child, &status, 0);
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL);
	while (WIFSTOPPED(status) && !(status >> 16) && count < options.limit) {
		struct instruction *last = count ? &path[count - 1] : NULL;

		ptrace(PTRACE_GETREGS, child, 0, &registers);
		if (last && (last->kind == CALL || last->kind == INDIRECT_CALL) && !last->after)
			last->after = (uint64_t)ptrace(PTRACE_PEEKDATA, child, registers.rsp, 0);
		/* A signal comes before the instruction, and a string instruction stops at each
		 * round. */
		if (WSTOPSIG(status) != SIGTRAP) {
			count -= last && last->ip == registers.rip;
		} else if (!last || last->ip != registers.rip) {
			if (count == room &&
			    !(path = realloc(path, (room = 2 * room + 4096) * sizeof *path)))
				abort();
			path[count++] = classify(child, registers.rip);
		}
		ptrace(PTRACE_SINGLESTEP, child, 0,
		       WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
		waitpid(child, &status, 0);
	}
	copy_maps(child);
	kill(child, SIGKILL);
}

struct encoder {
	struct pt_encoder *packets;
	uint64_t last_ip, psb_at, now, told_time, told_cycles;
	struct pt_packet_tnt bits;
	uint64_t returns[64];
	unsigned return_top, return_count;
};

static void put(struct encoder *encoder, struct pt_packet packet)
{
	if (pt_enc_next(encoder->packets, &packet) < 0)
		abort();
}

static void flush_bits(struct encoder *encoder)
{
	if (encoder->bits.bit_size)
		put(encoder, (struct pt_packet){ ppt_tnt_8, .payload.tnt = encoder->bits });
	encoder->bits = (struct pt_packet_tnt){ 0 };
}

static void put_tsc(struct encoder *encoder)
{
	if (!options.no_times)
		put(encoder,
		    (struct pt_packet){ ppt_tsc,
					.payload.tsc.tsc = FIRST_TSC + encoder->now * TICKS_EACH });
	encoder->told_time = encoder->now;
}

/* Ahead of a packet that starts with the current instruction. */
static void put_timing(struct encoder *encoder)
{
	if (encoder->now - encoder->told_time >= INSTRUCTIONS_A_TIME)
		put_tsc(encoder);
	if (options.counts_cycles && encoder->now > encoder->told_cycles)
		put(encoder,
		    (struct pt_packet){ ppt_cyc,
					.payload.cyc.value = (encoder->now - encoder->told_cycles) *
							     TICKS_EACH });
	encoder->told_cycles = encoder->now;
}

static void put_bit(struct encoder *encoder, bool taken)
{
	if (!encoder->bits.bit_size)
		put_timing(encoder);
	encoder->bits.payload = encoder->bits.payload << 1 | taken;
	if (++encoder->bits.bit_size == 6)
		flush_bits(encoder);
}

/* An address of 0 is left out. */
static void put_ip(struct encoder *encoder, enum pt_packet_type type, uint64_t ip)
{
	const uint64_t changed = ip ^ encoder->last_ip;
	const enum pt_ip_compression form = !ip		    ? pt_ipc_suppressed
					    : changed >> 32 ? pt_ipc_sext_48
					    : changed >> 16 ? pt_ipc_update_32
							    : pt_ipc_update_16;

	put(encoder, (struct pt_packet){ type, .payload.ip = { form, ip } });
	encoder->last_ip = ip ? ip : encoder->last_ip;
}

static void put_branch(struct encoder *encoder, enum pt_packet_type type, uint64_t ip)
{
	flush_bits(encoder);
	put_timing(encoder);
	put_ip(encoder, type, ip);
}

static void put_psb(struct encoder *encoder, uint64_t ip)
{
	flush_bits(encoder);
	pt_enc_get_offset(encoder->packets, &encoder->psb_at);
	put(encoder, (struct pt_packet){ .type = ppt_psb });
	encoder->last_ip = encoder->return_count = 0;
	put_tsc(encoder);
	put(encoder, (struct pt_packet){ ppt_cbr, .payload.cbr.ratio = RATIO });
	put(encoder,
	    (struct pt_packet){
		    ppt_mode,
		    .payload.mode = { pt_mol_exec, .bits.exec = pt_set_exec_mode(ptem_64bit) } });
	if (ip)
		put_ip(encoder, ppt_fup, ip);
	put(encoder, (struct pt_packet){ .type = ppt_psbend });
}

/* `next` is 0 after the last. */
static void encode(struct encoder *encoder, const struct instruction *instruction, uint64_t next)
{
	const enum kind kind = instruction->kind;
	bool is_expected = false;

	if ((kind == CALL || kind == INDIRECT_CALL) && instruction->after != next) {
		encoder->returns[encoder->return_top++ % 64] = instruction->after;
		encoder->return_count += encoder->return_count < 64;
	} else if (kind == RETURN && encoder->return_count) {
		encoder->return_count--;
		is_expected = encoder->returns[--encoder->return_top % 64] == next;
	}
	if (kind == CONDITIONAL || (is_expected && !options.no_compression)) {
		put_bit(encoder, kind == RETURN || next != instruction->after);
	} else if (kind == SYSCALL) {
		put_branch(encoder, ppt_tip_pgd, 0);
		if (next)
			put_branch(encoder, ppt_tip_pge, next);
	} else if (kind >= INDIRECT_JUMP) {
		put_branch(encoder, ppt_tip, next);
	}
}

static void encode_path(struct encoder *encoder)
{
	put_branch(encoder, ppt_tip_pge, path->ip);
	for (size_t i = 0; i < count; i++, encoder->now++) {
		uint64_t offset;

		if (i == options.first_lost && options.end_of_lost) {
			flush_bits(encoder);
			put(encoder, (struct pt_packet){ .type = ppt_ovf });
			encoder->now += options.end_of_lost - i;
			encoder->last_ip = encoder->return_count = 0;
			put_ip(encoder, ppt_fup, path[i = options.end_of_lost].ip);
		}
		pt_enc_get_offset(encoder->packets, &offset);
		if (offset - encoder->psb_at >= options.psb_period)
			put_psb(encoder, path[i].ip);

		const bool is_cut_off = i + 1 == count && path[i].kind != SYSCALL;

		if (is_cut_off || (options.interrupt_period &&
				   i % options.interrupt_period == options.interrupt_period - 1)) {
			put_branch(encoder, ppt_fup, path[i].ip);
			put_ip(encoder, ppt_tip_pgd, 0);
			if (is_cut_off)
				return;
			put_branch(encoder, ppt_tip_pge, path[i].ip);
		}
		encode(encoder, &path[i], i + 1 < count ? path[i + 1].ip : 0);
	}
}

static void write_pt(void)
{
	const size_t size = 4096 + count * options.repeats * 8;
	struct pt_config config = { .size = sizeof config, .begin = malloc(size) };
	FILE *out = fopen("pt", "w");
	uint64_t used;

	config.end = config.begin + size;

	struct encoder encoder = { .packets = pt_alloc_encoder(&config) };

	put_psb(&encoder, 0);
	for (size_t round = 0; round < options.repeats; round++)
		encode_path(&encoder);
	pt_enc_get_offset(encoder.packets, &used);
	fwrite(config.begin, 1, used, out);
	fclose(out);
	pt_free_encoder(encoder.packets);
	free(config.begin);
}

static void write_path_and_bts(void)
{
	FILE *addresses = fopen("path", "w"), *bts = fopen("bts", "w");

	for (size_t i = 0; i < count; i++) {
		const enum kind kind = path[i].kind;
		const uint64_t entry[] = { !i || path[i - 1].kind == SYSCALL ? KERNEL
									     : path[i - 1].ip,
					   path[i].ip, 0 };

		fwrite(&path[i].ip, sizeof path[i].ip, 1, addresses);
		if (!i || (path[i - 1].kind != PLAIN &&
			   (path[i - 1].kind != CONDITIONAL || path[i - 1].after != path[i].ip)))
			fwrite(entry, sizeof entry, 1, bts);
		if (kind == SYSCALL)
			fwrite((uint64_t[]){ path[i].ip, KERNEL, 0 }, sizeof entry, 1, bts);
	}
	fclose(addresses);
	fclose(bts);
}

int main(int argc, char **argv)
{
	for (int letter; (letter = getopt(argc, argv, "+p:i:o:r:u:ntc")) != -1;) {
		char *end = NULL;
		const size_t number = optarg ? strtoul(optarg, &end, 10) : 0;

		options.psb_period = letter == 'p' ? number : options.psb_period;
		options.interrupt_period = letter == 'i' ? number : options.interrupt_period;
		options.repeats = letter == 'r' ? number : options.repeats;
		options.limit = letter == 'u' ? number : options.limit;
		options.no_compression |= letter == 'n';
		options.no_times |= letter == 't';
		options.counts_cycles |= letter == 'c';
		if (letter == 'o' && end) {
			options.first_lost = number;
			options.end_of_lost = strtoul(end + 1, NULL, 10);
		}
	}
	step_through(argv + optind);
	if (!count)
		return 1;
	write_path_and_bts();
	write_pt();
	return 0;
}
