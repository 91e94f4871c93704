//! `-XX:+PrintCodeCache`, under HotSpot's names for the three segments.

use std::ops::Range;

use ijen_abi::region;

use crate::code_cache::{History, method_code_limit, segment_bytes};

fn fill(size: usize, used: usize, peak: usize, separator: &str) -> String {
    let figures = [("size", size), ("used", used), ("max_used", peak), ("free", size.saturating_sub(used))];
    figures.map(|(name, bytes)| format!("{name}={}Kb", bytes.div_ceil(1024))).join(separator)
}

fn segment(name: &str, range: Range<usize>, size: usize, used: usize, peak: usize) -> String {
    let start = region::base() + range.start;
    let bounds = [start, start + peak, start + range.len()].map(|address| format!("{address:#018x}")).join(", ");
    format!("CodeHeap '{name}': {}\n bounds [{bounds}]\n", fill(size, used, peak, " "))
}

pub fn text(limit: usize, History { peaks, times_full, is_full }: History) -> String {
    let ([profiled, optimized], stubs) = (segment_bytes(), ijen_templates::stub_bytes());
    let state = if is_full { "disabled (not enough contiguous free space left)" } else { "enabled" };
    [
        segment("non-profiled nmethods", region::OPTIMIZED_CODE, limit.saturating_sub(profiled), optimized, peaks[1]),
        segment("profiled nmethods", region::TEMPLATE_CODE, method_code_limit(limit), profiled, peaks[0]),
        segment("non-nmethods", region::STUB_CODE, region::STUB_CODE.len(), stubs, stubs),
        format!("CodeCache: {}\n", fill(limit, profiled + optimized, peaks[0] + peaks[1], ", ")),
        format!(" full_count={times_full}\n"),
        format!(
            "Compilation: {state}, stopped_count={times_full}, restarted_count={}",
            times_full - u32::from(is_full)
        ),
    ]
    .concat()
}
