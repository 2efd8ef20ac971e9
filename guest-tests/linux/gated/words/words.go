// SPDX-License-Identifier: MIT

// The same small job as its neighbours: it counts words, sums, and walks a table.
package main

import (
	"fmt"
	"sort"
	"strconv"
)

// Unrelated code goes here.

const ROUNDS = 400000
const REACH = 0x3ff

//go:noinline
func countWords() int {
	counts := map[string]int{}
	for i := 0; i < 10000; i++ {
		counts["word"+strconv.Itoa(i*7919%1009)]++
	}
	var words []string
	for word := range counts {
		words = append(words, word)
	}
	sort.Strings(words)
	return len(words[len(words)-1])
}

//go:noinline
func checksum(sum uint32) uint32 {
	for i := 0; i < ROUNDS; i++ {
		sum = sum*31 + sum>>7
	}
	return sum
}

//go:noinline
func walk(table []uint32, at uint32) uint32 {
	for i := 0; i < 20000; i++ {
		at = at*1664525 + table[at>>8&REACH]
	}
	return at
}

func main() {
	table := make([]uint32, 1<<18)
	for i := range table {
		table[i] = 1013904223
	}
	fmt.Println(walk(table, checksum(uint32(countWords()))))
}
