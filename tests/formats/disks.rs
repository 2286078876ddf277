//! Saving where the system itself refuses.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use lookonce::workspace::saving::SaveState;

use super::common::*;
use super::saving::Session;

/// Permissions do not bind the superuser, so this gives up that rank on a thread of its own.
fn as_ordinary_user(test: impl FnOnce() + Send) {
    // The shared pool serves other tests too, and must not be started from that thread.
    rayon::join(|| {}, || {});
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _ = rustix::thread::set_thread_uid(rustix::thread::Uid::from_raw(65534));
            test();
        });
    });
}

fn assert_fails(state: SaveState, cause: &str) {
    assert!(matches!(&state, SaveState::Failed(error) if error.to_string().contains(cause)), "{state:?}");
}

#[test]
fn a_read_only_folder_is_shown_changes_nothing_and_is_saved_to_once_it_opens() {
    as_ordinary_user(|| {
        for closed in [".lookonce", "."] {
            let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&voc_object("cat")))]);
            fs::create_dir_all(folder.path(closed)).unwrap();
            let set_mode = |mode| fs::set_permissions(folder.path(closed), PermissionsExt::from_mode(mode)).unwrap();
            let before = folder.files();
            set_mode(0o555);
            let mut session = Session::of(&folder);
            assert_fails(session.draw(0), "Permission denied");
            assert_fails(session.draw(0), "Permission denied");
            assert_eq!(folder.files(), before);
            set_mode(0o755);
            assert_eq!(session.saver.flush(), SaveState::Saved);
            assert_eq!(folder.read("a.xml").matches("<object>").count(), 3);
        }
    });
}

#[test]
fn edits_to_a_read_only_label_folder_outlast_the_window() {
    as_ordinary_user(|| {
        let folder = Folder::with(&[("a.jpg", ""), ("labels/a.xml", &voc(&voc_object("cat")))]);
        let set_mode = |mode| fs::set_permissions(folder.path("labels"), PermissionsExt::from_mode(mode)).unwrap();
        set_mode(0o555);
        assert_fails(Session::of(&folder).draw(0), "a.xml: Permission denied");
        set_mode(0o755);
        assert_eq!(Session::of(&folder).saver.flush(), SaveState::Saved);
        assert_eq!(folder.read("labels/a.xml").matches("<object>").count(), 2);
    });
}
