//! The one table of library methods that the templates or the optimizer treat specially. Each also works without that
//! treatment, through its bytecode or its native, except the signature-polymorphic ones.

macro_rules! intrinsics {
    ($($class:literal { $($variant:ident = $name:literal $descriptor:literal,)* })*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum Intrinsic {
            $($($variant,)*)*
        }

        impl Intrinsic {
            /// The intrinsics of a boot class, with their names and descriptors. An empty descriptor matches any.
            pub fn of_class(class: &[u8]) -> &'static [(Intrinsic, &'static [u8], &'static [u8])] {
                match class {
                    $($class => &[$((Intrinsic::$variant, $name, $descriptor),)*],)*
                    _ => &[],
                }
            }
        }
    };
}

intrinsics! {
    b"java/lang/Object" {
        GetClass = b"getClass" b"()Ljava/lang/Class;",
        HashCode = b"hashCode" b"()I",
        Clone = b"clone" b"()Ljava/lang/Object;",
    }
    b"java/lang/System" {
        ArrayCopy = b"arraycopy" b"",
        IdentityHashCode = b"identityHashCode" b"",
    }
    b"java/lang/Class" {
        IsInstance = b"isInstance" b"",
        IsAssignableFrom = b"isAssignableFrom" b"",
    }
    b"java/lang/Thread" {
        CurrentThread = b"currentThread" b"",
        CurrentCarrierThread = b"currentCarrierThread" b"",
    }
    b"java/lang/Float" {
        FloatToRawIntBits = b"floatToRawIntBits" b"",
        IntBitsToFloat = b"intBitsToFloat" b"",
    }
    b"java/lang/Double" {
        DoubleToRawLongBits = b"doubleToRawLongBits" b"",
        LongBitsToDouble = b"longBitsToDouble" b"",
    }
    b"java/lang/StrictMath" {
        StrictSqrt = b"sqrt" b"",
    }
    b"java/lang/invoke/MethodHandle" {
        InvokeBasic = b"invokeBasic" b"",
        LinkToVirtual = b"linkToVirtual" b"",
        LinkToStatic = b"linkToStatic" b"",
        LinkToSpecial = b"linkToSpecial" b"",
        LinkToInterface = b"linkToInterface" b"",
        LinkToNative = b"linkToNative" b"",
    }
}
