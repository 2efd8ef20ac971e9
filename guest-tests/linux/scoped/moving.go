// SPDX-License-Identifier: MIT

// Goroutines whose stacks grow, and that give way to each other, both inside a function and outside.
package main

import (
	"runtime"
	"sync"
)

var sink uint64

//go:noinline
func burn(rounds int) (x uint64) {
	for i := 0; i < rounds; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func dig(depth int) uint64 {
	var room [32]uint64
	if depth == 0 {
		runtime.Gosched()
		return burn(1000000)
	}
	room[depth%32] = dig(depth - 1)
	return room[sink%32]
}

//go:noinline
func measured() {
	sink += dig(500)
	runtime.Gosched()
	sink += burn(1000000)
}

//go:noinline
func unmeasured() {
	sink += dig(500) + burn(5000000)
}

func main() {
	var all sync.WaitGroup
	for i := 0; i < 4; i++ {
		all.Add(1)
		go func() {
			measured()
			unmeasured()
			all.Done()
		}()
	}
	all.Wait()
}
