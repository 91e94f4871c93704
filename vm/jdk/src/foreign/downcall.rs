//! Calls from Java to C. `MethodHandle.linkToNative` jumps to the stub that is made here.

use ijen_runtime::{BootField, CCall, Downcall, Handle, Thread, vm};

use super::{INTEGER_ARGUMENTS, INTEGER_RESULTS, places};

static PARAMETERS: BootField = BootField::new("java/lang/invoke/MethodType", "ptypes");
static RESULT: BootField = BootField::new("java/lang/invoke/MethodType", "rtype");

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
    let call = Downcall {
        arguments: places_of_arguments
            .map(|(index, place)| (parameter(index).mirrored_class().basic_type, place))
            .collect(),
        results: places(thread, results, &INTEGER_RESULTS),
        result: part(&RESULT).mirrored_class().basic_type,
        is_critical: !needs_transition,
    };
    vm().executor().c_call_stub(CCall::Foreign(call)) as i64
}
