//! Runs the verifier, and answers its questions through the class's loader.
//!
//! The verdict follows from the class file and the answers. So an archived class keeps the questions that it passed
//! with, and in a later run it is enough to ask them again, which also loads the same classes in the same order.

use ijen_classfile::{Classes, LoadFailed, VerifyFailure};
use rustc_hash::FxHashSet;

use crate::loading::Archive;
use crate::{ClassRef, JResult, Name, Thread, Thrown, vm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    IsInterface,
    IsSubclass,
    IsProtectedElsewhere,
    /// Answered with the id of the class, which for an archived one stands for its superclasses too.
    Superclasses,
}

#[derive(Clone, Copy)]
pub(super) struct Answer {
    question: Question,
    names: [Name; 3],
    value: u32,
}

impl Thread {
    pub(super) fn verify(&mut self, class: ClassRef) -> JResult<()> {
        let config = &vm().config;
        let is_wanted = if class.is_boot() { config.verify_boot_classes } else { config.verify_other_classes };
        if !is_wanted {
            return Ok(());
        }
        let mut context = Context { thread: self, class, failure: None, transcript: None };
        match (context.verify(), context.failure) {
            (Ok(()), _) => Ok(()),
            (Err(VerifyFailure::Rejected(error)), _) => Err(self.raise(error)),
            (Err(VerifyFailure::LoadFailed), failure) => Err(failure.expect("a failed load has thrown")),
        }
    }
}

#[derive(Default)]
struct Transcript {
    answers: Vec<Answer>,
    asked: FxHashSet<(Question, [&'static [u8]; 3])>,
}

struct Context<'t> {
    thread: &'t mut Thread,
    class: ClassRef,
    failure: Option<Thrown>,
    transcript: Option<Transcript>,
}

impl Context<'_> {
    fn verify(&mut self) -> Result<(), VerifyFailure> {
        let (class, arena) = (self.class, self.class.lasting_arena());
        if self.answers_as_before().map_err(|LoadFailed| VerifyFailure::LoadFailed)? {
            return Ok(());
        }
        let Some(file) = class.class_file() else { return Ok(()) };
        self.transcript = Archive::holds(class.id()).then(Transcript::default);
        ijen_classfile::verify(&file, class.name.as_slice(), self)?;
        class.verification.store(self.transcript.take().map(|transcript| arena.put(arena.copy(&transcript.answers))));
        Ok(())
    }

    fn answers_as_before(&mut self) -> Result<bool, LoadFailed> {
        let Some(answers) = self.class.verification.load() else { return Ok(false) };
        for answer in answers.as_slice() {
            if self.ask(answer.question, answer.names.map(Name::as_slice))? != answer.value {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn ask(&mut self, question: Question, names: [&[u8]; 3]) -> Result<u32, LoadFailed> {
        let value = match (question, names) {
            (Question::IsInterface, [name, ..]) => self.load(name)?.is_interface().into(),
            (Question::Superclasses, [name, ..]) => self.load(name)?.id(),
            (Question::IsSubclass, [name, superclass, _]) => {
                let superclass = self.load(superclass)?;
                self.load(name)?.ancestry().any(|class| class == superclass).into()
            }
            (Question::IsProtectedElsewhere, [owner, name, descriptor]) => {
                self.find_protected_elsewhere(owner, name, descriptor)?.into()
            }
        };
        let is_new = |asked: &FxHashSet<(Question, [&[u8]; 3])>| !asked.contains(&(question, names));
        if let Some(transcript) = self.transcript.as_mut().filter(|transcript| is_new(&transcript.asked)) {
            let names = names.map(|name| self.class.lasting_arena().share(self.class.bytes, &self.class.bytes, name));
            transcript.asked.insert((question, names.map(Name::as_slice)));
            transcript.answers.push(Answer { question, names, value });
        }
        Ok(value)
    }

    fn load(&mut self, name: &[u8]) -> Result<ClassRef, LoadFailed> {
        // A hidden class cannot be found by its name.
        if *name == *self.class.name {
            return Ok(self.class);
        }
        self.thread.load_class(self.class.loader(), name).map_err(|thrown| {
            self.failure = Some(thrown);
            LoadFailed
        })
    }

    fn find_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, LoadFailed> {
        let owner = self.load(class)?;
        let member = if descriptor.starts_with(b"(") {
            owner.find_method(name, descriptor).map(|method| (method.access, method.holder()))
        } else {
            owner.find_field(name, descriptor).map(|field| (field.access, field.holder()))
        };
        let is_inherited = self.class.ancestry().any(|class| class == owner);
        Ok(is_inherited
            && member.is_some_and(|(access, holder)| access.is_protected() && !holder.same_package(&self.class)))
    }
}

impl Classes for Context<'_> {
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.ask(Question::IsInterface, [name, b"", b""])? != 0)
    }

    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.ask(Question::IsSubclass, [name, superclass, b""])? != 0)
    }

    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed> {
        if !Archive::holds(self.ask(Question::Superclasses, [name, b"", b""])?) {
            self.transcript = None;
        }
        Ok(self.load(name)?.ancestry().skip(1).map(|class| class.name.to_vec()).collect())
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.ask(Question::IsProtectedElsewhere, [class, name, descriptor])? != 0)
    }
}
