//! The inner loops of the library's digests, ciphers and modular powers, whose instructions bytecode cannot express.
//!
//! The library has checked the arrays and offsets before it calls any of these.

mod counter_mode;
mod montgomery;

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use ijen_runtime::{BootField, Handle, Primitive, Thread};
use sha2::block_api::{compress256, compress512};

use crate::natives::{Natives, natives};
use crate::reflect::boot_fields;

const BLOCK: usize = size_of::<aes::Block>();

boot_fields!("sun/security/provider/SHA": SHA1_STATE "state");
boot_fields!("sun/security/provider/SHA2": SHA256_STATE "state");
boot_fields!("sun/security/provider/SHA5": SHA512_STATE "state");

pub const NATIVES: Natives = natives! {
    "sun/security/provider/SHA" {
        "implCompress0" => |thread: &mut Thread, digest: Handle, input: Handle, at: i32| {
            compress(thread, digest, &SHA1_STATE, input, at, sha1::block_api::compress)
        },
    }
    "sun/security/provider/SHA2" {
        "implCompress0" => |thread: &mut Thread, digest: Handle, input: Handle, at: i32| {
            compress(thread, digest, &SHA256_STATE, input, at, compress256)
        },
    }
    "sun/security/provider/SHA5" {
        "implCompress0" => |thread: &mut Thread, digest: Handle, input: Handle, at: i32| {
            compress(thread, digest, &SHA512_STATE, input, at, compress512)
        },
    }
    "com/sun/crypto/provider/GHASH" {
        "processBlocks" => ghash,
    }
    "com/sun/crypto/provider/CounterMode" {
        "implCrypt" => counter_mode::crypt,
    }
    "java/math/BigInteger" {
        "implMontgomeryMultiply" => montgomery::multiply,
        "implMontgomerySquare" => montgomery::square,
    }
};

#[inline]
fn part<T: Primitive, const N: usize>(thread: &Thread, array: Handle, at: i32) -> &[T; N] {
    array.elements(thread)[at as usize..].first_chunk().expect("the library has checked the range")
}

#[inline]
fn field(thread: &Thread, object: Handle, field: &BootField) -> Handle {
    object.get_ref(thread, field.offset()).expect("the constructor sets the field")
}

fn compress<T: Primitive, const WORDS: usize, const BYTES: usize>(
    thread: &Thread,
    digest: Handle,
    state: &BootField,
    input: Handle,
    at: i32,
    function: impl Fn(&mut [T; WORDS], &[[u8; BYTES]]),
) {
    let state = field(thread, digest, state);
    let mut words = *part(thread, state, 0);
    function(&mut words, std::slice::from_ref(part(thread, input, at)));
    state.write_elements(0, &words);
}

fn ghash(thread: &mut Thread, input: Handle, at: i32, count: i32, state: Handle, key: Handle) {
    thread.in_pieces(BLOCK * count as usize, false, |thread, piece| {
        let join = |array| part::<u64, 2>(thread, array, 0).iter().fold(0, |all, &half| all << 64 | u128::from(half));
        let bytes = &input.elements::<u8>(thread)[at as usize..][piece];
        let (&first, rest) = bytes.split_first_chunk().expect("a piece has whole blocks");
        // The hash can only start from zero, and adds its state to each block.
        let mut hash = GHash::new(&join(key).to_be_bytes().into());
        hash.update(&[(u128::from_be_bytes(first) ^ join(state)).to_be_bytes().into()]);
        hash.update_padded(rest);
        let result = u128::from_be_bytes(hash.finalize().into());
        state.write_elements(0, &[(result >> 64) as u64, result as u64]);
    });
}
