//! Saves on disk. That a full disk leaves the old save whole is tested on the command line.

use std::fs;

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::everything;

#[test]
fn writing_replaces_a_file_in_one_step_and_leaves_nothing_else() -> TestResult {
    let folder = tempfile::tempdir()?;
    let [path, old_file] = ["world.save", "hard link"].map(|name| folder.path().join(name));
    let (old, new) = (World::new().save()?, everything::filled()?.save()?);
    old.write(&path)?;
    fs::hard_link(&path, &old_file)?;

    new.write(&path)?;
    assert_eq!(Save::read(&path)?.as_bytes(), new.as_bytes());
    assert_eq!(fs::read(&old_file)?, old.as_bytes(), "the old file was never written to");
    assert_eq!(fs::read_dir(&folder)?.count(), 2);
    Ok(())
}

#[test]
#[cfg(unix)]
fn writing_follows_a_link_and_keeps_permissions() -> TestResult {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir()?;
    let [path, link] = ["world.save", "latest"].map(|name| folder.path().join(name));
    fs::write(&path, "")?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
    symlink(&path, &link)?;

    World::new().save()?.write(&link)?;
    assert!(link.is_symlink() && Save::read(&path).is_ok());
    assert_eq!(fs::metadata(&path)?.permissions().mode() & 0o777, 0o600);
    Ok(())
}

#[test]
fn a_path_that_is_no_file_is_an_error_that_names_it() -> TestResult {
    let (folder, save) = (tempfile::tempdir()?, World::new().save()?);
    for bad in [folder.path().to_owned(), folder.path().join("missing/save")] {
        assert_refused!(save.write(&bad), Error::File { path, .. } if path == bad);
        assert_refused!(Save::read(&bad), Error::File { path, .. } if path == bad);
    }
    assert_eq!(fs::read_dir(&folder)?.count(), 0);
    Ok(())
}
