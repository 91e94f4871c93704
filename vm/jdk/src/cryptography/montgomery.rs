//! The step of `BigInteger.modPow`, in 64-bit limbs.

use ijen_runtime::{Handle, Thread};
use smallvec::SmallVec;

/// Least significant first, unlike the library's ints.
type Limbs = SmallVec<[u64; 64]>;

pub fn square(thread: &mut Thread, x: Handle, modulus: Handle, length: i32, inverse: i64, product: Handle) -> Handle {
    multiply(thread, x, x, modulus, length, inverse, product)
}

/// `x * y / 2^(32 * length)` modulo `modulus`. The length is even, and `inverse * modulus` is -1 modulo 2^64.
pub fn multiply(
    thread: &mut Thread,
    x: Handle,
    y: Handle,
    modulus: Handle,
    length: i32,
    inverse: i64,
    product: Handle,
) -> Handle {
    let [x, y, modulus] = [x, y, modulus].map(|array| -> Limbs {
        let pairs = array.elements::<u32>(thread)[..length as usize].as_chunks().0;
        pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low)).collect()
    });
    for (index, limb) in reduced_product(&x, &y, &modulus, inverse as u64).iter().rev().enumerate() {
        product.write_elements(2 * index, &[(limb >> 32) as u32, *limb as u32]);
    }
    product
}

fn reduced_product(x: &[u64], y: &[u64], modulus: &[u64], inverse: u64) -> Limbs {
    let (mut limbs, mut top) = (Limbs::from_elem(0, x.len()), false);
    let (sum, y, modulus) = (&mut limbs[..], &y[..x.len()], &modulus[..x.len()]);
    for &factor in x {
        // Adds a multiple of the modulus that makes the lowest limb zero, and drops that limb.
        let (lowest, mut carry) = factor.carrying_mul(y[0], sum[0]);
        let multiple = lowest.wrapping_mul(inverse);
        let mut other_carry = multiple.carrying_mul(modulus[0], lowest).1;
        for index in 1..sum.len() {
            let limb;
            (limb, carry) = factor.carrying_mul_add(y[index], sum[index], carry);
            (sum[index - 1], other_carry) = multiple.carrying_mul_add(modulus[index], limb, other_carry);
        }
        (sum[x.len() - 1], top) = carry.carrying_add(other_carry, top);
    }
    while top || sum.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &other) in sum.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(other, borrow);
        }
        top &= !borrow;
    }
    limbs
}
