// SPDX-License-Identifier: MIT

// Spends its time on Go's system stack, in C, in a call back from C, in the vDSO and in goroutines.
package main

/*
void calledBack(void);

static __attribute__((noinline)) void spins_in_c(void)
{
	for (volatile int i = 0; i < 500000; i++)
		;
}

static __attribute__((noinline)) void works_in_c(void)
{
	spins_in_c();
	calledBack();
	__asm__ volatile("");
}
*/
import "C"

import "time"

var kept [][]byte
var total int

func mix(a, b int) int {
	return a*b ^ a>>3
}

//go:noinline
func spins() {
	for i := 0; i < 500000; i++ {
		total = mix(total, i)
	}
}

//export calledBack
func calledBack() {
	spins()
}

//go:noinline
func callsC() {
	C.works_in_c()
}

// The runtime makes large objects on its system stack.
//
//go:noinline
func allocates() {
	for i := 0; i < 1000; i++ {
		kept = append(kept[:0], make([]byte, 40000))
	}
}

//go:noinline
func readsClock() {
	for i := 0; i < 20000; i++ {
		total += time.Now().Nanosecond()
	}
}

// The runtime moves the stack several times on the way down.
//
//go:noinline
func descends(depth int) {
	var room [100]int

	if depth > 0 {
		descends(depth - 1)
	} else {
		spins()
	}
	total += room[depth]
}

func main() {
	done := make(chan bool)

	callsC()
	allocates()
	readsClock()
	go func() {
		descends(50)
		done <- true
	}()
	<-done
}
