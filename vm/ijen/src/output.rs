//! Directs the VM's own lines as the options ask, and prints what there is to say about the options themselves.

use ijen_runtime::log::{self, log, warn};

use crate::options::{OptionError, Settings, listing};

/// What `settings` does not speak of stays as it is, so this also serves flags for a VM that has booted.
pub fn begin(settings: &Settings) -> Result<(), OptionError> {
    let output = &settings.output;
    if output.to_standard_error {
        log::send_log_to_standard_error();
    }
    if output.without_warnings {
        log::silence_warnings();
    }
    settings.warnings.iter().for_each(warn);
    if output.prints_given_flags {
        settings.advanced_flags.iter().for_each(|flag| log(format_args!("VM option '{flag}'")));
    }
    if output.prints_set_flags {
        log(listing::command_line(settings));
    }
    if output.prints_all_flags {
        log(listing::table(settings));
    }
    if !settings.logs.outputs.is_empty() {
        log::open_logs(&settings.logs.outputs).map_err(OptionError::Vm)?;
    }
    Ok(())
}
