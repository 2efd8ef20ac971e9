// SPDX-License-Identifier: MIT

// Two cases for go test.
package gated

import (
	"sort"
	"testing"
)

const ROUNDS = 1000

var sink uint32

//go:noinline
func checksum(sum uint32) uint32 {
	for i := 0; i < ROUNDS; i++ {
		sum = sum*31 + sum>>7
	}
	return sum
}

func BenchmarkSums(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink = checksum(1)
	}
}

func BenchmarkSorts(b *testing.B) {
	b.Run("n=100", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			numbers := make([]int, 100)
			for j := range numbers {
				numbers[j] = int(uint32(j) * 2654435761)
			}
			sort.Ints(numbers)
		}
	})
}
