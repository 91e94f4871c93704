//! Turns a graph of plain objects of archived boot classes into bytes, and back in a later run.
//!
//! The bytes are a record per object, the root first, in which references are one more than the number of a record.
//! Identity survives: an object that a constant holds is not copied but fetched from there, an interned
//! string is interned again, and hash tables stay valid because identity hashes are kept.

use ijen_abi::ObjectKind;
use ijen_abi::object::{ARRAY_LENGTH_OFFSET, HASH_SHIFT, HEADER_SIZE, STATUS_OFFSET, array_base};
use ijen_classfile::BasicType;
use ijen_runtime::loading::Archive;
use ijen_runtime::loading::known::STRING;
use ijen_runtime::{Class, ClassRef, FieldFlags, FieldRef, Handle, JResult, Loader, Thread};
use rustc_hash::FxHashMap;

/// The kinds of record. Each is followed by the object's identity hash, and then by what is said here.
/// The field's class and offset.
const CONSTANT: u32 = 0;
/// The length and the modified UTF-8 of a string.
const INTERNED: u32 = 1;
/// The class, then the words after the header. For an array, the class is that of its elements.
const INSTANCE: u32 = 2;
const ARRAY: u32 = 3;
const BYTE_ARRAY: u32 = 4;

fn identity_hash(object: Handle) -> u32 {
    object.get::<u32>(STATUS_OFFSET) >> HASH_SHIFT
}

/// The offsets of the words after an object's header.
fn body(object: Handle) -> impl Iterator<Item = u32> {
    let layout = object.class().header.layout;
    let elements = || array_base(layout.element_shift) + ((object.length() as u32) << layout.element_shift);
    (HEADER_SIZE..if layout.kind == ObjectKind::Instance { layout.instance_size } else { elements() }).step_by(4)
}

fn is_reference(class: ClassRef, offset: u32) -> bool {
    match class.header.layout.kind {
        ObjectKind::ObjectArray => offset != ARRAY_LENGTH_OFFSET,
        _ => class.header.layout.reference_offsets.contains(&offset),
    }
}

/// `None` if the graph has an object of another sort.
pub fn encode(thread: &Thread, root: Handle) -> Option<Vec<u8>> {
    let lasting = |class: ClassRef| (class.is_boot() && Archive::holds(class.id())).then(|| class.id());
    let identity = |object: Handle| object.raw(thread).reference();
    let fields = Loader::boot().defined_classes().into_iter().flat_map(|class| class.fields.links());
    let is_constant = |field: &FieldRef| {
        let is_fixed = field.access.is_final() || field.flags.has(FieldFlags::STABLE);
        field.access.is_static() && is_fixed && field.basic_type == BasicType::Reference
    };
    let by_value = |field: FieldRef| Some((identity(field.holder().mirror().get_ref(thread, field.offset)?), field));
    let constants: FxHashMap<_, _> = fields.filter(is_constant).filter_map(by_value).collect();

    let (mut objects, mut numbers) = (vec![root], FxHashMap::from_iter([(identity(root), 1)]));
    let (mut bytes, mut next) = (Vec::new(), 0);
    while let Some(&object) = objects.get(next) {
        next += 1;
        let (class, hash) = (object.class(), identity_hash(object));
        if class == STRING.get() && thread.is_interned(object) {
            let text = object.to_mutf8();
            bytes.extend([INTERNED, hash, text.len() as u32].into_iter().flat_map(u32::to_le_bytes).chain(text));
            continue;
        }
        if let Some(field) = constants.get(&identity(object)) {
            bytes.extend([CONSTANT, hash, lasting(field.holder())?, field.offset].map(u32::to_le_bytes).concat());
            continue;
        }
        let start = match (class.header.layout.kind, class.component()) {
            (ObjectKind::Instance, _) => [INSTANCE, hash, lasting(class)?],
            (_, Some(component)) if component.basic_type == BasicType::Byte => [BYTE_ARRAY, hash, 0],
            (_, component) => [ARRAY, hash, lasting(component?)?],
        };
        let words = body(object).map(|offset| match is_reference(class, offset) {
            false => object.get(offset),
            true => object.get_ref(thread, offset).map_or(0, |target| {
                *numbers.entry(identity(target)).or_insert_with(|| {
                    objects.push(target);
                    objects.len() as u32
                })
            }),
        });
        bytes.extend(start.into_iter().chain(words).flat_map(u32::to_le_bytes));
    }
    Some(bytes)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).expect("the bytes are as they were encoded")
    }

    fn word(&mut self) -> u32 {
        u32::from_le_bytes(self.take(4).try_into().expect("a word has four bytes"))
    }
}

/// `None` if a constant already has another identity hash, or a class is not the archived one.
pub fn decode(thread: &mut Thread, bytes: &[u8]) -> JResult<Option<Handle>> {
    let (mut reader, mut objects, mut references) = (Reader(bytes), Vec::new(), Vec::new());
    while !reader.0.is_empty() {
        let [kind, hash, operand] = [(); 3].map(|()| reader.word());
        let class = match kind {
            INTERNED | BYTE_ARRAY => Some(Class::primitive(BasicType::Byte)),
            // SAFETY: the id is that of a class in the archive, dormant or not.
            _ => unsafe { ClassRef::from_id(operand) },
        };
        let class = class.expect("the record names a class");
        if !class.is_initialized() {
            if thread.load_class(Loader::boot(), &class.name)? != class {
                return Ok(None);
            }
            if kind != ARRAY {
                thread.initialize(class)?;
            }
        }
        let object = match kind {
            INTERNED => thread.intern_mutf8(reader.take(operand as usize))?,
            CONSTANT => thread.non_null(class.get().mirror().get_ref(thread, reader.word()))?,
            INSTANCE => thread.allocate_instance(class)?,
            _ => thread.new_array_of(class, Reader(reader.0).word() as usize)?,
        };
        match identity_hash(object) {
            0 => object.set(STATUS_OFFSET, object.get::<u32>(STATUS_OFFSET) | hash << HASH_SHIFT),
            own if hash != 0 && own != hash => return Ok(None),
            _ => {}
        }
        for offset in (kind >= INSTANCE).then(|| body(object)).into_iter().flatten() {
            match reader.word() {
                0 => {}
                number if is_reference(object.class(), offset) => references.push((object, offset, number)),
                bits => object.set(offset, bits),
            }
        }
        objects.push(object);
    }
    for (object, offset, number) in references {
        object.set_ref(offset, Some(objects[number as usize - 1]));
    }
    Ok(objects.first().copied())
}
