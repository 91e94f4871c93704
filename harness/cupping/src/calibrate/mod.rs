//! Measures the harness on faults that are planted in a copy of the VM.

pub mod checkout;
pub mod faults;
pub mod hunt;
pub mod subject;
pub mod triage;

/// Of at least one value.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
