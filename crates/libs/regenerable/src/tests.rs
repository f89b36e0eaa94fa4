use std::fs;

use super::*;

/// Makes these files, and asks about `path`.
fn is_covered(files: &[&str], gitignore: &str, own: &[&str], path: &str) -> bool {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path();
    fs::create_dir(top.join(".git")).unwrap();
    fs::write(top.join(".gitignore"), gitignore).unwrap();
    for file in files.iter().chain([&path]) {
        fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
        fs::write(top.join(file), "").unwrap();
    }
    let own: Vec<_> = own.iter().map(ToString::to_string).collect();
    Regenerable::new(&own).covers(top, &top.join(path))
}

#[test]
fn output_is_known_by_its_name_and_the_evidence_around_it() {
    let cases: &[(&str, &[&str], &str, bool)] = &[
        ("web/node_modules/left/index.js", &[], "", true),
        ("tools/__pycache__/a.cpython-312.pyc", &[], "", true),
        ("src/.DS_Store", &[], "", true),
        ("target/debug/app", &["Cargo.toml"], "", true),
        ("src/target/mod.rs", &["Cargo.toml"], "", false),
        ("anything/blob", &["anything/CACHEDIR.TAG"], "", true),
        ("env/lib/six.py", &["env/pyvenv.cfg"], "", true),
        ("env/production.yaml", &[], "env/", false),
        ("dist/app.js", &[], "dist/", true),
        ("dist/app.js", &[], "\u{feff}/dist\r\n", true),
        ("web/dist/app.js", &[], "dist", true),
        ("web/dist/app.js", &[], "/dist", false),
        ("dist/app.js", &[], "", false),
        ("dist/app.js", &[], "*", false),
        ("src/build/steps.py", &[], "build/\n!src/build/", false),
        ("out/results.csv", &[], "out", false),
        ("out/index.html", &["package.json"], "out", true),
        ("vendor/patched.go", &["go.mod"], "", false),
        (".terraform/providers/aws", &[], "", true),
        (".terraform/terraform.tfstate", &[], ".terraform", false),
        ("build.log", &[], "*.log", true),
        ("fixtures/sample.log", &[], "", false),
        ("db/000003.log", &[], "*.log", false),
        ("uploads/photo.jpg", &[], "uploads/", false),
        (".env", &[], ".env", false),
    ];
    for (path, others, gitignore, expected) in cases {
        assert_eq!(is_covered(others, gitignore, &[], path), *expected, "{path} {gitignore:?}");
    }
}

#[test]
fn a_person_adds_to_it_and_makes_exceptions() {
    assert!(is_covered(&[], "", &["renders"], "art/renders/1.png"));
    assert!(is_covered(&[], "", &[" ./data/tiles/ "], "data/tiles/1.png"));
    assert!(!is_covered(&[], "", &["data/tiles"], "tiles/1.png"));
    assert!(is_covered(&[], "", &["*.ckpt"], "runs/last.ckpt"));
    assert!(!is_covered(&[], "dist", &["!dist"], "dist/app.js"));
    assert!(!is_covered(&["keep/CACHEDIR.TAG"], "", &["!keep"], "keep/blob"));
    assert_eq!(Regenerable::invalid_patterns(&["ok".into(), "[a".into()]), ["[a"]);
}
