//! From a method's tree to instructions. Slots are handed out like a stack, so they get reused at other types.

mod handlers;
mod jumps;

use crate::ops::{self, int, member, nth, plain, sized};
use crate::tree::{Construction, Form, Method, Node, Ty, Var};
use ijen_classfile::Kind;
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::{self, Catch, Label, Op};

pub fn method(method: &Method) -> symbolic::Method {
    let mut lowering = Lowering {
        method,
        code: Vec::new(),
        catches: Vec::new(),
        stack: Vec::new(),
        variables: Vec::new(),
        enclosing: Vec::new(),
        next_slot: 0,
        labels: 0,
    };
    method.parameters.iter().for_each(|&parameter| _ = lowering.declare(parameter));
    lowering.next_slot += method.style.gap;
    lowering.node(&method.body);
    lowering.leave_method();
    let (name, descriptor) = (method.name.clone().into(), method.descriptor().into());
    let Lowering { code, catches, .. } = lowering;
    symbolic::Method { access: method.access, name, descriptor, code, catches, ..Default::default() }
}

/// What a jump may have to leave.
enum Enclosing {
    Loop { counter: Var, stack_height: usize, next: Label, end: Label },
    Lock(Local),
}

#[derive(Clone, Copy)]
struct Local {
    kind: Kind,
    slot: u16,
}

struct Lowering<'m> {
    method: &'m Method,
    code: Vec<Op>,
    catches: Vec<Catch>,
    /// The values of enclosing nodes that wait on the operand stack.
    stack: Vec<Kind>,
    variables: Vec<(Var, Local)>,
    enclosing: Vec<Enclosing>,
    next_slot: u16,
    labels: u32,
}

