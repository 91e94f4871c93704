//! As much of a VM as compiled code needs to run: a region at a non-zero base, methods and a thread.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};

use ijen_abi::{ClassHeader, MethodHeader, ThreadHeader, region};
use ijen_codegen::{Backend, Code, CodeSpace, Environment, LinkCell, ObjectPlace, Routine};
use ijen_optimizer::Site;
use ijen_optimizer::ir::{ClassId, Graph, MethodId, ObjectId};

static BACKEND: LazyLock<Backend> = LazyLock::new(|| {
    let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new mapping, which only these tests use.
    unsafe {
        let base = libc::mmap(std::ptr::null_mut(), region::HEAP.start, protection, flags, -1, 0);
        assert_ne!(base, libc::MAP_FAILED);
        region::set_base(base as usize);
        let code = base as usize + region::OPTIMIZED_CODE.start..base as usize + region::OPTIMIZED_CODE.end;
        Backend::new(CodeSpace::new(code, |_| true), true)
    }
});

pub struct Machine;

impl Machine {
    pub fn new() -> Machine {
        LazyLock::force(&BACKEND);
        Machine
    }

    /// A method whose entry jumps to `address`.
    pub fn method(&self, address: usize) -> MethodId {
        static USED: AtomicU32 = AtomicU32::new(0);
        let offset = USED.fetch_add(128, Ordering::Relaxed);
        let (method, entry) =
            (MethodId(region::METADATA.start as u32 + offset), region::STUB_CODE.start as u32 + offset);
        // mov rax, address; jmp rax
        let jump = [&[0x48, 0xb8][..], &address.to_le_bytes(), &[0xff, 0xe0]].concat();
        // SAFETY: nothing else has this part of the region.
        unsafe { (region::address(entry) as *mut u8).copy_from(jump.as_ptr(), jump.len()) };
        self.method_header(method).entry.store(entry, Ordering::Relaxed);
        method
    }

    pub fn compile(&self, graph: &Graph) -> Code {
        BACKEND.compile(graph, self).expect("there is room")
    }

    /// Calls code as a template does.
    pub fn run(&self, code: &Code, integers: [u64; 5], floats: [f64; 8], on_stack: [u64; 4]) -> u64 {
        let thread = ThreadHeader::default();
        let returned: u64;
        // SAFETY: the code keeps to the Java convention, and every register that it may change is declared or saved.
        unsafe {
            std::arch::asm!(
                "push rbx", "push rbx",
                "push [r12 + 24]", "push [r12 + 16]", "push [r12 + 8]", "push [r12]",
                "call rax",
                "add rsp, 40", "pop rbx",
                inout("rax") code.range.start as u64 => returned,
                inout("r12") on_stack.as_ptr() => _, out("r13") _, out("r14") _, in("r15") &thread,
                in("rdi") 0, in("rsi") integers[0], in("rdx") integers[1], in("rcx") integers[2],
                in("r8") integers[3], in("r9") integers[4],
                in("xmm0") floats[0], in("xmm1") floats[1], in("xmm2") floats[2], in("xmm3") floats[3],
                in("xmm4") floats[4], in("xmm5") floats[5], in("xmm6") floats[6], in("xmm7") floats[7],
                clobber_abi("C"),
            );
        }
        returned
    }
}

impl Environment for Machine {
    fn class_header(&self, class: ClassId) -> &ClassHeader {
        panic!("no graph here has the class {class}")
    }

    fn method_header(&self, method: MethodId) -> &MethodHeader {
        // SAFETY: zeroes are a valid header.
        unsafe { &*(region::address(method.0) as *const MethodHeader) }
    }

    fn object_place(&self, object: ObjectId) -> ObjectPlace {
        panic!("no graph here has the object {object}")
    }

    /// No test reaches a routine.
    fn stub(&self, _: Routine) -> u32 {
        region::STUB_CODE.end as u32 - 16
    }

    fn link_cell(&self, site: Site) -> &LinkCell {
        panic!("no graph here has the unresolved instruction {site:?}")
    }

    fn countdown(&self, _: Site) -> Option<&AtomicI32> {
        None
    }
}
