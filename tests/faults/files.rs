//! The faults of files.

#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn f11_a_read_only_save_is_refused_also_behind_a_link() -> TestResult {
    let (folder, save) = (tempfile::tempdir()?, World::new().save()?);
    let [path, link] = ["world.save", "latest"].map(|name| folder.path().join(name));
    fs::write(&path, "earlier")?;
    symlink(&path, &link)?;
    for (mode, named) in [(0o444, &path), (0o400, &link)] {
        fs::set_permissions(&path, Permissions::from_mode(mode))?;
        assert_refused!(save.write(named), Error::File { path, cause, .. }
            if path == *named && cause.kind() == ErrorKind::PermissionDenied);
    }
    assert_eq!(
        (fs::read_to_string(&path)?.as_str(), fs::read_dir(&folder)?.count()),
        ("earlier", 2)
    );
    Ok(())
}

#[test]
fn f11_a_save_keeps_the_files_mode_owner_and_group() -> TestResult {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("world.save");
    let rights = || path.metadata().map(|file| (file.mode(), file.uid(), file.gid()));
    fs::write(&path, "")?;
    // Only the superuser can give it away. For anyone else it stays their own.
    _ = chown(&path, Some(1234), Some(5678));
    for mode in [0o600, 0o666, 0o750] {
        fs::set_permissions(&path, Permissions::from_mode(mode))?;
        let before = rights()?;
        World::new().save()?.write(&path)?;
        assert_eq!(rights()?, before);
    }
    Ok(())
}

#[test]
fn f11_nothing_is_replaced_before_the_commit() -> TestResult {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("settings");
    fs::write(&path, "earlier")?;
    let (mut kept, mut abandoned) = (AtomicFile::create(&path)?, AtomicFile::create(&path)?);
    write!(kept, "kept").and(write!(abandoned, "abandoned"))?;
    drop(abandoned);
    assert_eq!(fs::read_to_string(&path)?, "earlier");
    kept.commit()?;
    assert_eq!((fs::read_to_string(&path)?.as_str(), fs::read_dir(&folder)?.count()), ("kept", 1));
    Ok(())
}
