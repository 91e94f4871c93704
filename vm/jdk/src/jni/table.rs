//! The function table of `JNIEnv`, in the order of `jni.h`.

use std::sync::LazyLock;

use super::{arrays, classes, invocation, members, references, strings};

const LENGTH: usize = 236;

/// `[a, b; 3]` is `a` and `b`, three times over.
macro_rules! table {
    ($([$($function:expr),* $(; $times:literal)?])*) => {
        [$([$($function as *const () as usize),*].repeat(1 $(* $times)?)),*].concat()
    };
}

/// One instance of a function for each primitive type, from `boolean` to `double`.
macro_rules! by_size {
    ($function:ident) => {
        table! {
            [arrays::$function::<u8>; 2] [arrays::$function::<u16>; 2]
            [arrays::$function::<u32>, arrays::$function::<u64>; 2]
        }
    };
}

pub fn address() -> usize {
    static TABLE: LazyLock<[usize; LENGTH]> = LazyLock::new(|| build().try_into().expect("the table is complete"));
    TABLE.as_ptr() as usize
}

fn build() -> Vec<usize> {
    use members::{STATIC, VIRTUAL};

    let reserved = vec![0; 4];
    let before_elements = table! {
        [invocation::version, classes::define, classes::find]
        [members::method_from_reflected, members::field_from_reflected, members::method_to_reflected]
        [classes::superclass, classes::is_assignable, members::field_to_reflected]
        [references::throw, references::throw_new, references::exception_occurred, references::exception_describe]
        [references::exception_clear, references::fatal_error]
        [references::push_local_frame, references::pop_local_frame, references::new_global]
        [references::delete_global_or_weak, references::delete_local, references::is_same, references::new_local]
        [references::ensure_local_capacity]
        [classes::allocate, members::new_variadic, members::new_list, members::new_array]
        [classes::class_of, classes::is_instance]

        [members::method_id::<false>]
        [members::call_variadic::<VIRTUAL>, members::call_list::<VIRTUAL>, members::call_array::<VIRTUAL>; 10]
        [members::nonvirtual_variadic, members::nonvirtual_list, members::nonvirtual_array; 10]
        [members::field_id::<false>] [members::get_field; 9] [members::set_field; 9]
        [members::method_id::<true>]
        [members::call_variadic::<STATIC>, members::call_list::<STATIC>, members::call_array::<STATIC>; 10]
        [members::field_id::<true>] [members::get_field; 9] [members::set_field; 9]

        [strings::new, strings::length, strings::chars, strings::release]
        [strings::new_utf, strings::utf_length, strings::utf_chars, strings::release]
        [arrays::length, arrays::new_objects, arrays::get_object, arrays::set_object]
        [arrays::new_primitives::<b'Z'>, arrays::new_primitives::<b'B'>, arrays::new_primitives::<b'C'>]
        [arrays::new_primitives::<b'S'>, arrays::new_primitives::<b'I'>, arrays::new_primitives::<b'J'>]
        [arrays::new_primitives::<b'F'>, arrays::new_primitives::<b'D'>]
    };
    let elements = [by_size!(elements), by_size!(release_elements), by_size!(get_region), by_size!(set_region)];
    let after_elements = table! {
        [classes::register_natives, classes::unregister_natives]
        [references::monitor_enter, references::monitor_exit, invocation::get_java_vm]
        [strings::get_region, strings::get_utf_region]
        [arrays::enter_critical, arrays::leave_critical, strings::chars, strings::release]
        [references::new_weak, references::delete_global_or_weak, references::exception_check]
        [arrays::new_direct_buffer, arrays::direct_buffer_address, arrays::direct_buffer_capacity]
        [references::kind, classes::module, classes::is_virtual_thread, strings::utf_length_as_long]
    };
    [reserved, before_elements, elements.concat(), after_elements].concat()
}
