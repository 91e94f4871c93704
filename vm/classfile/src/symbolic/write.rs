//! Writes a class file: everything but the code of its methods.

use super::pool::PoolBuilder;
use super::{Class, Error, Text, code};
use crate::{Classes, Row};

/// A list of attributes under construction.
#[derive(Default)]
pub(super) struct AttributeList {
    count: u16,
    bytes: Vec<u8>,
}

impl AttributeList {
    pub fn add(&mut self, pool: &mut PoolBuilder, name: &str, body: &[u8]) {
        self.count += 1;
        pool.utf8(name.as_bytes()).write(&mut self.bytes);
        self.bytes.extend((body.len() as u32).to_be_bytes());
        self.bytes.extend(body);
    }

    fn add_text(&mut self, pool: &mut PoolBuilder, name: &str, text: &Option<Text>) {
        if let Some(text) = text {
            let index = pool.utf8(text);
            self.add(pool, name, &index.to_be_bytes());
        }
    }

    fn add_classes(&mut self, pool: &mut PoolBuilder, name: &str, classes: &[Text]) {
        if !classes.is_empty() {
            let body = table(classes.iter().map(|class| pool.class(class)));
            self.add(pool, name, &body);
        }
    }

    pub fn write(self, out: &mut Vec<u8>) {
        self.count.write(out);
        out.extend(self.bytes);
    }
}

/// Rows after their count.
pub(super) fn table<T: Row>(rows: impl ExactSizeIterator<Item = T>) -> Vec<u8> {
    let mut out = (rows.len() as u16).to_be_bytes().to_vec();
    rows.for_each(|row| row.write(&mut out));
    out
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

impl Class {
    /// The class file. `classes` is asked for superclasses where different reference types meet in a frame.
    pub fn write(&self, classes: &mut dyn Classes) -> Result<Vec<u8>, Error> {
        let pool = &mut PoolBuilder::new();
        let (this, superclass) = (pool.class(&self.name), self.superclass.as_ref().map_or(0, |name| pool.class(name)));
        let mut body = words(&[self.access.0, this, superclass]);
        body.extend(table(self.interfaces.iter().map(|name| pool.class(name))));
        let count = |length: usize| {
            u16::try_from(length).map_err(|_| Error(format!("{}: more than 65535 fields or methods", self.name)))
        };
        count(self.fields.len())?.write(&mut body);
        for field in &self.fields {
            body.extend(words(&[field.access.0, pool.utf8(&field.name), pool.utf8(&field.descriptor)]));
            let mut attributes = AttributeList::default();
            if let Some(index) = field.value.as_ref().map(|value| pool.constant(value)) {
                attributes.add(pool, "ConstantValue", &index.to_be_bytes());
            }
            attributes.add_text(pool, "Signature", &field.signature);
            attributes.write(&mut body);
        }
        count(self.methods.len())?.write(&mut body);
        for method in &self.methods {
            body.extend(words(&[method.access.0, pool.utf8(&method.name), pool.utf8(&method.descriptor)]));
            let mut attributes = AttributeList::default();
            if !method.code.is_empty() {
                let code = code::write(self, method, pool, classes)
                    .map_err(|cause| Error(format!("{}.{}{}: {cause}", self.name, method.name, method.descriptor)))?;
                attributes.add(pool, "Code", &code);
            }
            attributes.add_classes(pool, "Exceptions", &method.exceptions);
            attributes.add_text(pool, "Signature", &method.signature);
            attributes.write(&mut body);
        }
        self.attributes(pool).write(&mut body);
        let mut out = words(&[0xcafe, 0xbabe, self.minor_version, self.major_version]);
        pool.write(&mut out).map_err(|cause| Error(format!("{}: {cause}", self.name)))?;
        out.extend(body);
        Ok(out)
    }

    fn attributes(&self, pool: &mut PoolBuilder) -> AttributeList {
        let mut attributes = AttributeList::default();
        attributes.add_text(pool, "SourceFile", &self.source_file);
        attributes.add_text(pool, "Signature", &self.signature);
        if let Some(host) = self.nest_host.as_ref().map(|host| pool.class(host)) {
            attributes.add(pool, "NestHost", &host.to_be_bytes());
        }
        attributes.add_classes(pool, "NestMembers", &self.nest_members);
        attributes.add_classes(pool, "PermittedSubclasses", &self.permitted_subclasses);
        if !self.inner_classes.is_empty() {
            let body = table(self.inner_classes.iter().map(|row| crate::InnerClass {
                inner: pool.class(&row.inner),
                outer: row.outer.as_ref().map_or(0, |outer| pool.class(outer)),
                name: row.simple_name.as_ref().map_or(0, |name| pool.utf8(name)),
                access: row.access,
            }));
            attributes.add(pool, "InnerClasses", &body);
        }
        if let Some((class, method)) = &self.enclosing {
            let method = method.as_ref().map_or(0, |(name, descriptor)| pool.name_and_type(name, descriptor));
            let body = words(&[pool.class(class), method]);
            attributes.add(pool, "EnclosingMethod", &body);
        }
        if let Some(components) = &self.record {
            let mut body = words(&[components.len() as u16]);
            body.extend(
                components.iter().flat_map(|(name, descriptor)| words(&[pool.utf8(name), pool.utf8(descriptor), 0])),
            );
            attributes.add(pool, "Record", &body);
        }
        if !pool.bootstraps.is_empty() {
            let body = [words(&[pool.bootstraps.len() as u16]), pool.bootstraps.concat()].concat();
            attributes.add(pool, "BootstrapMethods", &body);
        }
        attributes
    }
}
