//! Both builds of each vector kernel against a plain loop, at every length around a vector's and at the end of a page.

use ijen_classfile::BasicType;
use ijen_codegen::kernels::address;
use ijen_optimizer::ir::Kernel;

const PAGE: usize = 4096;

/// Calls each build that this processor can run, and gives the low half of their common result.
fn call(kernel: Kernel, args: [usize; 4]) -> i32 {
    let results = [false, is_x86_feature_detected!("avx2")].map(|avx2| {
        // SAFETY: every kernel here takes at most four integer arguments.
        let routine: extern "C" fn(usize, usize, usize, usize) -> i32 =
            unsafe { std::mem::transmute(address(kernel, avx2)) };
        routine(args[0], args[1], args[2], args[3])
    });
    assert_eq!(results[0], results[1], "{kernel:?}");
    results[0]
}

/// A page after which nothing can be read.
fn last_page() -> &'static mut [u8] {
    // SAFETY: a new mapping of two pages, which is never unmapped.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let start = libc::mmap(std::ptr::null_mut(), 2 * PAGE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        assert_eq!(libc::mprotect(start.add(PAGE), PAGE, libc::PROT_NONE), 0);
        std::slice::from_raw_parts_mut(start.cast(), PAGE)
    }
}

#[test]
fn searches_find_the_first_match_and_stay_in_their_page() {
    let (page, plain, part) = (last_page(), [b'a'; 100], [b'a', 0xe9, b'a']);
    for (count, slack) in (0..100).flat_map(|count| [(count, 0), (count, 40)]) {
        for odd in 0..=count {
            // What lies beyond the bytes would match.
            page.fill(0xe9);
            let text = &mut page[PAGE - slack - count..][..count];
            text.fill(b'a');
            text.get_mut(odd).into_iter().for_each(|byte| *byte = 0xe9);
            let (start, found) = (text.as_ptr() as usize, if odd < count { odd as i32 } else { -1 });
            assert_eq!(call(Kernel::Mismatch, [start, plain.as_ptr() as usize, count, 0]), found);
            assert_eq!(call(Kernel::FindByte, [start, count, 0xe9, 0]), found);
            assert_eq!(call(Kernel::CountPositives, [start, count, 0, 0]), odd as i32);
            let expected = text.windows(3).position(|window| window == part).map_or(-1, |index| index as i32);
            assert_eq!(call(Kernel::FindBytes, [start, count, part.as_ptr() as usize, 3]), expected);
        }
    }
}

#[test]
fn hashes_and_conversions_agree_with_plain_loops() {
    let chars: Vec<u16> = (0..140_u16).map(|index| index * 2).collect();
    let bytes: Vec<u8> = chars.iter().map(|&char| char as u8).collect();
    for count in 0..chars.len() {
        let hash = |widen: fn(u8) -> i32| {
            bytes[..count].iter().fold(7_i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(widen(byte)))
        };
        let args = [bytes.as_ptr() as usize, count, 7, 0];
        assert_eq!(call(Kernel::Hash(BasicType::Boolean), args), hash(i32::from));
        assert_eq!(call(Kernel::Hash(BasicType::Byte), args), hash(|byte| (byte as i8).into()));
        call(Kernel::Crc32c, args);

        let (mut narrow, fitting) = (vec![0_u8; count], count.min(128));
        let args = [chars.as_ptr() as usize, narrow.as_mut_ptr() as usize, count, 0xff];
        assert_eq!(call(Kernel::Compress, args), fitting as i32);
        assert_eq!(narrow, [&bytes[..fitting], &vec![0; count - fitting]].concat());
    }
    assert_eq!(!call(Kernel::Crc32c, [b"123456789".as_ptr() as usize, 9, usize::MAX, 0]) as u32, 0xe306_9283);
}
