//! Shorthands for writing Cranelift instructions: blocks, constants, addresses, references and signatures.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, BlockArg, ExtFuncData, ExternalName, FuncRef, InsertBuilder, InstBuilder,
    InstructionData, MemFlagsData, Opcode, SigRef, Signature, UserExternalName, Value,
};
use cranelift_codegen::isa::CallConv;
use ijen_abi::object::REF_SHIFT;
use ijen_abi::region;
use ijen_optimizer::ir::Type;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Of every access. None traps, and `Unsafe` may make any of them unaligned.
pub const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

pub type Values = SmallVec<[Value; 8]>;

/// The type of the register that holds a value.
pub fn register_type(ty: Type) -> clif::Type {
    match ty {
        Type::I32 => I32,
        Type::I64 | Type::Ref => I64,
        Type::F32 => F32,
        Type::F64 => F64,
        Type::Vector => clif::types::I8X16,
        Type::Void => unreachable!("a use of an operation without a result"),
    }
}

/// The type in which a value is passed or returned.
pub fn passed_type(ty: Type) -> Option<clif::Type> {
    match ty {
        Type::Void => None,
        Type::Ref => Some(I32),
        _ => Some(register_type(ty)),
    }
}

/// An argument or result as the Java convention has it.
pub fn parameter(ty: clif::Type) -> AbiParam {
    if ty == I32 { AbiParam::new(ty).uext() } else { AbiParam::new(ty) }
}

type SignatureKey = (CallConv, SmallVec<[clif::Type; 8]>, Option<clif::Type>);

pub struct Emitter<'a> {
    cursor: FuncCursor<'a>,
    /// The address of the region.
    base: i64,
    /// One for the whole function, as it folds into every use.
    reference_shift: Value,
    signatures: FxHashMap<SignatureKey, SigRef>,
    stubs: FxHashMap<(u32, SigRef), FuncRef>,
}

