//! The answers to the optimizer's questions about classes, resolution, constants and profiles.

use std::sync::atomic::{AtomicU32, Ordering};

use ijen_abi::{InitState, ObjectKind, region};
use ijen_classfile::{BasicType, FieldType, InvokeKind, Kind};
use ijen_optimizer::ir::{ClassId, Constant, Graph, MethodId, ObjectId, Reason};
use ijen_optimizer::{CallInfo, ClassInfo, Dispatch, FieldInfo, Inlining, MethodInfo, Runtime, Site, TypeCounts};
use ijen_runtime::assumptions::{Assumption, call_site_target};
use ijen_runtime::resolve::{self, FieldUse, Loadable};
use ijen_runtime::{Class, ClassRef, ConstantSlot, FieldRef, MethodFlags, MethodRef, Value, vm};

use super::environment::Compilation;
use super::objects::Objects;
use super::{class_of, failures, method_of};

fn class_id(class: ClassRef) -> ClassId {
    ClassId(class.id())
}

fn method_id(method: MethodRef) -> MethodId {
    MethodId(method.id())
}

fn instance_fields(class: ClassRef) -> impl Iterator<Item = FieldRef> {
    class.ancestry().flat_map(|class| class.fields.links()).filter(|field| !field.access.is_static())
}

fn count(cell: &AtomicU32) -> u32 {
    cell.load(Ordering::Relaxed)
}

fn constant(objects: &mut Objects, value: Value) -> Constant {
    match value {
        Value::Int(value) => Constant::Int(value),
        Value::Long(value) => Constant::Long(value),
        Value::Float(value) => Constant::Float(value.to_bits()),
        Value::Double(value) => Constant::Double(value.to_bits()),
        Value::Object(Some(object)) => Constant::Object(objects.id_of(object, None)),
        Value::Object(None) | Value::Void => Constant::Null,
    }
}

/// Whether a call of a selected method runs it, rather than throwing for a failed selection.
fn is_callable(method: &MethodRef) -> bool {
    !(method.access.is_abstract()
        || method.flags.has(MethodFlags::CONFLICT)
        || method.flags.has(MethodFlags::NOT_PUBLIC))
}

impl Compilation<'_> {
    /// Whether the code may use a class without a test. While a class is being initialized, only the thread that does it
    /// gets into its static methods.
    fn is_ready(&self, class: ClassRef) -> bool {
        match class.state() {
            InitState::Initializing => self.method.access.is_static() && self.method.holder() == class,
            state => state == InitState::Initialized,
        }
    }

    fn field_info(&self, field: FieldRef) -> FieldInfo<'static> {
        FieldInfo {
            holder: class_id(field.holder()),
            offset: if field.access.is_static() { field.static_offset() } else { field.offset },
            ty: FieldType(field.descriptor.as_slice()),
            is_volatile: field.access.is_volatile(),
            trust: self.trust(field),
        }
    }

    fn object_in(&self, slot: ConstantSlot) -> Option<ObjectId> {
        self.with_heap(|_, objects| slot.get().map(|object| objects.id_of(object, Some(slot))))
    }
}

