// goroutines KIND ROUNDS: works under main.main -> main.outer -> main.KIND, and prints the CPU
// seconds that took.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

var sink uint64
var heap [][]byte

func mix(x uint64) uint64 {
	for i := uint64(0); i < 1000000; i++ {
		x = x*3 + i // the hot line
	}
	return x
}

//go:noinline
func plain() {
	sink = mix(sink)
}

// The runtime does this on the thread's own stack.
//
//go:noinline
func callers() {
	var pcs [32]uintptr
	for i := 0; i < 2000; i++ {
		sink += uint64(runtime.Callers(0, pcs[:]))
	}
}

// And it calls the vDSO there.
//
//go:noinline
func clock() {
	for i := 0; i < 20000; i++ {
		sink += uint64(time.Now().UnixNano())
	}
}

//go:noinline
func descend(depth int) int {
	var pad [100]int
	pad[depth%100] = depth
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + pad[7]
}

//go:noinline
func newcomer(done chan int) {
	done <- descend(200)
}

// Each new goroutine has to grow its stack several times.
//
//go:noinline
func grow() {
	done := make(chan int)
	for i := 0; i < 5; i++ {
		go newcomer(done)
		<-done
	}
}

// Each goes through the scheduler.
//
//go:noinline
func yield() {
	for i := 0; i < 5000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func crash() {
	defer func() { _ = recover() }()
	var nothing *uint64
	sink += *nothing
}

// Each has a signal, on a third stack.
//
//go:noinline
func fault() {
	for i := 0; i < 200; i++ {
		crash()
	}
}

var kinds = map[string]func(){
	"plain": plain, "callers": callers, "clock": clock, "grow": grow, "yield": yield, "fault": fault,
}

//go:noinline
func outer(kind func(), rounds int) {
	for i := 0; i < rounds; i++ {
		kind()
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func main() {
	for i := 0; i < 500; i++ {
		heap = append(heap, bytes.Repeat([]byte{1}, 16384))
	}
	rounds, _ := strconv.Atoi(os.Args[2])
	start := cpuSeconds()
	outer(kinds[os.Args[1]], rounds)
	fmt.Println(cpuSeconds() - start)
}
