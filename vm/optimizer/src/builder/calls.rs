//! Invokes: from what the instruction names to the methods that it may reach.

use ijen_abi::Intrinsic;
use ijen_abi::object::invoke::{FORM_OFFSET, VMENTRY_OFFSET, VMINDEX_OFFSET, VMTARGET_OFFSET};
use ijen_classfile::{BasicType, InvokeKind, MethodDescriptor};

use super::inlining::TOO_RECURSIVE;
use super::{Caller, Parser, try_inline};
use crate::compilation::Rewrite;
use crate::emit::Label;
use crate::ir::*;
use crate::{CallInfo, Dispatch, Pass};

/// Among many receivers, a class gets a test of its own if it has at least this share of the calls.
const MAJOR_RECEIVER: f32 = 0.3;
/// With a small method this share is enough, given this many calls for each entry to the compiled method.
const MINOR_RECEIVER: f32 = 0.08;
const MINOR_FREQUENCY: f32 = 0.1;

/// A call whose arguments have been popped.
#[derive(Clone, Copy)]
pub(super) struct Invocation<'v> {
    pub args: &'v [Value],
    pub result: Type,
}

impl Parser<'_, '_> {
    /// The kind is `None` for `invokedynamic`.
    pub(super) fn invoke(&mut self, kind: Option<InvokeKind>, index: u16) -> Value {
        let descriptor = MethodDescriptor(self.method.code.pool.descriptor(index));
        let has_receiver = kind.is_some_and(|kind| kind != InvokeKind::Static);
        let receiver = has_receiver.then_some(Type::Ref);
        let types: Vec<Type> = receiver.into_iter().chain(descriptor.parameters().map(|ty| ty.kind().into())).collect();
        let mut args: Vec<Value> = types.into_iter().rev().map(|ty| self.pop(ty)).collect();
        args.reverse();
        let result = descriptor.return_type().basic_type().into();

        let Some(info) = self.runtime.resolved_call(self.site(), index, kind) else {
            let word = self.link(Type::I64);
            if has_receiver {
                self.null_check(args[0]);
            }
            return self.call_linked(word, Invocation { args: &args, result });
        };
        if has_receiver {
            self.null_check(args[0]);
        }
        args.extend(info.appendix.map(|appendix| self.e.constant(Constant::Object(appendix))));
        self.dispatch(info, Invocation { args: &args, result })
    }

    fn call_linked(&mut self, word: Value, call: Invocation) -> Value {
        let args = [&[word], call.args].concat();
        self.call(Callee::Linked, call.result, &args, Continuation::Resume, Stamp::default())
    }

    fn dispatch(&mut self, info: CallInfo, call: Invocation) -> Value {
        if !self.e.is_reachable() {
            return self.e.zero(call.result);
        }
        if info.dispatch == Dispatch::Direct {
            self.check_receiver(info.receiver_class, call);
            return self.call_method(info.method, call);
        }
        // No array class overrides a method.
        let stamp = self.e.stamp(call.args[0]);
        let deciding = stamp.class.filter(|_| stamp.exact || self.e.component(call.args[0]).is_some());
        if let Some(method) = deciding.and_then(|class| self.select(class, info)) {
            self.compilation.count(Rewrite::ExactReceiver);
            return self.call_method(method, call);
        }
        // An interface's only implementation still needs a type test, and the profile's tells more.
        let receivers = self.likely_receivers(info, call.args[0]);
        if (info.dispatch == Dispatch::Virtual || receivers.0.is_empty())
            && let Some(method) = self.unique_method(info, call.args[0])
        {
            self.compilation.count(Rewrite::UniqueMethod);
            self.check_receiver(info.receiver_class, call);
            return self.call_method(method, call);
        }
        self.dispatch_by_profile(info, receivers, call)
    }

    fn select(&self, class: ClassId, info: CallInfo) -> Option<MethodId> {
        let required = info.receiver_class.unwrap_or_else(|| self.runtime.method(info.method).holder);
        self.runtime.is_subclass(class, required).then(|| self.runtime.select(class, info.method))?
    }

