//! People's histories are stored in these formats. If this fails, add a migration.

use jiff::Timestamp;

use super::*;
use crate::project::Project;
use crate::raw_path::RawPath;
use crate::reach::{Effect, Named, Reach};
use crate::state::{Access, Content, File, Gap, Ref, Stamp, State};
use crate::step::{Doubt, Kind, Origin, Progress, Running, Step};
use crate::tally::Tally;

fn stored(value: &impl serde::Serialize) -> String {
    encode(value).unwrap().escape_ascii().to_string()
}

#[test]
fn states_are_stored_as_in_version_1() {
    let access = Access { mode: 1, user: 2, group: 3 };
    let stamp = Stamp { inode: 4, size: 5, modified_ns: 6, changed_ns: 7 };
    let content = Content::Unsaved(Gap::NoRoom);
    let states = [
        State::File(File { access, stamp, content, has_other_names: true, is_recent: false }),
        State::Folder { access },
        State::Link("to".into()),
        State::Special,
        State::Skipped,
        State::Ref(Box::new(Ref { value: "v".into(), note: "n".into(), depth: 8 })),
    ];
    let files = r"\x00\x01\x02\x03\x04\x05\x0c\x0e\x01\x02\x01\x00\x01\x01\x02\x03";
    assert_eq!(stored(&states), format!(r"{files}\x02\x02to\x03\x04\x05\x01v\x01n\x08"));
    let gaps = [Gap::NotYet, Gap::TooLarge, Gap::NoRoom, Gap::Unreadable];
    assert_eq!(stored(&gaps), r"\x00\x01\x02\x03");
    let doubts = [
        Doubt::Overlap,
        Doubt::Background,
        Doubt::EditingTool,
        Doubt::AfterItsEnd,
        Doubt::EndNotSeen,
    ];
    assert_eq!(stored(&doubts), r"\x00\x01\x02\x03\x04");
}

#[test]
fn steps_are_stored_as_in_version_1() {
    let named = vec![Named { path: "p".into(), effect: Effect::Destroyed }];
    let running = Running {
        follower: Some(1),
        is_in_background: false,
        reach: Reach { named, is_exact: true, changes_git: false },
        roots: vec![RawPath("r".into())],
        edited_by_tools: vec!["e".into()],
    };
    let project = Project {
        key: "k".into(),
        tree: "t".into(),
        common_dir: Some("g".into()),
        is_too_wide: false,
    };
    let step = Step {
        command: "rm".into(),
        origin: Origin {
            session: "s".into(),
            turn: "u".into(),
            agent: "a".into(),
            call: "c".into(),
        },
        progress: Progress::Running(running),
        tally: Tally {
            deleted: 1,
            changed: 2,
            created: 3,
            folders: 4,
            refs: 5,
            has_index: true,
            has_history: false,
        },
        gaps: vec!["gap".into()],
        is_undone: true,
        ..Step::new(Kind::Undo(vec![1]), &project, Timestamp::UNIX_EPOCH)
    };
    let expected = [
        r"\x02\x01\x02\x02rm\x01s\x01u\x01a\x01c\x01t\x01\x01g\x141970-01-01T00:00:00Z",
        r"\x00\x01\x01\x00\x01\x01p\x02\x01\x00\x01\x01r\x01\x01e",
        r"\x01\x02\x03\x04\x05\x01\x00\x01\x03gap\x00\x01",
    ];
    assert_eq!(stored(&step), expected.concat());
}
