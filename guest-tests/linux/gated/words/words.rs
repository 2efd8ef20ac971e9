// SPDX-License-Identifier: MIT
// The same small job as its neighbours: it counts words, sums, and walks a table.
use std::collections::HashMap;

// Unrelated code goes here.

const ROUNDS: u32 = 400000;
const REACH: u32 = 0x3ff;

#[inline(never)]
fn count_words() -> usize {
    let mut counts = HashMap::new();
    for i in 0..10000 {
        *counts.entry(format!("word{}", i * 7919 % 1009)).or_insert(0) += 1;
    }
    let mut words: Vec<_> = counts.keys().collect();
    words.sort();
    words[words.len() - 1].len()
}

#[inline(never)]
fn checksum(mut sum: u32) -> u32 {
    for _ in 0..ROUNDS {
        sum = sum.wrapping_mul(31).wrapping_add(sum >> 7);
    }
    sum
}

#[inline(never)]
fn walk(table: &[u32], mut at: u32) -> u32 {
    for _ in 0..20000 {
        at = at.wrapping_mul(1664525).wrapping_add(table[((at >> 8) & REACH) as usize]);
    }
    at
}

fn main() {
    let table = vec![1013904223; 1 << 18];
    println!("{}", walk(&table, checksum(count_words() as u32)));
}
