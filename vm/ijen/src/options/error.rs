//! Why a command line is refused, in the words of `java`.

/// `java` words its complaints in one of three ways, by how far it has got.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("Error: {0}")]
    Launcher(String),
    #[error(
        "{0}\nError: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit."
    )]
    Vm(String),
    #[error("Error occurred during initialization of VM\n{0}")]
    Initialization(String),
}
