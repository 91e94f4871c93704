//! Threads of the operating system, without the costs and limits of Rust's own.

use std::ffi::{CString, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

/// What the kernel keeps of a thread's name.
const NAME_BYTES: usize = 15;

type Body = Box<dyn FnOnce() + Send>;

/// Starts a detached thread. Rust would also map a signal stack for it, which doubles the mappings that a thread takes
/// and so halves the threads that a process can have.
pub fn spawn(name: &str, stack_size: usize, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    extern "C" fn run(body: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` passes a box that it has given up.
        unsafe { Box::from_raw(body.cast::<Body>())() };
        std::ptr::null_mut()
    }
    let name = name.to_owned();
    let named = move || {
        set_name(&name);
        body();
    };
    let body: *mut Body = Box::into_raw(Box::new(Box::new(named)));
    let (mut attributes, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialized first, and the body is either run by the new thread or freed here.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size);
        let status = libc::pthread_create(id.as_mut_ptr(), attributes.as_ptr(), run, body.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if status != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(status));
        }
    }
    Ok(())
}

/// Names the calling thread for `top` and debuggers.
pub fn set_name(name: &str) {
    let name = CString::new(name[..name.floor_char_boundary(NAME_BYTES)].replace('\0', " ")).expect("it has no zero");
    // SAFETY: the name is a C string that is short enough.
    unsafe { libc::pthread_setname_np(libc::pthread_self(), name.as_ptr()) };
}

/// Has the calling thread detached from the VM when it ends. Unlike a Rust destructor, this can be asked for while the
/// thread's other destructors are running.
pub fn detach_at_exit() {
    extern "C" fn detach(_: *mut c_void) {
        crate::jni::detach_current();
    }
    static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the call only writes the key.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(detach)) };
        assert_eq!(status, 0, "the process has used up its thread-specific keys");
        key
    });
    // SAFETY: the key exists. Any value but null makes its destructor run.
    unsafe { libc::pthread_setspecific(*KEY, std::ptr::dangling::<u8>().cast()) };
}
