//! `Math.sin` and its kin, which every level gets from the C library, so that they all give the same bits.
//!
//! Its functions are within the one ulp that `Math` allows, and several times faster than those of `StrictMath`.

use ijen_abi::Intrinsic;

use super::install;
use crate::masm::Masm;

/// The entry that serves in place of the method's bytecode. `None` for any other intrinsic.
pub fn elementary_entry(intrinsic: Intrinsic) -> Option<usize> {
    macro_rules! unary {
        ($name:ident) => {{
            extern "C" fn $name(x: f64) -> f64 {
                x.$name()
            }
            $name as *const ()
        }};
    }
    let function = match intrinsic {
        Intrinsic::Sin => sin as *const (),
        Intrinsic::Cos => cos as *const (),
        Intrinsic::Exp => unary!(exp),
        Intrinsic::Log => unary!(ln),
        Intrinsic::Pow => pow as *const (),
        _ => return None,
    };
    // Both conventions pass and return doubles in the same registers.
    let mut masm = Masm::new(64);
    masm.enter_frame();
    masm.call_function(function as usize);
    masm.leave_frame();
    masm.ret();
    Some(install(masm).address())
}

/// Beyond this, glibc reduces an angle with too few digits of pi: near a multiple of pi/2 it is off by hundreds of ulps.
const LARGE_ANGLE: f64 = 1e8;

extern "C" fn sin(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.sin() } else { libm::sin(x) }
}

extern "C" fn cos(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.cos() } else { libm::cos(x) }
}

extern "C" fn pow(x: f64, y: f64) -> f64 {
    match y {
        // Level 4 relies on this.
        2.0 => x * x,
        // As on HotSpot, this is the very result of `Math.sqrt`.
        0.5 if x > 0.0 => x.sqrt(),
        // In C these are one.
        _ if x.abs() == 1.0 && !y.is_finite() => f64::NAN,
        // In C this is NaN for a signalling NaN.
        0.0 => 1.0,
        _ => x.powf(y),
    }
}
