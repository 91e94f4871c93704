//! Searches in which each question costs a run of a JVM.

use std::ops::Range;

use anyhow::Result;

/// Removes ever smaller runs of `items` for as long as the rest is `enough`.
pub fn minimize<T: Clone>(mut items: Vec<T>, mut enough: impl FnMut(&[T]) -> Result<bool>) -> Result<Vec<T>> {
    let mut step = items.len().div_ceil(2);
    while step > 0 {
        // From the end, because uses tend to follow what they use.
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(step);
            let rest = [&items[..start], &items[end..]].concat();
            if enough(&rest)? {
                items = rest;
            }
            end = start;
        }
        step = if step == 1 { 0 } else { step.div_ceil(2) };
    }
    Ok(items)
}

/// The least number of the range for which `holds`, or else its end, given that it holds from there on.
pub fn first_true(mut range: Range<usize>, mut holds: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end - 1);
        if holds(middle)? { range.end = middle } else { range.start = middle + 1 }
    }
    Ok(range.end)
}
