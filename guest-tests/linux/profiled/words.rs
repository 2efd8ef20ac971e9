// SPDX-License-Identifier: MIT
//! Counts words on two threads, mostly in the standard library's code.

use std::collections::BTreeMap;

#[inline(never)]
fn count<T: Ord>(words: impl Iterator<Item = T>) -> usize {
    let mut counts = BTreeMap::new();

    for word in words {
        *counts.entry(word).or_insert(0) += 1;
    }
    counts.len()
}

fn main() {
    let other = std::thread::spawn(|| count((0..20_000u64).map(|i| i * 7919 % 1009)));

    assert_eq!(count((0..5000).map(|i| (i % 1009).to_string())), other.join().unwrap());
}
