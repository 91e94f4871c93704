//! Carries virtual objects around a loop, with a parameter for each field that may change.

use std::rc::Rc;

use super::Walk;
use super::objects::{Contents, Heap, Id, Item, Status};
use crate::emit::element_offset;
use crate::ir::*;

/// An object that is virtual at a loop's header, and so must be at every back edge.
#[derive(Clone)]
pub(super) struct Carried {
    id: Id,
    /// The position of the old parameter that holds it, which may bring another object in each iteration.
    param: Option<usize>,
    contents: Rc<Contents>,
    /// By field, the position of its new parameter. One without must not change.
    positions: Vec<Option<usize>>,
}

impl Walk<'_, '_> {
    pub(super) fn open_loop(&mut self, header: Block, entries: &[Block]) -> Heap {
        let &[from] = entries else { unreachable!("the emitter gives a loop one entry") };
        let live = self.live_objects(from, header);
        let args = self.graph.jump_args(from).to_vec();
        let objects = loop {
            match self.entering_objects(header, from, &live, &args) {
                Ok(objects) => break objects,
                Err(id) => _ = self.real(from, Item::Object(id)),
            }
        };
        self.pass_old_arguments(from, &objects.iter().map(|object| object.1).collect::<Vec<_>>());

        let mut heap = Heap::default();
        for &id in &live {
            if let Item::Value(value) = self.resolve(from, Item::Object(id)) {
                heap.set(id, Status::Real(value));
            }
        }
        let stores = if objects.is_empty() { Vec::new() } else { self.stores(header) };
        let carried: Vec<Carried> =
            objects.into_iter().map(|(id, param)| self.carry(header, from, id, param, &stores)).collect();
        carried.iter().for_each(|object| heap.set(object.id, Status::Virtual(object.contents.clone())));
        self.loops.insert(header, carried);
        heap
    }

    /// The virtual objects that the loop can reach, each with the parameter that holds it, or one that must be
    /// allocated first.
    fn entering_objects(
        &self,
        header: Block,
        from: Block,
        live: &[Id],
        args: &[Value],
    ) -> Result<Vec<(Id, Option<usize>)>, Id> {
        let in_params = args.iter().enumerate().map(|(position, &arg)| (self.item(from, arg), Some(position)));
        let mut work: Vec<_> = live.iter().map(|&id| (Item::Object(id), None)).chain(in_params).collect();
        let mut objects: Vec<(Id, Option<usize>)> = Vec::new();
        while let Some((item, param)) = work.pop() {
            let Item::Object(id) = self.resolve(from, item) else { continue };
            match objects.iter().find(|object| object.0 == id) {
                Some((_, None)) if param.is_none() => continue,
                // After the first iteration the two may be different objects.
                Some(_) => return Err(id),
                None => objects.push((id, param)),
            }
            if self.identities[id].origins.iter().any(|&origin| self.lessons.before_loop.contains(&(header, origin))) {
                return Err(id);
            }
            work.extend(self.contents(from, id).fields.iter().map(|field| (field.item, None)));
        }
        Ok(objects)
    }

    /// Passes real values, but for the parameters that hold virtual objects.
    fn pass_old_arguments(&mut self, from: Block, virtual_params: &[Option<usize>]) {
        for position in 0..self.graph.jump_args(from).len() {
            let value = match virtual_params.contains(&Some(position)) {
                true => self.graph.constant(Constant::Null),
                false => self.real(from, self.item(from, self.graph.jump_args(from)[position])),
            };
            self.pass(from, position, value);
        }
    }

    fn stores(&self, header: Block) -> Vec<Access> {
        let mut stores = Vec::new();
        let blocks = self.cfg.loop_at(header).into_iter().flat_map(|index| &self.cfg.loops[index].blocks);
        for &node in blocks.flat_map(|&block| &self.graph[block].nodes) {
            if let Op::Store(access) = self.graph[node].op
                && !stores.contains(&access)
            {
                stores.push(access);
            }
        }
        stores
    }

    fn carry(&mut self, header: Block, from: Block, entering: Id, param: Option<usize>, stores: &[Access]) -> Carried {
        let (shape, mut contents) = (self.identities[entering].shape, (*self.contents(from, entering)).clone());
        let mut stored = Vec::new();
        for &access in stores.iter().filter(|&&access| shape.admits(self.compilation, access)) {
            match (access.place, shape.array) {
                (Place::Field(offset, ..), None) => {
                    stored.push((offset, access));
                }
                (Place::Element, Some((element, length))) => {
                    stored.extend((0..length).map(|index| (element_offset(element, index), access)));
                }
                _ => {}
            }
        }
        for &(offset, access) in &stored {
            contents.set(offset, access, self.field(from, entering, offset, access.ty));
        }

        let mut positions = Vec::new();
        for field in &mut contents.fields {
            field.item = self.resolve(from, field.item);
            let varies = param.is_some() || stored.iter().any(|store| store.0 == field.offset);
            positions.push(match field.item {
                Item::Value(initial) if varies => {
                    let value = self.graph.add_node(Op::Param, self.graph[initial].ty, &[], None);
                    let position = self.add_param(header, value);
                    self.pass(from, position, initial);
                    field.item = Item::Value(value);
                    Some(position)
                }
                _ => None,
            });
        }
        let id = param.map_or(entering, |position| {
            let id = self.identify(shape, self.identities[entering].origins.clone());
            self.bind(self.graph[header].params[position], Item::Object(id));
            id
        });
        Carried { id, param, contents: Rc::new(contents), positions }
    }

    /// Passes the fields along a back edge, and checks what the header assumed.
    pub(super) fn close_loop(&mut self, header: Block, from: Block) {
        let carried = self.loops[&header].clone();
        let arriving = |walk: &Self, object: &Carried| match object.param {
            Some(position) => walk.item(from, walk.graph.jump_args(from)[position]).object(),
            None => matches!(walk.blocks[from.index()].heap.status(object.id), Some(Status::Virtual(_)))
                .then_some(object.id),
        };
        self.pass_old_arguments(from, &carried.iter().map(|object| object.param).collect::<Vec<_>>());
        for object in &carried {
            for (field, position) in object.contents.fields.iter().zip(&object.positions) {
                if let Some(position) = *position {
                    let item = arriving(self, object)
                        .map_or(field.item, |id| self.field(from, id, field.offset, field.access.ty));
                    let value = self.real(from, item);
                    self.pass(from, position, value);
                }
            }
        }

        let ids: Vec<Option<Id>> = carried.iter().map(|object| arriving(self, object)).collect();
        for (object, &id) in carried.iter().zip(&ids) {
            let is_unique = ids.iter().filter(|&&other| other == id).count() == 1;
            if !id.is_some_and(|id| is_unique && self.fits(from, id, object)) {
                self.lessons
                    .before_loop
                    .extend(self.identities[object.id].origins.iter().map(|&origin| (header, origin)));
                self.guessed_wrong = true;
            }
        }
    }

    /// Whether an object differs from the one at the header only in fields that have parameters.
    fn fits(&mut self, from: Block, id: Id, object: &Carried) -> bool {
        let (actual, expected) = (self.contents(from, id), &object.contents);
        let mut fixed = expected.fields.iter().zip(&object.positions).filter(|pair| pair.1.is_none());
        self.identities[id].shape == self.identities[object.id].shape
            && actual.locks == expected.locks
            && actual.fields.iter().all(|field| expected.get(field.offset, field.access.ty).is_some())
            && fixed.all(|(field, _)| self.field(from, id, field.offset, field.access.ty) == field.item)
    }
}