    fn unique_method(&self, info: CallInfo, receiver: Value) -> Option<MethodId> {
        let declared = info.receiver_class.unwrap_or_else(|| self.runtime.method(info.method).holder);
        let known = self.e.stamp(receiver).class.filter(|&class| self.runtime.is_subclass(class, declared));
        self.compilation
            .runs(Pass::ClassHierarchy)
            .then(|| self.runtime.assume_unique_method(known.unwrap_or(declared), info.method))?
    }

    /// A receiver of the wrong class is left to the general call, which throws the right error.
    fn check_receiver(&mut self, class: Option<ClassId>, call: Invocation) {
        let Some(class) = class else { return };
        let class = self.e.class(class);
        let fits = self.e.instance_of(call.args[0], class, false);
        if self.may_speculate(Reason::ClassCast) {
            return self.guard(fits, true, Reason::ClassCast);
        }
        self.unless(fits, true, |parser| {
            let word = parser.call(Callee::Link, Type::I64, &[], Continuation::Reexecute, Stamp::default());
            parser.call_linked(word, call);
        });
    }

    /// The classes worth testing for, each with its method and its share of the calls, and whether no other was seen.
    fn likely_receivers(&self, info: CallInfo, receiver: Value) -> (Vec<(ClassId, MethodId, f32)>, bool) {
        let counts = self.type_counts();
        let total = counts.classes.iter().map(|class| class.1 as f32).sum::<f32>() + counts.others as f32;
        let bound = self.e.stamp(receiver).class;
        let mut is_complete = counts.others == 0;
        let mut receivers = Vec::new();
        for &(class, count) in &counts.classes {
            let share = count as f32 / total;
            if bound.is_some_and(|bound| !self.runtime.is_subclass(class, bound)) {
                continue;
            }
            let is_major = counts.others == 0 && counts.classes.len() <= 2 || share >= MAJOR_RECEIVER;
            match self.select(class, info) {
                Some(method) if is_major || self.is_worth_a_test(method, share) => {
                    receivers.push((class, method, share))
                }
                _ => is_complete = false,
            }
        }
        if !receivers.is_empty() && !self.compilation.runs(Pass::TypeProfiles) {
            receivers.clear();
        }
        (receivers, is_complete)
    }

    /// Whether one of many receivers is frequent enough, and its method small enough, for inlining to pay.
    fn is_worth_a_test(&self, method: MethodId, share: f32) -> bool {
        let size = self.runtime.method(method).code.map_or(usize::MAX, |code| code.bytecode.len());
        share >= MINOR_RECEIVER
            && self.e.frequency() * share >= MINOR_FREQUENCY
            && size <= self.compilation.options.max_inline_size as usize
            && self.compilation.runs(Pass::Polymorphic)
    }

    fn dispatch_by_profile(
        &mut self,
        info: CallInfo,
        (receivers, is_complete): (Vec<(ClassId, MethodId, f32)>, bool),
        call: Invocation,
    ) -> Value {
        let mut done = Label::default();
        let mut remaining = 1.0;
        for (position, &(class, method, share)) in receivers.iter().enumerate() {
            self.compilation.count(if position < 2 { Rewrite::GuardedReceiver } else { Rewrite::FurtherReceiver });
            let is_expected = self.e.has_class(call.args[0], class);
            let other = if position + 1 == receivers.len() && is_complete && self.may_speculate(Reason::TypeProfile) {
                self.guard(is_expected, true, Reason::TypeProfile);
                None
            } else {
                self.e.branch(is_expected, true, (share / remaining).clamp(0.01, 0.99))
            };
            remaining = (remaining - share).max(0.01);
            let result = self.call_method(method, call);
            self.e.jump(&mut done, &[result]);
            self.e.resume(other);
        }
        if self.e.is_reachable() {
            // Looking up the itable checks the receiver against the method's own interface.
            let holder = self.runtime.method(info.method).holder;
            self.check_receiver(info.receiver_class.filter(|&class| class != holder), call);
            let callee = if info.dispatch == Dispatch::Virtual { Callee::Virtual } else { Callee::Interface };
            self.note_call(info.method, false, "virtual call");
            let result = self.call_out_of_line(callee(info.method), info.method, call);
            self.e.jump(&mut done, &[result]);
        }
        self.e.bind(done).map_or_else(|| self.e.zero(call.result), |values| values[0])
    }

