//! The one table of library methods that the templates or the optimizer treat specially. Each also works without that
//! treatment, through its bytecode or its native, except the signature-polymorphic ones and those whose bytecode is
//! [replaced](Intrinsic::replaces_bytecode).

macro_rules! intrinsics {
    ($($($class:literal)|+ { $($variant:ident = $($name:literal)|+ $descriptor:literal,)* })*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum Intrinsic {
            $($($variant,)*)*
        }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$($(Intrinsic::$variant,)*)*];

            pub fn name(self) -> &'static str {
                [$($(stringify!($variant),)*)*][self as usize]
            }

            /// The intrinsics of a boot class, with their names and descriptors. An empty descriptor matches any.
            pub fn of_class(class: &[u8]) -> &'static [(Intrinsic, &'static [u8], &'static [u8])] {
                match class {
                    $($($class)|+ => &[$($((Intrinsic::$variant, $name, $descriptor),)+)*],)*
                    _ => &[],
                }
            }
        }
    };
}

impl Intrinsic {
    /// Whether level 4 builds operations for it. The others have a stub or a native that every level calls, or link.
    pub fn is_expanded(self) -> bool {
        use Intrinsic::*;
        let is_in_a_stub =
            matches!(self, ScopedValueCache | SetScopedValueCache | LetEscape | NotifyDebugger | Sin | Cos | Exp | Log);
        let is_in_a_native = matches!(self, Montgomery | Cryptography | CompileForm | BuildClass);
        let links =
            matches!(self, InvokeBasic | LinkToVirtual | LinkToStatic | LinkToSpecial | LinkToInterface | LinkToNative);
        !(is_in_a_stub || is_in_a_native || links)
    }

    /// Whether no level may run the method's bytecode, since its replacement can give another result.
    pub fn replaces_bytecode(self) -> bool {
        matches!(self, Self::Sin | Self::Cos | Self::Exp | Self::Log | Self::Pow)
    }
}

