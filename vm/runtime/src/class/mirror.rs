//! Makes each class's `java.lang.Class`, which never moves and holds the static fields.

use std::sync::OnceLock;

use ijen_abi::ObjectKind;
use parking_lot::Mutex;

use super::Definition;
use super::layout::Statics;
use crate::{Class, ClassRef, JResult, Thread, vm};

struct Shape {
    class: ClassRef,
    loader: u32,
    module: u32,
    component: u32,
    modifiers: u32,
    primitive: u32,
    protection_domain: u32,
    class_data: u32,
}

#[derive(Default)]
pub(crate) struct Mirrors {
    shape: OnceLock<Shape>,
    /// The supertypes of `Class`, which load before a mirror can be made.
    waiting: Mutex<Vec<ClassRef>>,
}

impl Mirrors {
    /// The size of a mirror without static fields, once `Class` is loaded.
    pub(super) fn plain_size(&self) -> Option<u32> {
        self.shape.get().map(|shape| shape.class.header.layout.instance_size)
    }
}

impl Class {
    /// For the classes that load before their module has an object.
    pub(crate) fn update_mirror_module(&self) {
        let shape = vm().loaders.mirrors.shape.get().expect("`Class` is loaded");
        self.mirror().set_ref(shape.module, self.module().object());
    }
}

impl Thread {
    pub(super) fn create_mirror(&mut self, class: ClassRef, how: &Definition) -> JResult<()> {
        let mirrors = &vm().loaders.mirrors;
        if class.header.layout.kind == ObjectKind::Mirror {
            self.learn_mirror_shape(class)?;
        }
        let Some(shape) = mirrors.shape.get() else {
            assert!(class.fields.is_empty(), "a supertype of `Class` has fields");
            mirrors.waiting.lock().push(class);
            return Ok(());
        };
        // The classes that were built before `Class` could not know the size of a plain mirror.
        let statics = Statics {
            mirror_size: class.statics.mirror_size.max(shape.class.header.layout.instance_size),
            ..class.statics
        };
        let memory = self.allocate_pinned(statics.mirror_size as usize)?;
        let mirror = self.format(memory, shape.class.id(), &[class.id(), statics.mirror_size, statics.reference_count]);
        // SAFETY: no other thread has seen the class yet.
        unsafe { (*(class.address() as *mut Class)).header.mirror = memory };
        mirror.set_ref(shape.loader, class.loader().object());
        mirror.set_ref(shape.module, class.module().object());
        mirror.set_ref(shape.component, class.component().map(|component| component.mirror()));
        mirror.set_ref(shape.protection_domain, how.protection_domain);
        mirror.set_ref(shape.class_data, how.class_data);
        mirror.set(shape.modifiers, class.modifiers);
        mirror.set(shape.primitive, u8::from(class.is_primitive()));
        Ok(())
    }

    fn learn_mirror_shape(&mut self, class: ClassRef) -> JResult<()> {
        let mirrors = &vm().loaders.mirrors;
        let offset = |name| class.field_named(name).expect("the JDK's `Class` has the field").offset;
        mirrors.shape.get_or_init(|| Shape {
            class,
            loader: offset("classLoader"),
            module: offset("module"),
            component: offset("componentType"),
            modifiers: offset("modifiers"),
            primitive: offset("primitive"),
            protection_domain: offset("protectionDomain"),
            class_data: offset("classData"),
        });
        let waiting = std::mem::take(&mut *mirrors.waiting.lock());
        waiting.into_iter().try_for_each(|class| self.create_mirror(class, &Definition::default()))
    }
}
