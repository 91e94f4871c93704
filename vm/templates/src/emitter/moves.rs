//! Moves values into argument locations, all at once.

use smallvec::SmallVec;

use super::{Emitter, Source, Value};
use crate::convention::Location;
use crate::masm::{Address, FLOAT_SCRATCH, SCRATCH, STACK_POINTER, Width};

pub type Moves = SmallVec<[(Value, Width, Location); 8]>;

impl<S: Source> Emitter<S> {
    /// Every source is read before any destination is written.
    pub fn move_all(&mut self, mut moves: Moves) {
        // Going by class leaves the scratch register free for the moves that need it.
        moves.retain(|&mut (value, _, location)| match location {
            Location::Stack(index) => {
                self.store_whole(Address::at(STACK_POINTER, 8 * index as i32), value);
                false
            }
            _ => value != held_in(location),
        });
        self.move_class(&mut moves, |location| matches!(location, Location::Float(_)));
        self.move_class(&mut moves, |_| true);
    }

    fn move_class(&mut self, moves: &mut Moves, in_class: impl Fn(Location) -> bool) {
        while let Some(first) = moves.iter().position(|&(.., location)| in_class(location)) {
            let is_free = |location| moves.iter().all(|&(value, ..)| value != held_in(location));
            if let Some(ready) = moves.iter().position(|&(.., location)| in_class(location) && is_free(location)) {
                let (value, width, location) = moves.swap_remove(ready);
                self.move_one(value, width, location);
                continue;
            }
            // Only cycles are left.
            let blocked = held_in(moves[first].2);
            let aside = match blocked {
                Value::Float(_) => Location::Float(FLOAT_SCRATCH),
                _ => Location::Reg(SCRATCH),
            };
            self.move_one(blocked, Width::W64, aside);
            moves.iter_mut().filter(|(value, ..)| *value == blocked).for_each(|(value, ..)| *value = held_in(aside));
        }
    }

    fn move_one(&mut self, value: Value, width: Width, location: Location) {
        match location {
            Location::Reg(reg) => self.load_into(reg, value, width),
            Location::Float(reg) => self.load_float_into(reg, value, width),
            Location::Stack(_) => unreachable!("stack arguments are stored first"),
        }
    }
}

fn held_in(location: Location) -> Value {
    match location {
        Location::Reg(reg) => Value::Reg(reg),
        Location::Float(reg) => Value::Float(reg),
        Location::Stack(_) => Value::Second,
    }
}
