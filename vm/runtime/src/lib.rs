//! Loading, linking, threads, monitors, frames and exceptions.
