//! Classes and interfaces in any shape that Java allows, and what each of them inherits (JLS 8.4.8, 9.4.1).

use std::collections::BTreeSet;

use super::Generator;

/// More superclasses, and more interfaces, than a JVM keeps in the part of a class that it tests quickly.
const MANY: i32 = 9;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Interface,
    Abstract,
    Concrete,
    Final,
}

/// How a type declares a method.
#[derive(Clone, Copy, PartialEq)]
pub enum Declared {
    Abstract,
    WithBody,
    Final,
}

pub struct TypeShape {
    pub name: String,
    pub sort: Sort,
    /// Types are named by their position, and supertypes come first.
    pub superclass: Option<usize>,
    pub interfaces: Vec<usize>,
    /// For each method of the hierarchy.
    pub declared: Vec<Option<Declared>>,
}

/// What a type gets of a method from its supertypes.
#[derive(Clone, Copy, PartialEq)]
pub enum Inherited {
    Nothing,
    Abstract,
    /// With the type that declares it.
    Body(usize),
    /// Several interfaces have it, one with a body, so the type has to declare it.
    Conflict,
}

/// The first is the root, which declares every method.
pub struct Types(pub Vec<TypeShape>);

impl Types {
    pub fn direct_supertypes(&self, at: usize) -> impl Iterator<Item = usize> {
        self.0[at].superclass.into_iter().chain(self.0[at].interfaces.iter().copied())
    }

    /// With the type itself.
    pub fn supertypes(&self, at: usize) -> BTreeSet<usize> {
        self.direct_supertypes(at).flat_map(|direct| self.supertypes(direct)).chain([at]).collect()
    }

    pub fn inherited(&self, at: usize, method: usize) -> Inherited {
        let declares = |other: &usize| *other != at && self.0[*other].declared[method].is_some();
        let mut superclasses = std::iter::successors(self.0[at].superclass, |&class| self.0[class].superclass);
        let mut sources: Vec<usize> = match superclasses.find(declares) {
            Some(class) => vec![class],
            None => self.supertypes(at).into_iter().filter(declares).collect(),
        };
        let all = sources.clone();
        sources.retain(|source| !all.iter().any(|other| other != source && self.supertypes(*other).contains(source)));
        let has_body = |source: &usize| self.0[*source].declared[method] != Some(Declared::Abstract);
        match sources[..] {
            [] => Inherited::Nothing,
            [source] if has_body(&source) => Inherited::Body(source),
            _ if sources.iter().any(has_body) => Inherited::Conflict,
            _ => Inherited::Abstract,
        }
    }

    /// The type whose body a call on this one runs.
    pub fn implementor(&self, at: usize, method: usize) -> Option<usize> {
        match (self.0[at].declared[method], self.inherited(at, method)) {
            (None, Inherited::Body(source)) => Some(source),
            (None | Some(Declared::Abstract), _) => None,
            _ => Some(at),
        }
    }

    pub fn instantiable(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&at| matches!(self.0[at].sort, Sort::Concrete | Sort::Final))
    }
}

impl Generator<'_, '_> {
    /// At least two of the classes are concrete, and all classes are subtypes of the root.
    pub(super) fn types(&mut self, methods: usize) -> Types {
        let mut types = Types(Vec::new());
        let root = self.pick(&[Sort::Interface, Sort::Abstract]);
        self.add_type(&mut types, root, None, Vec::new(), methods);
        types.0[0].declared =
            (0..methods).map(|_| Some(self.pick(&[Declared::Abstract, Declared::WithBody]))).collect();

        let interface_count = self.pick(&[0, 0, 1, 1, 1, 2, 2, 3, 3, MANY]);
        for _ in 0..interface_count {
            let supertypes = self.some_interfaces(&types, 40);
            self.add_type(
                &mut types,
                Sort::Interface,
                None,
                supertypes,
                if interface_count < MANY { methods } else { 0 },
            );
        }
        let wanted = self.count_up_to(2, 4, 9) as usize;
        while types.instantiable().count() < wanted {
            let open: Vec<usize> =
                (0..types.0.len()).filter(|&at| matches!(types.0[at].sort, Sort::Abstract | Sort::Concrete)).collect();
            let mut superclass = self.pick_if_any(&open).filter(|_| root == Sort::Abstract || self.percent(70));
            if superclass.is_some() && self.percent(6) {
                for _ in 0..MANY {
                    superclass = Some(self.add_type(&mut types, Sort::Abstract, superclass, Vec::new(), 0));
                }
            }
            let mut interfaces = self.some_interfaces(&types, if interface_count < MANY { 30 } else { 70 });
            if superclass.is_none() && !interfaces.iter().any(|&interface| types.supertypes(interface).contains(&0)) {
                interfaces.push(0);
            }
            let sort = self.pick(&[Sort::Concrete, Sort::Concrete, Sort::Concrete, Sort::Final, Sort::Abstract]);
            self.add_type(&mut types, sort, superclass, interfaces, methods);
        }
        types
    }

    fn some_interfaces(&mut self, types: &Types, percent: i32) -> Vec<usize> {
        (0..types.0.len()).filter(|&at| types.0[at].sort == Sort::Interface && self.percent(percent)).collect()
    }

    /// The type declares what it has to, and may declare any of the first `free` methods.
    fn add_type(
        &mut self,
        types: &mut Types,
        sort: Sort,
        superclass: Option<usize>,
        interfaces: Vec<usize>,
        free: usize,
    ) -> usize {
        let stem = match sort {
            Sort::Interface => "Service",
            Sort::Abstract => "Parent",
            Sort::Concrete | Sort::Final => "Impl",
        };
        let (at, methods) = (types.0.len(), types.0.first().map_or(0, |root| root.declared.len()));
        types.0.push(TypeShape { name: self.fresh(stem), sort, superclass, interfaces, declared: vec![None; methods] });
        for method in 0..methods {
            let is_instantiable = matches!(sort, Sort::Concrete | Sort::Final);
            let declares = match types.inherited(at, method) {
                Inherited::Body(source) if types.0[source].declared[method] == Some(Declared::Final) => false,
                Inherited::Conflict => true,
                Inherited::Abstract if is_instantiable => true,
                _ => method < free && self.percent(if is_instantiable { 55 } else { 40 }),
            };
            types.0[at].declared[method] = declares.then(|| match self.below(8) {
                0 | 1 if !is_instantiable => Declared::Abstract,
                2 if sort != Sort::Interface => Declared::Final,
                _ => Declared::WithBody,
            });
        }
        at
    }
}
