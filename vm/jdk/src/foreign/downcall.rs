//! Calls from Java to C.

use ijen_classfile::BasicType;
use ijen_runtime::{Arguments, BootField, Handle, Thread, Value};

use super::{INTEGER_ARGUMENTS, INTEGER_RESULTS, Place, in_return_buffer, places};
use crate::c;

static PLAN: BootField = BootField::new("jdk/internal/foreign/abi/NativeEntryPoint", "downcallStubAddress");
static PARAMETERS: BootField = BootField::new("java/lang/invoke/MethodType", "ptypes");
static RESULT: BootField = BootField::new("java/lang/invoke/MethodType", "rtype");

/// What the library calls a downcall stub.
struct Plan {
    arguments: Vec<(BasicType, Place)>,
    results: Vec<Place>,
    /// A C function may leave garbage above a narrow result, and the erased descriptor does not say how narrow.
    result: BasicType,
    /// The function is short, and may be given addresses in the heap, so the collector must wait for it.
    is_critical: bool,
}

#[expect(clippy::too_many_arguments, reason = "the native has them")]
pub fn make(
    thread: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Option<Handle>,
    results: Option<Handle>,
    _needs_return_buffer: bool,
    _captured_state: i32,
    needs_transition: bool,
) -> i64 {
    let part = |field: &BootField| method_type.get_ref(thread, field.offset()).expect("a method type is complete");
    let parameter = |index| part(&PARAMETERS).element(thread, index).expect("a parameter has a type");
    let places_of_arguments = places(thread, arguments, &INTEGER_ARGUMENTS).into_iter().enumerate();
    let plan = Plan {
        arguments: places_of_arguments
            .map(|(index, place)| (parameter(index).mirrored_class().basic_type, place))
            .collect(),
        results: places(thread, results, &INTEGER_RESULTS),
        result: part(&RESULT).mirrored_class().basic_type,
        is_critical: !needs_transition,
    };
    Box::into_raw(Box::new(plan)) as i64
}

pub fn free(_: &mut Thread, plan: i64) -> bool {
    // SAFETY: the library frees what `make` gave it once, when no call can use it any more.
    drop(unsafe { Box::from_raw(plan as *mut Plan) });
    true
}

/// `MethodHandle.linkToNative`, whose last argument is the `NativeEntryPoint`.
pub fn call(thread: &mut Thread, mut arguments: Arguments) -> Value {
    let entry_point = arguments.last_object().expect("the library appends the entry point");
    // SAFETY: the entry point holds what `make` returned, and keeps it from being freed.
    let plan = unsafe { &*(entry_point.get::<u64>(PLAN.offset()) as *const Plan) };

    let mut call = c::call::Arguments::default();
    let (mut function, mut return_buffer, mut captured_state) = (0, 0, 0);
    for &(of, place) in &plan.arguments {
        let bits = match of {
            // The offset follows, as an argument that goes nowhere.
            BasicType::Reference => {
                let base = arguments.object().map_or(0, |base| base.raw(thread).address() as u64);
                base.wrapping_add({ arguments }.word(BasicType::Long))
            }
            _ => arguments.word(of),
        };
        match place {
            Place::Integer(index) => call.registers.integers[index] = bits,
            Place::Float(index) => call.registers.floats[index] = bits,
            Place::Stack(index) => {
                call.stack.resize(call.stack.len().max(index + 1), 0);
                call.stack[index] = bits;
            }
            Place::Function => function = bits as usize,
            Place::ReturnBuffer => return_buffer = bits,
            Place::CapturedState => captured_state = bits,
            Place::Nowhere => {}
        }
    }

    // SAFETY: the program has vouched for the function and its descriptor, by calling a restricted method. The library
    // has checked that the segment for `errno`, which is all that Linux can capture, is large enough.
    let mut run = || unsafe {
        call.call(function);
        if captured_state != 0 {
            (captured_state as *mut i32).write_unaligned(*libc::__errno_location());
        }
    };
    if plan.is_critical {
        run()
    } else {
        thread.suspended(run)
    }

    let result = |place| match place {
        Place::Integer(index) => call.registers.integers[index],
        Place::Float(index) => call.registers.floats[index],
        _ => unreachable!("results come in registers"),
    };
    if return_buffer != 0 {
        for (place, offset) in in_return_buffer(&plan.results) {
            // SAFETY: the library sizes the buffer for these results.
            unsafe { (return_buffer as *mut u64).add(offset).write_unaligned(result(place)) };
        }
    }
    // SAFETY: a C function returns no reference.
    unsafe { Value::from_bits(thread, plan.result, plan.results.first().map_or(0, |&place| result(place))) }
}
