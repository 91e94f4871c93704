//! The one table of opcodes: value, mnemonic, length, effect on the operand stack and whether it can throw.

use crate::Kind::{self, Double as D, Float as F, Int as I, Long as J, Reference as A};

/// What an instruction takes from the operand stack, deepest value first, and what it leaves there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub pops: &'static [Kind],
    pub push: Option<Kind>,
}

macro_rules! opcodes {
    (@effect varies) => { None };
    (@effect [$($pop:ident)* ->]) => { Some(Effect { pops: &[$($pop),*], push: None }) };
    (@effect [$($pop:ident)* -> $push:ident]) => { Some(Effect { pops: &[$($pop),*], push: Some($push) }) };
    (@throws) => { false };
    (@throws throws) => { true };
    ($($value:literal $variant:ident $name:literal $length:literal $effect:tt $($throws:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Opcode {
            $($variant = $value),*
        }

        impl Opcode {
            /// Every opcode, indexed by its value.
            pub const ALL: [Opcode; 202] = [$(Opcode::$variant),*];
        }

        static NAMES: [&str; 202] = [$($name),*];
        static LENGTHS: [u8; 202] = [$($length),*];
        static EFFECTS: [Option<Effect>; 202] = [$(opcodes!(@effect $effect)),*];
        static THROWS: [bool; 202] = [$(opcodes!(@throws $($throws)?)),*];
    };
}

impl Opcode {
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Opcode> {
        const ALL: &[Opcode] = &Opcode::ALL;
        ALL.get(usize::from(byte)).copied()
    }

    pub fn from_name(name: &str) -> Option<Opcode> {
        NAMES.iter().position(|&known| known == name).map(|value| Opcode::ALL[value])
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// Bytes with operands; `None` for the switches and `wide`.
    #[inline]
    pub fn length(self) -> Option<u32> {
        Some(u32::from(LENGTHS[self as usize])).filter(|&length| length != 0)
    }

    /// `None` where the effect depends on an operand or on what the stack holds.
    #[inline]
    pub fn effect(self) -> Option<Effect> {
        EFFECTS[self as usize]
    }

    /// Whether the method's own handlers can be entered from this instruction, linkage errors included.
    #[inline]
    pub fn can_throw(self) -> bool {
        THROWS[self as usize]
    }
}

opcodes! {
    0 Nop "nop" 1 [->];
    1 AconstNull "aconst_null" 1 [-> A];
    2 IconstM1 "iconst_m1" 1 [-> I];
    3 Iconst0 "iconst_0" 1 [-> I];
    4 Iconst1 "iconst_1" 1 [-> I];
    5 Iconst2 "iconst_2" 1 [-> I];
    6 Iconst3 "iconst_3" 1 [-> I];
    7 Iconst4 "iconst_4" 1 [-> I];
    8 Iconst5 "iconst_5" 1 [-> I];
    9 Lconst0 "lconst_0" 1 [-> J];
    10 Lconst1 "lconst_1" 1 [-> J];
    11 Fconst0 "fconst_0" 1 [-> F];
    12 Fconst1 "fconst_1" 1 [-> F];
    13 Fconst2 "fconst_2" 1 [-> F];
    14 Dconst0 "dconst_0" 1 [-> D];
    15 Dconst1 "dconst_1" 1 [-> D];
    16 Bipush "bipush" 2 [-> I];
    17 Sipush "sipush" 3 [-> I];
    18 Ldc "ldc" 2 varies throws;
    19 LdcW "ldc_w" 3 varies throws;
    20 Ldc2W "ldc2_w" 3 varies throws;
    21 Iload "iload" 2 [-> I];
    22 Lload "lload" 2 [-> J];
    23 Fload "fload" 2 [-> F];
    24 Dload "dload" 2 [-> D];
    25 Aload "aload" 2 [-> A];
    26 Iload0 "iload_0" 1 [-> I];
    27 Iload1 "iload_1" 1 [-> I];
    28 Iload2 "iload_2" 1 [-> I];
    29 Iload3 "iload_3" 1 [-> I];
    30 Lload0 "lload_0" 1 [-> J];
    31 Lload1 "lload_1" 1 [-> J];
    32 Lload2 "lload_2" 1 [-> J];
    33 Lload3 "lload_3" 1 [-> J];
    34 Fload0 "fload_0" 1 [-> F];
    35 Fload1 "fload_1" 1 [-> F];
    36 Fload2 "fload_2" 1 [-> F];
    37 Fload3 "fload_3" 1 [-> F];
    38 Dload0 "dload_0" 1 [-> D];
    39 Dload1 "dload_1" 1 [-> D];
    40 Dload2 "dload_2" 1 [-> D];
    41 Dload3 "dload_3" 1 [-> D];
    42 Aload0 "aload_0" 1 [-> A];
    43 Aload1 "aload_1" 1 [-> A];
    44 Aload2 "aload_2" 1 [-> A];
    45 Aload3 "aload_3" 1 [-> A];
    46 Iaload "iaload" 1 [A I -> I] throws;
    47 Laload "laload" 1 [A I -> J] throws;
    48 Faload "faload" 1 [A I -> F] throws;
    49 Daload "daload" 1 [A I -> D] throws;
    50 Aaload "aaload" 1 [A I -> A] throws;
    51 Baload "baload" 1 [A I -> I] throws;
    52 Caload "caload" 1 [A I -> I] throws;
    53 Saload "saload" 1 [A I -> I] throws;
    54 Istore "istore" 2 [I ->];
    55 Lstore "lstore" 2 [J ->];
    56 Fstore "fstore" 2 [F ->];
    57 Dstore "dstore" 2 [D ->];
    58 Astore "astore" 2 [A ->];
    59 Istore0 "istore_0" 1 [I ->];
    60 Istore1 "istore_1" 1 [I ->];
    61 Istore2 "istore_2" 1 [I ->];
    62 Istore3 "istore_3" 1 [I ->];
    63 Lstore0 "lstore_0" 1 [J ->];
    64 Lstore1 "lstore_1" 1 [J ->];
    65 Lstore2 "lstore_2" 1 [J ->];
    66 Lstore3 "lstore_3" 1 [J ->];
    67 Fstore0 "fstore_0" 1 [F ->];
    68 Fstore1 "fstore_1" 1 [F ->];
    69 Fstore2 "fstore_2" 1 [F ->];
    70 Fstore3 "fstore_3" 1 [F ->];
    71 Dstore0 "dstore_0" 1 [D ->];
    72 Dstore1 "dstore_1" 1 [D ->];
    73 Dstore2 "dstore_2" 1 [D ->];
    74 Dstore3 "dstore_3" 1 [D ->];
    75 Astore0 "astore_0" 1 [A ->];
    76 Astore1 "astore_1" 1 [A ->];
    77 Astore2 "astore_2" 1 [A ->];
    78 Astore3 "astore_3" 1 [A ->];
    79 Iastore "iastore" 1 [A I I ->] throws;
    80 Lastore "lastore" 1 [A I J ->] throws;
    81 Fastore "fastore" 1 [A I F ->] throws;
    82 Dastore "dastore" 1 [A I D ->] throws;
    83 Aastore "aastore" 1 [A I A ->] throws;
    84 Bastore "bastore" 1 [A I I ->] throws;
    85 Castore "castore" 1 [A I I ->] throws;
    86 Sastore "sastore" 1 [A I I ->] throws;
    87 Pop "pop" 1 varies;
    88 Pop2 "pop2" 1 varies;
    89 Dup "dup" 1 varies;
    90 DupX1 "dup_x1" 1 varies;
    91 DupX2 "dup_x2" 1 varies;
    92 Dup2 "dup2" 1 varies;
    93 Dup2X1 "dup2_x1" 1 varies;
    94 Dup2X2 "dup2_x2" 1 varies;
    95 Swap "swap" 1 varies;
    96 Iadd "iadd" 1 [I I -> I];
    97 Ladd "ladd" 1 [J J -> J];
    98 Fadd "fadd" 1 [F F -> F];
    99 Dadd "dadd" 1 [D D -> D];
    100 Isub "isub" 1 [I I -> I];
    101 Lsub "lsub" 1 [J J -> J];
    102 Fsub "fsub" 1 [F F -> F];
    103 Dsub "dsub" 1 [D D -> D];
    104 Imul "imul" 1 [I I -> I];
    105 Lmul "lmul" 1 [J J -> J];
    106 Fmul "fmul" 1 [F F -> F];
    107 Dmul "dmul" 1 [D D -> D];
    108 Idiv "idiv" 1 [I I -> I] throws;
    109 Ldiv "ldiv" 1 [J J -> J] throws;
    110 Fdiv "fdiv" 1 [F F -> F];
    111 Ddiv "ddiv" 1 [D D -> D];
    112 Irem "irem" 1 [I I -> I] throws;
    113 Lrem "lrem" 1 [J J -> J] throws;
    114 Frem "frem" 1 [F F -> F];
    115 Drem "drem" 1 [D D -> D];
    116 Ineg "ineg" 1 [I -> I];
    117 Lneg "lneg" 1 [J -> J];
    118 Fneg "fneg" 1 [F -> F];
    119 Dneg "dneg" 1 [D -> D];
    120 Ishl "ishl" 1 [I I -> I];
    121 Lshl "lshl" 1 [J I -> J];
    122 Ishr "ishr" 1 [I I -> I];
    123 Lshr "lshr" 1 [J I -> J];
    124 Iushr "iushr" 1 [I I -> I];
    125 Lushr "lushr" 1 [J I -> J];
    126 Iand "iand" 1 [I I -> I];
    127 Land "land" 1 [J J -> J];
    128 Ior "ior" 1 [I I -> I];
    129 Lor "lor" 1 [J J -> J];
    130 Ixor "ixor" 1 [I I -> I];
    131 Lxor "lxor" 1 [J J -> J];
    132 Iinc "iinc" 3 [->];
    133 I2l "i2l" 1 [I -> J];
    134 I2f "i2f" 1 [I -> F];
    135 I2d "i2d" 1 [I -> D];
    136 L2i "l2i" 1 [J -> I];
    137 L2f "l2f" 1 [J -> F];
    138 L2d "l2d" 1 [J -> D];
    139 F2i "f2i" 1 [F -> I];
    140 F2l "f2l" 1 [F -> J];
    141 F2d "f2d" 1 [F -> D];
    142 D2i "d2i" 1 [D -> I];
    143 D2l "d2l" 1 [D -> J];
    144 D2f "d2f" 1 [D -> F];
    145 I2b "i2b" 1 [I -> I];
    146 I2c "i2c" 1 [I -> I];
    147 I2s "i2s" 1 [I -> I];
    148 Lcmp "lcmp" 1 [J J -> I];
    149 Fcmpl "fcmpl" 1 [F F -> I];
    150 Fcmpg "fcmpg" 1 [F F -> I];
    151 Dcmpl "dcmpl" 1 [D D -> I];
    152 Dcmpg "dcmpg" 1 [D D -> I];
    153 Ifeq "ifeq" 3 [I ->];
    154 Ifne "ifne" 3 [I ->];
    155 Iflt "iflt" 3 [I ->];
    156 Ifge "ifge" 3 [I ->];
    157 Ifgt "ifgt" 3 [I ->];
    158 Ifle "ifle" 3 [I ->];
    159 IfIcmpeq "if_icmpeq" 3 [I I ->];
    160 IfIcmpne "if_icmpne" 3 [I I ->];
    161 IfIcmplt "if_icmplt" 3 [I I ->];
    162 IfIcmpge "if_icmpge" 3 [I I ->];
    163 IfIcmpgt "if_icmpgt" 3 [I I ->];
    164 IfIcmple "if_icmple" 3 [I I ->];
    165 IfAcmpeq "if_acmpeq" 3 [A A ->];
    166 IfAcmpne "if_acmpne" 3 [A A ->];
    167 Goto "goto" 3 [->];
    168 Jsr "jsr" 3 varies;
    169 Ret "ret" 2 [->];
    170 Tableswitch "tableswitch" 0 [I ->];
    171 Lookupswitch "lookupswitch" 0 [I ->];
    172 Ireturn "ireturn" 1 [I ->];
    173 Lreturn "lreturn" 1 [J ->];
    174 Freturn "freturn" 1 [F ->];
    175 Dreturn "dreturn" 1 [D ->];
    176 Areturn "areturn" 1 [A ->];
    177 Return "return" 1 [->];
    178 Getstatic "getstatic" 3 varies throws;
    179 Putstatic "putstatic" 3 varies throws;
    180 Getfield "getfield" 3 varies throws;
    181 Putfield "putfield" 3 varies throws;
    182 Invokevirtual "invokevirtual" 3 varies throws;
    183 Invokespecial "invokespecial" 3 varies throws;
    184 Invokestatic "invokestatic" 3 varies throws;
    185 Invokeinterface "invokeinterface" 5 varies throws;
    186 Invokedynamic "invokedynamic" 5 varies throws;
    187 New "new" 3 [-> A] throws;
    188 Newarray "newarray" 2 [I -> A] throws;
    189 Anewarray "anewarray" 3 [I -> A] throws;
    190 Arraylength "arraylength" 1 [A -> I] throws;
    191 Athrow "athrow" 1 [A ->] throws;
    192 Checkcast "checkcast" 3 [A -> A] throws;
    193 Instanceof "instanceof" 3 [A -> I] throws;
    194 Monitorenter "monitorenter" 1 [A ->] throws;
    195 Monitorexit "monitorexit" 1 [A ->] throws;
    196 Wide "wide" 0 varies;
    197 Multianewarray "multianewarray" 4 varies throws;
    198 Ifnull "ifnull" 3 [A ->];
    199 Ifnonnull "ifnonnull" 3 [A ->];
    200 GotoW "goto_w" 5 [->];
    201 JsrW "jsr_w" 5 varies;
}
