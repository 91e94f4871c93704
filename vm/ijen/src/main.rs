//! `ijen`, a stand-in for `java`.
//!
//! It does without the start-up code of Rust's standard library. That code parses `/proc/self/maps` to install fault
//! handlers which the VM replaces, and calls `signal`, which makes a preloaded `libjsig` print a warning.

#![no_main]

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    // SAFETY: an action of all zeros is valid, and the other calls take no pointers but a C string.
    unsafe {
        let ignore = libc::sigaction { sa_sigaction: libc::SIG_IGN, ..std::mem::zeroed() };
        libc::sigaction(libc::SIGPIPE, &ignore, std::ptr::null_mut());
        // A standard stream that is closed would lend its number to the first file that is opened.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    ijen::main(std::env::args_os().skip(1))
}