intrinsics! {
    b"java/lang/Object" {
        ObjectInit = b"<init>" b"()V",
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
        GetSuperclass = b"getSuperclass" b"",
    }
    b"java/lang/Thread" {
        CurrentThread = b"currentThread" b"",
        CurrentCarrierThread = b"currentCarrierThread" b"",
        OnSpinWait = b"onSpinWait" b"",
        ScopedValueCache = b"scopedValueCache" b"",
        SetScopedValueCache = b"setScopedValueCache" b"",
        LetEscape = b"ensureMaterializedForStackWalk" b"",
    }
    b"java/lang/VirtualThread" {
        NotifyDebugger = b"notifyJvmtiStart" | b"notifyJvmtiEnd" | b"notifyJvmtiMount" | b"notifyJvmtiUnmount"
            | b"notifyJvmtiDisableSuspend" b"",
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
    b"java/lang/Math" {
        Abs = b"abs" b"",
        Min = b"min" b"",
        Max = b"max" b"",
        Floor = b"floor" b"",
        Ceil = b"ceil" b"",
        Rint = b"rint" b"",
        Sin = b"sin" b"",
        Cos = b"cos" b"",
        Exp = b"exp" b"",
        Log = b"log" b"",
        Pow = b"pow" b"",
        Fma = b"fma" b"",
        MultiplyExact = b"multiplyExact" b"(JJ)J",
        MultiplyHigh = b"multiplyHigh" b"",
        UnsignedMultiplyHigh = b"unsignedMultiplyHigh" b"",
    }
    b"java/lang/Integer" | b"java/lang/Long" {
        LeadingZeros = b"numberOfLeadingZeros" b"",
        TrailingZeros = b"numberOfTrailingZeros" b"",
        BitCount = b"bitCount" b"",
        ReverseBytes = b"reverseBytes" b"",
        RotateLeft = b"rotateLeft" b"",
        RotateRight = b"rotateRight" b"",
        ValueOf = b"valueOf" b"",
    }
    b"java/lang/StringLatin1" {
        BytesEqual = b"equals" b"([B[B)Z",
        IndexOfByte = b"indexOfChar" b"",
        IndexOfBytes = b"indexOf" b"([BI[BII)I",
        Inflate = b"inflate" b"([BI[CII)V",
    }
    b"java/lang/StringCoding" {
        CountPositives = b"countPositives" b"([BII)I",
        EncodeAscii = b"implEncodeAsciiArray" b"([CI[BII)I",
    }
    b"java/util/zip/CRC32" {
        Crc32 = b"updateBytes0" b"",
        Crc32Byte = b"update" b"(II)I",
    }
    b"java/util/zip/CRC32C" {
        Crc32c = b"updateBytes" b"",
    }
    b"java/util/DualPivotQuicksort" {
        SortInts = b"sort" b"(Ljava/util/DualPivotQuicksort$Sorter;[IIII)V",
        SortLongs = b"sort" b"(Ljava/util/DualPivotQuicksort$Sorter;[JIII)V",
    }
    b"java/math/BigInteger" {
        MultiplyToLen = b"implMultiplyToLen" b"",
        SquareToLen = b"implSquareToLen" b"",
        Montgomery = b"implMontgomeryMultiply" | b"implMontgomerySquare" b"",
    }
    b"java/lang/StringUTF16" {
        GetChar = b"getChar" b"",
        PutChar = b"putChar" b"",
        Compress = b"compress" b"([CI[BII)I",
    }
    b"java/lang/ref/Reference" {
        RefersTo = b"refersTo0" b"",
        ReachabilityFence = b"reachabilityFence" b"",
    }
    b"jdk/internal/reflect/Reflection" {
        GetCallerClass = b"getCallerClass" b"",
    }
    b"java/lang/reflect/Array" {
        NewArray = b"newArray" b"",
        ArrayLength = b"getLength" b"",
    }
    b"jdk/internal/util/ArraysSupport" {
        VectorizedMismatch = b"vectorizedMismatch" b"",
        VectorizedHashCode = b"vectorizedHashCode" b"",
    }
    b"jdk/internal/util/Preconditions" {
        CheckIndex = b"checkIndex" b"",
    }
    b"jdk/internal/misc/Unsafe" {
        UnsafeGet = b"getBoolean" | b"getByte" | b"getShort" | b"getChar" | b"getInt" | b"getLong" | b"getFloat"
            | b"getDouble" | b"getReference" | b"getShortUnaligned" | b"getCharUnaligned" | b"getIntUnaligned"
            | b"getLongUnaligned" b"",
        UnsafePut = b"putBoolean" | b"putByte" | b"putShort" | b"putChar" | b"putInt" | b"putLong" | b"putFloat"
            | b"putDouble" | b"putReference" | b"putShortUnaligned" | b"putCharUnaligned" | b"putIntUnaligned"
            | b"putLongUnaligned" b"",
        UnsafeGetVolatile = b"getBooleanVolatile" | b"getByteVolatile" | b"getShortVolatile" | b"getCharVolatile"
            | b"getIntVolatile" | b"getLongVolatile" | b"getFloatVolatile" | b"getDoubleVolatile"
            | b"getReferenceVolatile" b"",
        UnsafePutVolatile = b"putBooleanVolatile" | b"putByteVolatile" | b"putShortVolatile" | b"putCharVolatile"
            | b"putIntVolatile" | b"putLongVolatile" | b"putFloatVolatile" | b"putDoubleVolatile"
            | b"putReferenceVolatile" b"",
        UnsafePutRelease = b"putIntRelease" | b"putLongRelease" | b"putReferenceRelease" | b"putIntOpaque"
            | b"putLongOpaque" | b"putReferenceOpaque" b"",
        CompareAndSet = b"compareAndSetInt" | b"compareAndSetLong" | b"compareAndSetReference" b"",
        CompareAndExchange = b"compareAndExchangeInt" | b"compareAndExchangeLong" | b"compareAndExchangeReference" b"",
        GetAndAdd = b"getAndAddInt" | b"getAndAddLong" b"",
        GetAndSet = b"getAndSetInt" | b"getAndSetLong" | b"getAndSetReference" b"",
        OrderingFence = b"loadFence" | b"storeFence" | b"storeStoreFence" b"",
        FullFence = b"fullFence" b"",
        AllocateInstance = b"allocateInstance" b"",
    }
    b"sun/security/provider/SHA" | b"sun/security/provider/SHA2" | b"sun/security/provider/SHA5"
    | b"com/sun/crypto/provider/GHASH" | b"com/sun/crypto/provider/CounterMode" {
        Cryptography = b"implCompress0" | b"processBlocks" | b"implCrypt" b"",
    }
    b"java/util/Base64$Encoder" {
        EncodeBase64 = b"encodeBlock" b"",
    }
    b"java/util/Base64$Decoder" {
        DecodeBase64 = b"decodeBlock" b"",
    }
    b"java/lang/invoke/LambdaForm" {
        CompileForm = b"compileToBytecode" b"",
    }
    b"java/lang/classfile/ClassFile" {
        BuildClass = b"build" b"(Ljava/lang/constant/ClassDesc;Ljava/util/function/Consumer;)[B",
    }
    b"java/lang/invoke/MethodHandleImpl" {
        IsCompileConstant = b"isCompileConstant" b"",
        ProfileBoolean = b"profileBoolean" b"",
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