    /// Calls a known method in the cheapest way.
    fn call_method(&mut self, method: MethodId, call: Invocation) -> Value {
        if !self.e.is_reachable() {
            return self.e.zero(call.result);
        }
        if let Some(intrinsic) = self.runtime.method(method).intrinsic
            && let Some(result) = self.call_handle(intrinsic, call).or_else(|| {
                self.intrinsic(intrinsic, method, call).inspect(|_| self.note_call(method, true, crate::INTRINSIC))
            })
        {
            return result;
        }
        let caller = Caller { state: Some(self.state(Continuation::Resume)), catches: self.catches() };
        match try_inline(self.e, method, call.args, caller) {
            Ok((result, thrown)) => {
                self.catch_from(thrown);
                result
            }
            Err(why) => {
                let with_base_case = (why == TOO_RECURSIVE).then(|| self.inline_base_case(method, call, caller));
                with_base_case.flatten().unwrap_or_else(|| self.call_out_of_line(Callee::Direct(method), method, call))
            }
        }
    }

    /// Reports a decision that the inliner had no part in.
    fn note_call(&self, callee: MethodId, inlined: bool, why: &'static str) {
        let site = crate::Site { method: self.method.id, bci: self.frame.bci };
        let depth = self.caller.state.map_or(0, |state| self.e.graph.chain(state).count());
        self.runtime.note_inlining(crate::Inlining { site, callee, depth, inlined, why });
    }

    pub(super) fn call_out_of_line(&mut self, callee: Callee, method: MethodId, call: Invocation) -> Value {
        let info = self.runtime.method(method);
        let stamp = self.compilation.declared(info.holder, MethodDescriptor(info.descriptor).return_type());
        self.call(callee, call.result, call.args, Continuation::Resume, stamp)
    }

    /// Looks through `invokeBasic` on a constant handle, and through `linkTo*` with a constant member.
    fn call_handle(&mut self, intrinsic: Intrinsic, call: Invocation) -> Option<Value> {
        use Intrinsic::*;
        let runtime = self.runtime;
        let follow = |object, offset| match runtime.read(Some(object), offset, BasicType::Reference) {
            Constant::Object(next) => Some(next),
            _ => None,
        };
        let (member, args) = match intrinsic {
            InvokeBasic => (follow(follow(self.e.as_object(call.args[0])?, FORM_OFFSET)?, VMENTRY_OFFSET)?, call.args),
            LinkToStatic | LinkToSpecial | LinkToVirtual | LinkToInterface => {
                let (&member, args) = call.args.split_last()?;
                (self.e.as_object(member)?, args)
            }
            _ => return None,
        };
        let word = |offset| runtime.read(Some(member), offset, BasicType::Int).integer();
        let method = MethodId(word(VMTARGET_OFFSET).filter(|&id| id != 0)? as u32);
        let target = runtime.method(method);
        let descriptor = MethodDescriptor(target.descriptor);
        let receiver = (!target.access.is_static()).then_some(Type::Ref);
        let parameters = receiver.into_iter().chain(descriptor.parameters().map(|ty| ty.kind().into()));
        let fits = parameters.eq(args.iter().map(|&arg| self.e.graph[arg].ty))
            && call.result == descriptor.return_type().basic_type().into();
        if !fits || !self.compilation.runs(Pass::MethodHandles) {
            return None;
        }
        self.compilation.count(Rewrite::MethodHandle);
        let dispatch = match matches!(intrinsic, LinkToVirtual | LinkToInterface) && word(VMINDEX_OFFSET)? >= 0 {
            true if runtime.class(target.holder).access.is_interface() => Dispatch::Interface,
            true => Dispatch::Virtual,
            false => Dispatch::Direct,
        };
        if receiver.is_some() {
            self.null_check(args[0]);
        }
        Some(
            self.dispatch(
                CallInfo { method, dispatch, receiver_class: None, appendix: None },
                Invocation { args, ..call },
            ),
        )
    }
}
