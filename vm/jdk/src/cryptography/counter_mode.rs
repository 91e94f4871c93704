//! AES in counter mode, which is half of GCM too.

use aes::cipher::{BlockCipherEncrypt, KeyInit, consts::U16};
use aes::{Aes128Enc, Aes192Enc, Aes256Enc, Block};
use ijen_runtime::{Handle, JResult, Thread, Value};

use super::{BLOCK, field, part};
use crate::java;
use crate::reflect::boot_fields;

const COUNTER_MODE: &str = "com/sun/crypto/provider/CounterMode";

boot_fields!("com/sun/crypto/provider/FeedbackCipher": CIPHER "embeddedCipher");
boot_fields!("com/sun/crypto/provider/CounterMode": COUNTER "counter", KEY_STREAM "encryptedCounter", USED "used");
boot_fields!("com/sun/crypto/provider/AESCrypt": KEY "lastKey");

pub fn crypt(
    thread: &mut Thread,
    mode: Handle,
    input: Handle,
    from: i32,
    length: i32,
    output: Handle,
    to: i32,
) -> JResult<Value> {
    let cipher =
        Some(field(thread, mode, &CIPHER)).filter(|it| *it.class().name == *b"com/sun/crypto/provider/AESCrypt");
    let key = cipher.and_then(|cipher| cipher.get_ref(thread, KEY.offset()));
    let job = Job { mode, input, from: from as usize, length: length as usize, output, to: to as usize };
    match key.map(|key| (key, key.length())) {
        Some((key, 16)) => job.run(thread, Aes128Enc::new(part::<u8, 16>(thread, key, 0).into())),
        Some((key, 24)) => job.run(thread, Aes192Enc::new(part::<u8, 24>(thread, key, 0).into())),
        Some((key, 32)) => job.run(thread, Aes256Enc::new(part::<u8, 32>(thread, key, 0).into())),
        _ => {
            let arguments = [mode.into(), input.into(), from.into(), length.into(), output.into(), to.into()];
            return java::call(thread, COUNTER_MODE, "implCrypt([BII[BI)I", &arguments);
        }
    }
    Ok(length.into())
}

struct Job {
    mode: Handle,
    input: Handle,
    from: usize,
    length: usize,
    output: Handle,
    to: usize,
}

impl Job {
    /// A call may start and end inside a block, whose key stream stays in the mode.
    fn run(mut self, thread: &mut Thread, cipher: impl BlockCipherEncrypt<BlockSize = U16>) {
        let [counter, stream] = [&COUNTER, &KEY_STREAM].map(|it| field(thread, self.mode, it));
        let (mut next, mut last) =
            (u128::from_be_bytes(*part(thread, counter, 0)), *part::<u8, BLOCK>(thread, stream, 0));
        let mut used = self.mode.get::<u32>(USED.offset()) as usize;
        let mut unused = last;
        used += self.apply(thread, &mut unused[used..]);
        let mut batch = [Block::default(); 64];
        while self.length > 0 {
            thread.poll();
            let count = self.length.div_ceil(BLOCK).min(batch.len());
            for block in &mut batch[..count] {
                (*block, next) = (next.to_be_bytes().into(), next.wrapping_add(1));
            }
            cipher.encrypt_blocks(&mut batch[..count]);
            last = batch[count - 1].into();
            used = self.apply(thread, Block::slice_as_flattened_mut(&mut batch[..count])) - (count - 1) * BLOCK;
        }
        counter.write_elements(0, &next.to_be_bytes());
        stream.write_elements(0, &last);
        self.mode.set(USED.offset(), used as u32);
    }

    /// Returns how much of the key stream it has used up.
    fn apply(&mut self, thread: &Thread, stream: &mut [u8]) -> usize {
        let count = stream.len().min(self.length);
        let input = &self.input.elements::<u8>(thread)[self.from..][..count];
        stream.iter_mut().zip(input).for_each(|(byte, input)| *byte ^= input);
        self.output.write_elements(self.to, &stream[..count]);
        (self.from, self.to, self.length) = (self.from + count, self.to + count, self.length - count);
        count
    }
}
