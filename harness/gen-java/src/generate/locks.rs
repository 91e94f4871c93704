//! Locks that optimizers remove, merge or have to carry across a deoptimization.

use super::Generator;
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::Stmt;

impl Generator<'_, '_> {
    /// An object that may be local, shared or already locked.
    fn lock(&mut self, shared_percent: i32) -> Option<Expr> {
        Some(match (self.percent(shared_percent), self.percent(35)) {
            (true, true) => Expr::template("Object", "Main.class", []),
            (true, false) => self.shared_node(),
            (false, true) => self.temporary(Expr::new("Object", Op::New, [])),
            // It stays local, but no compiler knows which object it is.
            (false, false) if self.percent(25) => {
                let objects =
                    Expr::new(Type::array("Object"), Op::New, [(); 2].map(|()| Expr::new("Object", Op::New, [])));
                let chosen = objects.index(self.small(1));
                self.temporary(chosen)
            }
            (false, false) => self.some_node()?.0.expr,
        })
    }

    /// Often only on a cold path, where it keeps no lock from being optimized and shows what deoptimization restored.
    fn observe_ownership(&mut self, lock: &Expr) {
        let holds = Expr::template(Prim::Boolean, "Thread.holdsLock($)", [lock.clone()]);
        if self.percent(30) {
            return self.observe(holds);
        }
        self.rarely(|g| g.observe(holds));
    }

    fn locked(&mut self, lock: &Expr, write: impl FnOnce(&mut Self)) {
        self.frame.held_locks += 1;
        let body = self.block(|g| {
            write(g);
            if g.percent(50) {
                g.observe_ownership(lock);
            }
        });
        self.frame.held_locks -= 1;
        self.emit(Stmt::Synchronized { lock: lock.clone(), body });
    }

    fn locked_by_all(&mut self, locks: &[Expr]) {
        match locks {
            [] => self.some_statements(3),
            [outer, inner @ ..] => self.locked(outer, |g| g.locked_by_all(inner)),
        }
    }

    pub(super) fn synchronized(&mut self) -> Option<()> {
        self.may_nest().and_then(|()| self.afford(20))?;
        let lock = self.lock(35)?;
        let mut locks = vec![lock.clone()];
        for _ in 0..self.count_up_to(0, 1, 10) {
            let inner = if self.percent(65) { self.pick(&locks) } else { self.lock(50)? };
            locks.push(inner);
        }
        self.locked_by_all(&locks);
        if self.percent(30) {
            self.observe_ownership(&lock);
        }
        Some(())
    }

    /// Blocks in a row that mostly lock the same object, with little between them.
    pub(super) fn adjacent_locks(&mut self) -> Option<()> {
        self.may_nest().and_then(|()| self.afford(60))?;
        let first = self.lock(75)?;
        let mut lock = first.clone();
        for remaining in (0..self.range(2, 3)).rev() {
            self.locked(&lock, |g| if g.percent(30) { g.statement() } else { g.effect() });
            match self.below(8) {
                _ if remaining == 0 => {}
                0 => self.effect(),
                1 => self.hazard().unwrap_or_else(|| self.statement()),
                2 | 3 => self.observe_ownership(&lock),
                4 | 5 => lock = self.lock(100)?,
                _ => {}
            }
        }
        self.observe_ownership(&first);
        Some(())
    }
}
