//! A mod's `protocol.ts`: the TypeScript types of what it sends and gets, from Rust's.

use std::collections::BTreeSet;

use host::mods::{PROTOCOL_VERSION, Response};
use ts_rs::{TS, TypeVisitor};

/// Returns the text of the file for a mod that sends `Event`.
pub fn declarations<Event: TS + 'static>() -> String {
    let mut collector = Collector { declarations: BTreeSet::new() };
    collector.visit::<Event>();
    collector.visit::<Response>();

    let mut text = "// Generated from the plugin's and the host crate's types.\n\n".to_owned();
    text += &format!("export const PROTOCOL_VERSION = {PROTOCOL_VERSION}\n");
    for declaration in collector.declarations {
        text += &format!("\nexport {declaration}\n").replace(" \n", "\n");
    }
    text
}

/// Gathers the declaration of a type, and of every type that it is made of.
struct Collector {
    /// These are sorted, because ts-rs visits types in an order that changes with each build.
    declarations: BTreeSet<String>,
}

impl TypeVisitor for Collector {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // A type that TypeScript already has, such as a string or an array, needs no declaration.
        if T::output_path().is_none() || self.declarations.contains(&T::decl()) {
            return;
        }
        self.declarations.insert(T::decl());
        T::visit_dependencies(self);
    }
}
