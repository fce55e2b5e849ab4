// Built with goroutines.go, it adds kinds that call C, which calls back.
package main

/*
#include <pthread.h>

extern void calledBack(int depth);

__attribute__((noinline)) static void c_spin(void)
{
	for (volatile int i = 0; i < 300000; i++)
		;
}

__attribute__((noinline)) static void c_work(int depth)
{
	if (depth)
		calledBack(depth - 1);
	else
		c_spin();
	__asm__ volatile("");
}

static void *c_thread(void *unused)
{
	c_work(1);
	__asm__ volatile("");
	return unused;
}

static inline void c_start_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, c_thread, NULL);
	pthread_join(thread, NULL);
}
*/
import "C"

//export calledBack
func calledBack(depth C.int) {
	inGo(depth)
}

//go:noinline
func inGo(depth C.int) {
	C.c_work(depth)
}

//go:noinline
func cgo() {
	inGo(0)
}

//go:noinline
func callbacks() {
	inGo(2)
}

//go:noinline
func foreign() {
	C.c_start_thread()
}

func init() {
	kinds["cgo"], kinds["callbacks"], kinds["foreign"] = cgo, callbacks, foreign
}
