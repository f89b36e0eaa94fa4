//! The names of well-known output. To add one, add it here and a line to the tests.

use Evidence::{Beside, Holding, Ignored, Inside};

/// What must be true of a path besides its name.
pub enum Evidence {
    /// A `.gitignore` names it, and git tracks nothing in it.
    Ignored,
    /// One of these is in the same folder.
    Beside(&'static [&'static str]),
    /// It has one of these in it.
    Holding(&'static [&'static str]),
    /// The folder that holds it has this name.
    Inside(&'static str),
}

pub struct Rule {
    /// A name may start or end with `*`.
    names: &'static [&'static str],
    pub needs: &'static [Evidence],
}

impl Rule {
    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|known| {
            if let Some(end) = known.strip_prefix('*') {
                return name.ends_with(end);
            }
            match known.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == *known,
            }
        })
    }
}

const fn rule(names: &'static [&'static str], needs: &'static [Evidence]) -> Rule {
    Rule { names, needs }
}

pub const FOLDERS: &[Rule] = &[
    // JavaScript
    rule(&["node_modules", "bower_components", ".pnpm-store"], &[]),
    rule(&[".next", ".nuxt", ".svelte-kit", ".angular", ".astro", ".docusaurus"], &[]),
    rule(&[".turbo", ".parcel-cache", ".vite", ".nyc_output", ".sass-cache"], &[]),
    rule(&["cache", "unplugged"], &[Inside(".yarn")]),
    rule(&[".output", "storybook-static", "playwright-report", "test-results"], &[Ignored]),
    rule(&["out"], &[Ignored, Beside(&["package.json", "foundry.toml"])]),
    // Python
    rule(&["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "*.egg-info"], &[]),
    rule(&[".tox", ".nox", ".hypothesis", ".venv"], &[]),
    rule(&["venv*", ".venv*", "*-venv", "env", ".env"], &[Holding(&["pyvenv.cfg"])]),
    rule(&["htmlcov"], &[Ignored]),
    // Rust, the JVM, .NET and C
    rule(&["target"], &[Beside(&["Cargo.toml", "pom.xml", "build.sbt"])]),
    rule(&[".gradle", "CMakeFiles", "cmake-build-*", ".ccache"], &[]),
    rule(&["build"], &[Beside(&["build.gradle", "build.gradle.kts", "pubspec.yaml"])]),
    rule(&["build*"], &[Holding(&["CMakeCache.txt", "meson-private"])]),
    rule(&["obj"], &[Holding(&["project.assets.json"])]),
    rule(&["bin"], &[Ignored, Beside(&["obj"])]),
    // Other languages and tools
    rule(&[".dart_tool", ".zig-cache", "zig-out", ".stack-work", "dist-newstyle"], &[]),
    rule(&["DerivedData", ".jekyll-cache", ".direnv"], &[]),
    rule(&["Pods"], &[Ignored, Beside(&["Podfile"])]),
    rule(&[".build"], &[Beside(&["Package.swift"])]),
    rule(&["vendor"], &[Ignored, Beside(&["composer.json", "go.mod"])]),
    rule(&["deps"], &[Ignored, Beside(&["mix.exs"])]),
    rule(&["providers", "modules"], &[Inside(".terraform")]),
    rule(&["cache"], &[Inside("tmp")]),
    // Any language
    rule(&[".cache"], &[Beside(&[".bashrc", ".profile", ".zshrc"])]),
    rule(&["dist", "build", "_build", "_site", "target", "coverage", ".cache"], &[Ignored]),
];

pub const FILES: &[Rule] = &[
    rule(&[".DS_Store", "Thumbs.db"], &[]),
    rule(&["*.pyc", "*.pyo", "*.tsbuildinfo", ".eslintcache", ".coverage"], &[]),
    rule(&["*.log", "*.o", "*.class"], &[Ignored]),
];
