//! The class files of a JDK, for tools that do not boot a VM.

use ijen_jdk::Image;

use crate::Jdk;

pub struct Library {
    image: Image,
    modules: String,
}

impl Library {
    pub fn open(jdk: &Jdk) -> Option<Library> {
        let release = std::fs::read_to_string(jdk.home().join("release")).ok()?;
        let modules = release.lines().find_map(|line| line.strip_prefix("MODULES="))?.trim_matches('"').to_owned();
        Some(Library { image: Image::open(&jdk.home().join("lib/modules")).ok()?, modules })
    }

    /// The module and the bytes of a class such as `java/lang/Object`.
    pub fn find(&self, class: &str) -> Option<(&str, &[u8])> {
        self.modules
            .split(' ')
            .find_map(|module| Some((module, self.image.class(module.as_bytes(), class.as_bytes())?)))
    }
}
