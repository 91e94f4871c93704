//! The tracked objects, their contents along one path, and their allocation when they escape.

use std::rc::Rc;

use ijen_classfile::BasicType;
use smallvec::{SmallVec, smallvec};

use super::{MAX_ARRAY_LENGTH, Walk};
use crate::compilation::Compilation;
use crate::emit::element_offset;
use crate::ir::*;

/// An index into the walk's identities.
pub(super) type Id = usize;

/// What a value or a field stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Value(Value),
    Object(Id),
}

impl Item {
    pub fn object(self) -> Option<Id> {
        match self {
            Item::Object(id) => Some(id),
            Item::Value(_) => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape {
    pub class: ClassId,
    /// The type of the elements, and the length.
    pub array: Option<(BasicType, u32)>,
    /// It may be an object that others know, so nothing may depend on its identity.
    pub is_box: bool,
}

impl Shape {
    /// Whether an access can be to such an object. Byte and boolean arrays share their instructions.
    pub fn admits(self, compilation: &Compilation, access: Access) -> bool {
        match (access.place, self.array) {
            (Place::Field(_, holder, _), None) => compilation.runtime.is_subclass(self.class, holder),
            (Place::Element, Some((BasicType::Boolean, _))) => access.ty == BasicType::Byte,
            (Place::Element, Some((element, _))) => access.ty == element,
            _ => false,
        }
    }

    /// What a node allocates, if that can be tracked.
    pub fn of(compilation: &Compilation, graph: &Graph, node: &Node) -> Option<Shape> {
        let array = match node.op {
            Op::New | Op::Box => None,
            Op::NewArray(element) => {
                let length = graph.as_integer(node.args[1]).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length))?;
                Some((element, length as u32))
            }
            _ => return None,
        };
        let class = ClassId(graph.as_integer(node.args[0])? as u32);
        (!compilation.runtime.class(class).is_tracked).then_some(Shape { class, array, is_box: node.op == Op::Box })
    }
}

/// One object, or at a merge one of several that are never alive together.
pub(super) struct Identity {
    pub shape: Shape,
    /// The nodes that may have allocated it.
    pub origins: SmallVec<[Value; 2]>,
    pub is_allocation: bool,
    /// The values that stand for it.
    pub aliases: SmallVec<[Value; 2]>,
    /// In frame states.
    pub name: Value,
    /// How often it was allocated before this pass, and how often it is now.
    pub frequency: f32,
    pub allocated: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub offset: u32,
    pub access: Access,
    pub item: Item,
}

/// Fields that are not listed are zero.
#[derive(Clone, Default)]
pub(super) struct Contents {
    pub fields: Vec<Field>,
    pub locks: i32,
}

impl Contents {
    pub fn get(&self, offset: u32, ty: BasicType) -> Option<Item> {
        self.fields.iter().find(|field| field.offset == offset && field.access.ty == ty).map(|field| field.item)
    }

    pub fn set(&mut self, offset: u32, access: Access, item: Item) {
        match self.fields.iter_mut().find(|field| field.offset == offset && field.access.ty == access.ty) {
            Some(field) => field.item = item,
            None => self.fields.push(Field { offset, access: Access { order: Order::Plain, ..access }, item }),
        }
    }
}

#[derive(Clone)]
pub(super) enum Status {
    Virtual(Rc<Contents>),
    Real(Value),
}

/// The tracked objects at one point.
#[derive(Clone, Default)]
pub(super) struct Heap {
    /// Ascending by id.
    pub objects: Vec<(Id, Status)>,
    /// A state from which execution can start over, because nothing observable has happened since.
    pub checkpoint: Option<State>,
}

impl Heap {
    pub fn status(&self, id: Id) -> Option<&Status> {
        self.objects.binary_search_by_key(&id, |entry| entry.0).ok().map(|index| &self.objects[index].1)
    }

    pub fn set(&mut self, id: Id, status: Status) {
        match self.objects.binary_search_by_key(&id, |entry| entry.0) {
            Ok(index) => self.objects[index].1 = status,
            Err(index) => self.objects.insert(index, (id, status)),
        }
    }

    /// Of an object that is virtual here.
    pub fn contents(&mut self, id: Id) -> &mut Contents {
        let index = self.objects.partition_point(|entry| entry.0 < id);
        match &mut self.objects[index].1 {
            Status::Virtual(contents) => Rc::make_mut(contents),
            Status::Real(_) => unreachable!("the object has escaped"),
        }
    }
}

impl Walk<'_, '_> {
    pub(super) fn heap(&mut self, block: Block) -> &mut Heap {
        &mut self.blocks[block.index()].heap
    }

    /// Of an object that is virtual at the current end of a block.
    pub(super) fn contents(&self, block: Block, id: Id) -> Rc<Contents> {
        match self.blocks[block.index()].heap.status(id) {
            Some(Status::Virtual(contents)) => contents.clone(),
            _ => unreachable!("a live object is tracked until it escapes"),
        }
    }

