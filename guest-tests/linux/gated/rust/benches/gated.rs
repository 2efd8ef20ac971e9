// SPDX-License-Identifier: MIT
// Two cases for Criterion.
use criterion::{black_box, criterion_group, criterion_main, Criterion};

const ROUNDS: u32 = 1000;

#[inline(never)]
fn checksum(mut sum: u32) -> u32 {
    for _ in 0..ROUNDS {
        sum = sum.wrapping_mul(31).wrapping_add(sum >> 7);
    }
    sum
}

fn cases(criterion: &mut Criterion) {
    criterion.bench_function("sums", |b| b.iter(|| checksum(black_box(1))));
    criterion.benchmark_group("sorts").bench_function("n (100)", |b| {
        b.iter(|| {
            let mut numbers: Vec<u32> = (0..100u32).map(|i| i.wrapping_mul(2654435761)).collect();
            numbers.sort();
            numbers
        })
    });
}

criterion_group!(benches, cases);
criterion_main!(benches);
