#include "capture/host/saved_registers.h"

/* Everywhere but on x86, perf numbers the registers as the kernel saves them. */
void saved_registers_take(const uint64_t *saved, struct waiting_thread *thread)
{
	thread->has_registers = true;
#ifdef __x86_64__
	/* ax bx cx dx si di bp sp ip, seven that are not needed, and r8 to r15 */
	static const uint8_t places[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16, 0, 0, 0,
					  0,  0, 0,  0,	 9,  8,	 7, 6,	3,  2, 1, 0 };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		thread->registers[i] = saved[places[i]];
	thread->is_32_bit = saved[17] == 0x23; /* the code segment */
#else
	memcpy(thread->registers, saved, sizeof thread->registers);
#endif
#ifdef __aarch64__
	thread->is_32_bit = saved[33] & 0x10; /* in pstate */
#endif
}

void saved_registers_take_narrow(const uint32_t *saved, struct waiting_thread *thread)
{
	thread->has_registers = thread->is_32_bit = true;
#if defined __x86_64__ || defined __i386__
	static const uint8_t places[] = { 6, 0, 1, 2, 3, 4, 5, 15, 12 };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		thread->registers[i] = saved[places[i]];
#else
	for (size_t i = 0; i < COUNT_OF(thread->registers); i++)
		thread->registers[i] = saved[i];
#endif
#if defined __arm__ || defined __aarch64__
	thread->registers[32] = saved[15]; /* where an arm64 kernel has the pc */
#endif
}