impl Runtime for Compilation<'_> {
    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let method = method_of(method).get();
        let (holder, flags) = (method.holder(), method.flags);
        if !self.relies_on(holder) {
            self.with_heap(|thread, _| self.rely_on(thread, holder));
        }
        MethodInfo {
            holder: class_id(holder),
            name: &method.name,
            descriptor: &method.descriptor,
            access: method.access,
            // Until its class is linked, bytecode is not verified.
            code: (holder.state() >= InitState::Linked && !method.bytecode().is_empty()).then(|| method.view()),
            intrinsic: method.enabled_intrinsic(),
            force_inline: flags.has(MethodFlags::FORCE_INLINE) || flags.has(MethodFlags::LAMBDA_FORM),
            dont_inline: [
                MethodFlags::DONT_INLINE,
                MethodFlags::CHANGES_CURRENT_THREAD,
                MethodFlags::RESERVED_STACK_ACCESS,
            ]
            .into_iter()
            .any(|flag| flags.has(flag)),
        }
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        let class = class_of(class).get();
        ClassInfo {
            name: &class.name,
            access: class.access,
            component: class.component().map(|component| (component.basic_type, class_id(component))),
            is_initialized: self.is_ready(class.link()),
            has_finalizer: class.header.has_finalizer,
            is_tracked: !class.is_array() && class.header.layout.kind != ObjectKind::Instance,
        }
    }

    fn is_subclass(&self, class: ClassId, superclass: ClassId) -> bool {
        class_of(class).is_subtype_of(class_of(superclass))
    }

    fn class_named(&self, from: ClassId, name: &[u8]) -> Option<ClassId> {
        class_of(from).loader().peek(name).map(class_id)
    }

    fn primitive_array_class(&self, element: BasicType) -> ClassId {
        self.array_class(class_id(Class::primitive(element))).expect("arrays of primitives exist from the start")
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        Some(ClassId(class_of(component).header.array_class.load(Ordering::Acquire))).filter(|class| class.0 != 0)
    }

    fn field_at(&self, class: ClassId, offset: u32) -> Option<FieldInfo<'_>> {
        instance_fields(class_of(class)).find(|field| field.offset == offset).map(|field| self.field_info(field))
    }

    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo<'_>> {
        instance_fields(class_of(class)).map(|field| self.field_info(field)).collect()
    }

    fn resolved_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        resolve::peek_class(method_of(method).holder(), index).map(class_id)
    }

    fn resolved_field(&self, method: MethodId, index: u16, is_static: bool, is_put: bool) -> Option<FieldInfo<'_>> {
        let usage = match (is_static, is_put) {
            (true, true) => FieldUse::PutStatic,
            (true, false) => FieldUse::GetStatic,
            (false, true) => FieldUse::PutField,
            (false, false) => FieldUse::GetField,
        };
        let field = resolve::peek_field(method_of(method), index, usage)?;
        (!is_static || self.is_ready(field.holder())).then(|| self.field_info(field))
    }

    fn resolved_call(&self, site: Site, index: u16, kind: Option<InvokeKind>) -> Option<CallInfo> {
        let caller = method_of(site.method);
        let call = match kind {
            Some(kind) => resolve::peek_call(caller, kind, index)?,
            None => resolve::peek_dynamic_call(caller, site.bci, index)?,
        };
        let holder = call.method.holder();
        if kind == Some(InvokeKind::Static) && !self.is_ready(holder) {
            return None;
        }
        let (dispatch, method) = match call.dispatch {
            resolve::Dispatch::Direct => (Dispatch::Direct, call.method),
            resolve::Dispatch::Interface(_) => (Dispatch::Interface, call.method),
            resolve::Dispatch::Virtual(slot) if holder.is_interface() => {
                (Dispatch::Virtual, call.named_class.slot_method(call.method, slot))
            }
            resolve::Dispatch::Virtual(_) => (Dispatch::Virtual, call.method),
        };
        let named_interface = (kind == Some(InvokeKind::Interface)).then_some(call.named_class);
        Some(CallInfo {
            method: method_id(method),
            dispatch,
            receiver_class: call.receiver_check.or(named_interface).map(class_id),
            appendix: call.appendix.and_then(|slot| self.object_in(slot)),
        })
    }

    fn resolved_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        Some(match resolve::peek_constant(method_of(method).holder(), index)? {
            Loadable::Primitive(Kind::Int, bits) => Constant::Int(bits as i32),
            Loadable::Primitive(Kind::Long, bits) => Constant::Long(bits as i64),
            Loadable::Primitive(Kind::Float, bits) => Constant::Float(bits as u32),
            Loadable::Primitive(_, bits) => Constant::Double(bits),
            Loadable::Class(class) => Constant::Object(self.mirror(class_id(class))),
            Loadable::Object(slot) => self.object_in(slot).map_or(Constant::Null, Constant::Object),
        })
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let receiver = Some(class_of(receiver)).filter(|class| class.state() >= InitState::Linked)?;
        receiver.select(method_of(method)).filter(is_callable).map(method_id)
    }

    fn assume_unique_method(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (class, method) = (class_of(receiver), method_of(method));
        let target = self.with_heap(|thread, _| {
            let target = vm().assumptions.unique_target(class, method).filter(is_callable);
            target.inspect(|target| self.rely_on(thread, target.holder()))
        })?;
        let (assumption, assumptions) =
            (Assumption::UniqueTarget { class, method, target }, &mut self.assumptions.borrow_mut());
        if !assumptions.contains(&assumption) {
            assumptions.push(assumption);
        }
        Some(method_id(target))
    }

    fn assume_call_site_target(&self, site: ObjectId) -> Option<ObjectId> {
        let target = self.with_heap(|thread, objects| {
            let target = call_site_target(thread, objects.handle(site))?;
            Some(objects.id_of(target, None))
        })?;
        let call_sites = &mut self.call_sites.borrow_mut();
        if !call_sites.contains(&[site, target]) {
            call_sites.push([site, target]);
        }
        Some(target)
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        self.with_heap(|_, objects| objects.id_of(class_of(class).mirror(), None))
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        class_id(self.objects.borrow().class(object))
    }

    fn read(&self, object: Option<ObjectId>, offset: u32, ty: BasicType) -> Constant {
        self.with_heap(|thread, objects| {
            let value = match object {
                Some(object) => objects.handle(object).get_value(thread, offset, ty),
                // SAFETY: the offset is that of a static field of this type, and an aligned word lies within its mirror.
                None => unsafe {
                    let word = (region::address(offset & !7) as *const u64).read_volatile();
                    Value::from_bits(thread, ty, word >> (8 * (offset & 7)))
                },
            };
            constant(objects, value)
        })
    }

    fn is_profiled(&self, method: MethodId) -> bool {
        self.advice.is_profiled(method_of(method))
    }

    fn branch_counts(&self, site: Site) -> Vec<u32> {
        let Some(profile) = method_of(site.method).profile() else { return Vec::new() };
        let counts: Vec<u32> = match profile.branch(site.bci) {
            Some(branch) => vec![count(&branch.taken), count(&branch.not_taken)],
            None => profile.switch(site.bci).unwrap_or_default().iter().map(count).collect(),
        };
        if counts.iter().all(|&count| count == 0) { Vec::new() } else { counts }
    }

    fn type_counts(&self, site: Site) -> TypeCounts {
        let Some(types) = method_of(site.method).profile().and_then(|profile| profile.types(site.bci)) else {
            return TypeCounts::default();
        };
        let rows = types.classes.iter().zip(&types.counts).map(|(class, times)| (ClassId(count(class)), count(times)));
        TypeCounts {
            classes: self.with_heap(|thread, _| {
                let seen = rows.filter(|&(class, times)| class.0 != 0 && times != 0);
                // A saved profile may name a class that has no instances in this run.
                let seen = seen.filter(|&(class, _)| class_of(class).may_have_instances());
                seen.inspect(|&(class, _)| self.rely_on(thread, class_of(class))).collect()
            }),
            others: count(&types.others),
            null_seen: count(&types.null_seen) != 0,
        }
    }

    fn has_failed(&self, site: Site, reason: Reason) -> bool {
        let was_thrown_at = || method_of(site.method).exception_seen.load(Ordering::Relaxed);
        failures::has_failed(site, reason) || reason == Reason::Exception && was_thrown_at()
    }

    fn optimized_size(&self, method: MethodId) -> Option<usize> {
        super::installed::size_of_entry(method_of(method))
    }

    fn should_inline(&self, site: Site, callee: MethodId) -> Option<bool> {
        self.advice.should_inline(method_of(site.method), site.bci, method_of(callee))
    }

    fn should_run(&self, pass: &'static str) -> bool {
        self.advice.should_run(pass, self.method)
    }

    fn note_inlining(&self, Inlining { site, callee, depth, inlined, why }: Inlining) {
        self.advice.note_inlining(
            ijen_runtime::Activation { method: method_of(site.method), bci: site.bci },
            method_of(callee),
            depth,
            inlined,
            why,
        );
    }

    fn note_graph(&self, pass: &'static str, graph: &Graph) {
        self.advice.note_graph(pass, graph);
    }
}