impl<'a> Emitter<'a> {
    /// Starts in the entry block.
    pub fn new(function: &'a mut clif::Function) -> Emitter<'a> {
        let mut cursor = FuncCursor::new(function);
        let entry = cursor.func.dfg.make_block();
        cursor.insert_block(entry);
        let reference_shift = cursor.ins().iconst(I64, i64::from(REF_SHIFT));
        Emitter {
            cursor,
            reference_shift,
            base: region::base() as i64,
            signatures: FxHashMap::default(),
            stubs: FxHashMap::default(),
        }
    }

    pub fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    pub fn function(&mut self) -> &mut clif::Function {
        self.cursor.func
    }

    pub fn type_of(&self, value: Value) -> clif::Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn current(&self) -> Block {
        self.cursor.current_block().expect("the cursor is always in a block")
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.cursor.func.layout.is_cold(block)
    }

    pub fn switch_to(&mut self, block: Block) {
        self.cursor.goto_bottom(block);
    }

    pub fn new_block(&mut self, cold: bool) -> Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    /// A block as hot as the current one.
    pub fn next_block(&mut self) -> Block {
        self.new_block(self.is_cold(self.current()))
    }

    pub fn add_param(&mut self, block: Block, ty: clif::Type) -> Value {
        self.cursor.func.dfg.append_block_param(block, ty)
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        let args: SmallVec<[BlockArg; 8]> = args.iter().map(|&arg| arg.into()).collect();
        self.ins().jump(target, &args);
    }

    /// Leaves for `target` if the condition holds, else falls through: Cranelift lays out the second successor first.
    pub fn branch_if(&mut self, condition: Value, target: Block, args: &[Value]) {
        let next = self.next_block();
        let args: SmallVec<[BlockArg; 2]> = args.iter().map(|&arg| arg.into()).collect();
        self.ins().brif(condition, target, &args, next, &[]);
        self.switch_to(next);
    }

    pub fn branch_on(&mut self, relation: IntCC, x: Value, y: Value, target: Block) {
        let condition = self.ins().icmp(relation, x, y);
        self.branch_if(condition, target, &[]);
    }

    pub fn unreachable(&mut self) {
        self.ins().trap(clif::TrapCode::unwrap_user(1));
    }

    fn definition(&self, value: Value) -> Option<InstructionData> {
        let dfg = &self.cursor.func.dfg;
        dfg.value_def(value).inst().map(|inst| dfg.insts[inst])
    }

    /// The value of an integer constant, zero-extended.
    pub fn known(&self, value: Value) -> Option<i64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits()),
            _ => None,
        }
    }

    /// A condition that holds when the truth of an `I32` is as given, in a form that fuses with a branch.
    pub fn holds(&mut self, value: Value, truth: bool) -> Value {
        let narrow = match self.definition(value) {
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => arg,
            _ => value,
        };
        match self.definition(narrow) {
            _ if truth => narrow,
            Some(InstructionData::IntCompare { args: [x, y], cond, .. }) => self.ins().icmp(cond.complement(), x, y),
            Some(InstructionData::FloatCompare { args: [x, y], cond, .. }) => self.ins().fcmp(cond.complement(), x, y),
            _ => self.ins().icmp_imm_u(IntCC::Equal, narrow, 0),
        }
    }

    pub fn int(&mut self, value: u32) -> Value {
        self.ins().iconst(I32, i64::from(value))
    }

    pub fn long(&mut self, value: i64) -> Value {
        self.ins().iconst(I64, value)
    }

    /// The address of an offset in the region, such as a reference or an id.
    pub fn address(&mut self, offset: Value) -> Value {
        let offset = self.widen(offset);
        if self.base == 0 { offset } else { self.cursor.ins().iadd_imm_s(offset, self.base) }
    }

    /// The inverse of [`Emitter::address`].
    pub fn offset(&mut self, address: Value) -> Value {
        if self.base == 0 { address } else { self.cursor.ins().iadd_imm_s(address, -self.base) }
    }

    pub fn widen(&mut self, value: Value) -> Value {
        match self.definition(value) {
            _ if self.type_of(value) == I64 => value,
            Some(InstructionData::UnaryImm { imm, .. }) => self.long(imm.bits()),
            Some(InstructionData::Unary { opcode: Opcode::Ireduce, arg }) if self.is_word(arg) => arg,
            _ => self.ins().uextend(I64, value),
        }
    }

    fn is_word(&self, value: Value) -> bool {
        self.definition(value).is_some_and(|data| data.opcode() == Opcode::Uload32)
    }

    /// Loads 32 bits from an offset in the region, zero-extended to 64.
    pub fn load_word(&mut self, offset: Value, displacement: i32) -> Value {
        let address = self.address(offset);
        self.ins().uload32(MEMORY, address, displacement)
    }

    /// Loads an `I32` from an offset in the region.
    pub fn load_int(&mut self, offset: Value, displacement: i32) -> Value {
        let address = self.address(offset);
        self.ins().load(I32, MEMORY, address, displacement)
    }

    pub fn load_thread(&mut self, offset: usize) -> Value {
        let thread = self.ins().get_pinned_reg(I64);
        self.ins().load(I64, MEMORY, thread, offset as i32)
    }

    pub fn store_thread(&mut self, value: Value, offset: usize) {
        let thread = self.ins().get_pinned_reg(I64);
        self.ins().store(MEMORY, value, thread, offset as i32);
    }

    /// A compressed reference, of either width, as registers hold it.
    pub fn decompress(&mut self, compressed: Value) -> Value {
        let compressed = self.widen(compressed);
        self.cursor.ins().ishl(compressed, self.reference_shift)
    }

    /// The compressed form that a reference was made from, if it was.
    pub fn loaded_reference(&self, reference: Value) -> Option<Value> {
        match self.definition(reference)? {
            InstructionData::Binary { opcode: Opcode::Ishl, args: [compressed, _] } => Some(compressed),
            _ => None,
        }
    }

    /// A reference as the heap and calls hold it, zero-extended to 64 bits.
    pub fn compress(&mut self, reference: Value) -> Value {
        self.loaded_reference(reference).unwrap_or_else(|| match self.known(reference) {
            Some(constant) => self.long(constant >> REF_SHIFT),
            None => self.cursor.ins().ushr(reference, self.reference_shift),
        })
    }

    pub fn signature(&mut self, convention: CallConv, args: &[Value], result: Option<clif::Type>) -> SigRef {
        let key = (convention, args.iter().map(|&arg| self.type_of(arg)).collect(), result);
        *self.signatures.entry(key).or_insert_with_key(|(_, params, _)| {
            self.cursor.func.import_signature(Signature {
                params: params.iter().copied().map(parameter).collect(),
                returns: result.into_iter().map(AbiParam::new).collect(),
                call_conv: convention,
            })
        })
    }

    /// The code at a region offset, as a function in reach of a relative call.
    pub fn stub(&mut self, offset: u32, signature: SigRef) -> FuncRef {
        *self.stubs.entry((offset, signature)).or_insert_with(|| {
            let name =
                ExternalName::User(self.cursor.func.declare_imported_user_function(UserExternalName::new(0, offset)));
            self.cursor.func.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }

    pub fn result_of(&self, call: clif::Inst) -> Option<Value> {
        self.cursor.func.dfg.inst_results(call).first().copied()
    }
}
