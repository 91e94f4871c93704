//! Allocation, barriers and the generational moving collector.