    pub(super) fn bind(&mut self, value: Value, item: Item) {
        if self.graph[value].ty != Type::Void {
            self.items.insert(value, item);
        }
        if let Item::Object(id) = item {
            self.identities[id].aliases.push(value);
        }
    }

    /// An object only if it is virtual at the current end of the block.
    pub(super) fn resolve(&self, block: Block, item: Item) -> Item {
        match item.object().and_then(|id| self.blocks[block.index()].heap.status(id)) {
            Some(Status::Real(value)) => Item::Value(*value),
            _ => item,
        }
    }

    pub(super) fn item(&self, block: Block, value: Value) -> Item {
        self.items.get(&value).map_or(Item::Value(value), |&item| self.resolve(block, item))
    }

    pub(super) fn field(&mut self, block: Block, id: Id, offset: u32, ty: BasicType) -> Item {
        match self.contents(block, id).get(offset, ty) {
            Some(item) => self.resolve(block, item),
            None => Item::Value(self.graph.constant(Constant::zero(ty.into()))),
        }
    }

    pub(super) fn identify(&mut self, shape: Shape, origins: SmallVec<[Value; 2]>) -> Id {
        let name = self.graph.add_node(Op::Virtual, Type::Ref, &[], None);
        let aliases = SmallVec::new();
        self.identities.push(Identity {
            shape,
            origins,
            is_allocation: false,
            aliases,
            name,
            frequency: 0.0,
            allocated: 0.0,
        });
        self.identities.len() - 1
    }

    pub(super) fn allocate(&mut self, block: Block, node: Value, shape: Shape) -> Id {
        let id = self.identify(shape, smallvec![node]);
        self.identities[id].is_allocation = true;
        self.identities[id].frequency = self.graph[block].frequency;
        let mut contents = Contents::default();
        if shape.is_box
            && let Some(access @ Access { place: Place::Field(offset, ..), .. }) =
                self.compilation.boxed_field(shape.class)
        {
            let args = &self.graph[node].args;
            contents.set(offset, access, self.item(block, args[1]));
            contents.set(BOX_CACHE_OFFSET, Access::plain(Place::Offset, BasicType::Reference), Item::Value(args[2]));
        }
        self.heap(block).set(id, Status::Virtual(Rc::new(contents)));
        id
    }

    /// The value of an item, allocating objects at the end of the block as needed.
    pub(super) fn real(&mut self, block: Block, item: Item) -> Value {
        let mut cyclic = Vec::new();
        let value = self.materialize(block, item, &mut Vec::new(), &mut cyclic);
        self.blocks[block.index()].nodes.extend(cyclic);
        value
    }

    /// Allocates an object after those that it refers to, so that its stores need no barrier. A store of an object
    /// that is still `waiting` for that goes to `cyclic`.
    fn materialize(&mut self, block: Block, item: Item, waiting: &mut Vec<Value>, cyclic: &mut Vec<Value>) -> Value {
        let id = match self.resolve(block, item) {
            Item::Value(value) => return value,
            Item::Object(id) => id,
        };
        let (contents, checkpoint) = (self.contents(block, id), self.heap(block).checkpoint);
        let identity = &mut self.identities[id];
        identity.allocated += self.graph[block].frequency.max(f32::MIN_POSITIVE);
        // Taking the lock now would put it in the wrong place on the lock stack.
        if checkpoint.is_none() || contents.locks != 0 {
            self.lessons.kept.extend(&identity.origins);
            self.guessed_wrong = true;
        }
        let Shape { class, array, is_box } = identity.shape;
        let numbers = [class.0].into_iter().chain(array.map(|array| array.1));
        let args: Args = numbers.map(|number| self.graph.constant(Constant::Int(number as i32))).collect();
        let object =
            self.graph.add_node(array.map_or(Op::New, |array| Op::NewArray(array.0)), Type::Ref, &args, checkpoint);
        self.graph[object].stamp = Stamp::exactly(class);
        self.heap(block).set(id, Status::Real(object));

        waiting.push(object);
        let values: Vec<Value> =
            contents.fields.iter().map(|field| self.materialize(block, field.item, waiting, cyclic)).collect();
        waiting.pop();
        self.blocks[block.index()].nodes.push(object);
        if is_box {
            self.graph[object].op = Op::Box;
            self.graph[object].args.extend(values);
            return object;
        }
        for (Field { offset, access, .. }, value) in contents.fields.iter().zip(values) {
            if self.graph.as_constant(value) == Some(Constant::zero(access.ty.into())) {
                continue;
            }
            let index = array.map(|_| (offset - element_offset(access.ty, 0)) / access.ty.size() as u32);
            let index = index.map(|index| self.graph.constant(Constant::Int(index as i32)));
            let args: Args = [object].into_iter().chain(index).chain([value]).collect();
            let store = self.graph.add_node(Op::Store(*access), Type::Void, &args, None);
            if waiting.contains(&value) { &mut *cyclic } else { &mut self.blocks[block.index()].nodes }.push(store);
        }
        object
    }
}
