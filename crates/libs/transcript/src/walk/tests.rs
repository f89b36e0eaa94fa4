use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use super::*;

fn folder_with(files: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, name).unwrap();
    }
    folder
}

fn found_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for log in logs_in(folder) {
        let log = log.unwrap();
        assert_eq!(Some(log.stamp), FileStamp::of(&log.path));
        names.push(log.path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned());
    }
    names.sort();
    names
}

#[test]
fn logs_are_found_at_any_depth_and_a_plain_twin_hides_a_compressed_one() {
    let logs = [".hidden/a.jsonl", "b.jsonl", "c.jsonl.zst", "d.jsonl/e/f/g.jsonl"];
    let folder = folder_with(&[&logs[..], &["b.jsonl.zst", "b.meta.json"]].concat());
    assert_eq!(found_in(folder.path()), logs);
    assert!(found_in(&folder.path().join("missing")).is_empty());
}

#[test]
fn a_folder_is_listed_whole_however_many_entries_it_has() {
    let names: Vec<_> = (0..1_500).map(|number| format!("{number:040}/log.jsonl")).collect();
    let folder = folder_with(&names.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(found_in(folder.path()), names);
}

#[test]
fn links_are_followed_but_not_in_circles() {
    let elsewhere = folder_with(&["project/a.jsonl", "b"]);
    let folder = folder_with(&[]);
    let link = |target: &str, name: &str| {
        symlink(elsewhere.path().join(target), folder.path().join(name)).unwrap();
    };
    link("project", "linked");
    link("b", "b.jsonl");
    link("gone", "gone.jsonl");
    symlink(".", elsewhere.path().join("project/circle")).unwrap();
    symlink("itself", folder.path().join("itself")).unwrap();
    assert_eq!(found_in(folder.path()), ["b.jsonl", "linked/a.jsonl"]);
}

#[test]
fn a_log_that_cannot_be_looked_at_is_reported_with_its_path() {
    let folder = folder_with(&[]);
    symlink("itself.jsonl", folder.path().join("itself.jsonl")).unwrap();
    let [Err(error)] = &logs_in(folder.path())[..] else { panic!("one failure is expected") };
    assert!(error.to_string().contains("itself.jsonl: "), "{error}");
}

#[test]
fn this_systems_listing_agrees_with_the_standard_librarys() {
    let folder = folder_with(&["file", "folder/inner"]);
    symlink("file", folder.path().join("link")).unwrap();
    let mut listings = [BTreeMap::new(), BTreeMap::new()];
    let mut note = |listing: usize, name: &OsStr, kind, facts: Option<FileFacts>| {
        listings[listing].insert(name.to_owned(), (kind, facts.filter(|_| kind == Kind::File)));
    };
    let own = Folder::open(folder.path(), None).unwrap();
    own.for_each(|name, kind, look_up| note(0, name, kind, look_up())).unwrap();
    let standard = portable::Folder::open(folder.path(), None).unwrap();
    standard.for_each(|name, kind, look_up| note(1, name, kind, look_up())).unwrap();
    assert_eq!(listings[0].len(), 3);
    assert_eq!(listings[0], listings[1]);
}
