//! Describes the virtual objects in frame states, so that deoptimization can allocate them.

use super::Walk;
use super::objects::{Id, Item};
use crate::ir::*;

impl Walk<'_, '_> {
    /// The state as it is at the current end of the block.
    pub(super) fn rewrite_state(&mut self, block: Block, state: State) -> State {
        let frames = || self.graph.chain(state).map(|state| &self.graph[state]);
        if self.items.is_empty() || !frames().flat_map(FrameState::values).any(|value| self.items.contains_key(&value))
        {
            return state;
        }
        let mut mentioned = Vec::new();
        let mut frame = self.rewrite_frame(block, state, &mut mentioned);
        frame.objects = self.graph[state].objects.clone();
        for field in frame.objects.iter_mut().flat_map(|object| &mut object.fields) {
            field.value = self.mention(self.item(block, field.value), &mut mentioned);
        }
        let mut described = 0;
        while let Some(&id) = mentioned.get(described) {
            described += 1;
            let mut fields = Vec::new();
            for field in &self.contents(block, id).fields {
                let value = self.mention(self.resolve(block, field.item), &mut mentioned);
                fields.push(VirtualField { offset: field.offset, ty: field.access.ty, value });
            }
            let identity = &self.identities[id];
            let length = identity.shape.array.map(|array| array.1);
            frame.objects.push(VirtualObject { name: identity.name, class: identity.shape.class, length, fields });
        }
        self.graph.add_state(frame)
    }

    fn mention(&self, item: Item, mentioned: &mut Vec<Id>) -> Value {
        match item {
            Item::Value(value) => value,
            Item::Object(id) => {
                if !mentioned.contains(&id) {
                    mentioned.push(id);
                }
                self.identities[id].name
            }
        }
    }

    /// A frame without its objects. Parents stay shared while they do not change.
    fn rewrite_frame(&mut self, block: Block, state: State, mentioned: &mut Vec<Id>) -> FrameState {
        let parent = self.graph[state].parent.map(|parent| {
            let frame = self.rewrite_frame(block, parent, mentioned);
            let last = self.parents.entry(parent).or_insert(parent);
            if self.graph[*last] != frame {
                *last = self.graph.add_state(frame);
            }
            *last
        });
        let old = &self.graph[state];
        let slots = old.slots.iter().map(|&slot| self.mention(self.item(block, slot), mentioned)).collect();
        FrameState { parent, slots, objects: Vec::new(), ..*old }
    }
}
