// SPDX-License-Identifier: GPL-2.0
//! Stacks that are deep and large, with formatting and allocation at the leaves.
use std::collections::BTreeMap;

#[inline(never)]
fn descend(depth: usize, seed: usize) -> usize {
    let mut scratch = [seed; 64];
    if depth == 0 {
        let words: BTreeMap<_, _> = (0..500).map(|i| (format!("{}", i * seed), i)).collect();
        return words.len();
    }
    let below = descend(depth - 1, seed + 1);
    scratch[below % 64] = depth;
    scratch.iter().sum::<usize>() % 1000 + below
}

fn main() {
    let rounds: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let total: usize = (0..rounds).map(|round| descend(round % 60, round)).sum();
    println!("{}", total);
}