impl Lowering<'_> {
    /// Leaves the node's value on the stack, and takes its variables out of scope.
    fn node(&mut self, node: &Node) {
        let (height, variables, next_slot) = (self.stack.len(), self.variables.len(), self.next_slot);
        self.form(node);
        self.stack.truncate(height);
        self.stack.extend((node.ty != Ty::Void).then(|| node.ty.kind()));
        self.variables.truncate(variables);
        self.next_slot = next_slot;
    }

    /// Like `node`, for values that the next instruction consumes.
    fn operands(&mut self, nodes: &[Node]) {
        let height = self.stack.len();
        nodes.iter().for_each(|node| self.node(node));
        self.stack.truncate(height);
    }

    fn form(&mut self, node: &Node) {
        let children = &node.children[..];
        match node.form {
            Form::Code(ref ops) => self.apply(children, ops),
            Form::Sequence => {
                for child in children {
                    if matches!(child.form, Form::Declare(_)) { self.form(child) } else { self.node(child) }
                }
            }
            Form::Read(variable) => match self.find(variable) {
                Some(local) => self.load(local),
                None => self.code.push(ops::number(variable.ty.kind(), 0)),
            },
            Form::Declare(variable) => {
                self.operands(children);
                let local = self.declare(variable);
                self.store(local);
            }
            Form::Assign(variable) => {
                self.operands(children);
                self.code.extend((node.ty != Ty::Void).then(|| sized(node.ty.kind(), Dup, Dup2)));
                match self.find(variable) {
                    Some(local) => self.store(local),
                    None => self.code.push(sized(variable.ty.kind(), Pop, Pop2)),
                }
            }
            Form::Increment(variable, delta) => {
                self.find(variable).into_iter().for_each(|local| self.increment(local, delta))
            }
            Form::New(class, construction) => self.construct(class, construction, node),
            Form::Branch(opcode) => self.branch(opcode, children),
            Form::Switch { ref keys, is_table, falls_through } => self.switch(keys, is_table, falls_through, children),
            Form::Loop(ref header) => self.counted_loop(header, children),
            Form::Tangle { ref edges, fuel } => self.tangle(edges, fuel, children),
            Form::Try(ref catches) => self.protected(catches, children),
            Form::Retry { fuel } => self.retry(fuel, &children[0]),
            Form::Locked => self.locked(&children[0], &children[1]),
            Form::Subroutine { is_finally } => self.subroutine(is_finally, children),
            Form::Exit(opcode, destination) => self.exit(opcode, destination, children),
            Form::Throw(opcode, ref throw) => {
                let stay = self.label();
                self.operands(children);
                self.jump(opcode, stay);
                self.apply(&[], throw);
                self.place(stay);
            }
            Form::Dead => self.dead(&children[0]),
            Form::Recurse => self.recurse(node),
            Form::Unroll(copies) => (0..copies).for_each(|_| self.node(&children[0])),
        }
    }

    fn apply(&mut self, operands: &[Node], ops: &[Op]) {
        self.operands(operands);
        self.code.extend(ops.iter().map(|op| match op {
            Op::Ldc(Ldc, constant) if self.method.style.is_wide => Op::Ldc(LdcW, constant.clone()),
            _ => op.clone(),
        }));
    }

    fn construct(&mut self, class: &'static str, construction: Construction, node: &Node) {
        let (new, constructor) = (ops::class(New, class), member(Invokespecial, class, "<init>", "(I)V"));
        // Inference refuses an uninitialized object that crosses a back edge or is saved for a handler.
        let jumps_far = |node: &Node| {
            use Form::*;
            matches!(node.form, Loop(_) | Tangle { .. } | Try(_) | Retry { .. } | Subroutine { .. } | Exit(..) | Dead)
        };
        if construction == Construction::ArgumentFirst || (self.method.owner == "Old" && node.any(&jumps_far)) {
            self.apply(&node.children, &[new, Op::Plain(DupX1), Op::Plain(Swap), constructor]);
        } else if construction == Construction::Usual {
            self.code.extend([new, Op::Plain(Dup)]);
            self.stack.extend([Kind::Reference; 2]);
            self.apply(&node.children, &[constructor]);
        } else {
            self.code.extend([new, Op::Plain(Dup)]);
            let object = self.save(Kind::Reference);
            self.stack.push(Kind::Reference);
            self.apply(&node.children, &[constructor]);
            self.load(object);
        }
    }

    fn recurse(&mut self, node: &Node) {
        let (depth, spent, end) = (self.variables[0].1, self.label(), self.label());
        let masked_depth = |this: &mut Self| {
            this.load(depth);
            this.code.extend([int(3), Op::Plain(Iand)]);
        };
        masked_depth(self);
        self.jump(Ifeq, spent);
        masked_depth(self);
        self.code.extend(plain(&[Iconst1, Isub]));
        self.stack.push(Kind::Int);
        self.apply(
            &node.children,
            &[member(Invokestatic, self.method.owner, self.method.name.clone(), self.method.descriptor())],
        );
        self.jump(Goto, end);
        self.code.extend([Op::Label(spent), ops::number(node.ty.kind(), 1), Op::Label(end)]);
    }

    fn leave_method(&mut self) {
        let ty = self.method.body.ty;
        self.code.push(if ty == Ty::Void { Op::Plain(Return) } else { ops::typed(Ireturn, ty.kind()) });
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    fn place(&mut self, label: Label) {
        self.code.push(Op::Label(label));
    }

    /// A label for the current position.
    fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    fn jump(&mut self, opcode: Opcode, target: Label) {
        let opcode = match opcode {
            Goto if self.method.style.is_wide => GotoW,
            Jsr if self.method.style.is_wide => JsrW,
            _ => opcode,
        };
        self.code.push(Op::Jump(opcode, target));
    }

    fn allocate(&mut self, kind: Kind) -> Local {
        self.next_slot += kind.slots() as u16;
        Local { kind, slot: self.next_slot - kind.slots() as u16 }
    }

    fn declare(&mut self, variable: Var) -> Local {
        let local = self.allocate(variable.ty.kind());
        self.variables.push((variable, local));
        local
    }

    /// Pops the top of the stack into a new local.
    fn save(&mut self, kind: Kind) -> Local {
        let local = self.allocate(kind);
        self.store(local);
        local
    }

    fn find(&self, variable: Var) -> Option<Local> {
        self.variables.iter().rev().find(|(known, _)| *known == variable).map(|(_, local)| *local)
    }

    fn load(&mut self, local: Local) {
        self.access(Iload, Iload0, local);
    }

    fn store(&mut self, local: Local) {
        self.access(Istore, Istore0, local);
    }

    fn access(&mut self, general: Opcode, short: Opcode, Local { kind, slot }: Local) {
        self.code.push(match self.method.style.is_wide {
            false if slot < 4 => Op::Plain(nth(short, 4 * kind as usize + usize::from(slot))),
            wide => Op::Local { opcode: nth(general, kind as usize), local: slot, wide },
        });
    }

    fn increment(&mut self, local: Local, delta: i16) {
        self.code.push(Op::Increment { local: local.slot, delta, wide: self.method.style.is_wide });
    }
}
