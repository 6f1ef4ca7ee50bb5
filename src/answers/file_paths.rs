//! The answers that name a file, and keeping each pointed at its file from another folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::{Format, Secret, Shape};

/// Replaces each file's path in `value`, also in secret references. An invalid one stays as typed.
pub fn rewrite(shape: &Shape, value: &mut Value, change: &impl Fn(&Path) -> PathBuf) {
    let changed = |path: String| change(Path::new(&path)).display().to_string();
    match (shape, value) {
        (Shape::Text(Format::File), Value::String(text)) => {
            if let Ok(path) = Format::File.clean(text) {
                *text = changed(path);
            }
        }
        (Shape::Text(Format::Secret), reference) => {
            if let Some(Secret::File(path)) = Secret::parse(reference) {
                *reference = json!(Secret::File(changed(path)));
            }
        }
        (Shape::List { item, .. }, Value::Array(items)) => {
            items.iter_mut().for_each(|value| rewrite(item, value, change));
        }
        // As `--set` gives a list, before it has been checked.
        (Shape::List { item, .. }, Value::String(text)) if **item == Shape::Text(Format::File) => {
            let paths = text.split(',').filter_map(|it| Format::File.clean(it).ok());
            *text = Vec::from_iter(paths.map(changed)).join(",");
        }
        (_, Value::Object(entries)) => {
            for (key, value) in entries {
                shape.child(key).into_iter().for_each(|shape| rewrite(shape, value, change));
            }
        }
        _ => {}
    }
}

/// Where `path` leads when a file in `folder` gives it. A `~` stays, since it suits any machine.
pub fn given_in(folder: &Path, path: &Path) -> PathBuf {
    if path.starts_with("~") { path.to_owned() } else { folder.join(path) }
}

/// The path that names from the folder `to` what `path` names from the folder `from`.
pub fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    let (from, to) = (real_folder(from), real_folder(to));
    if path.is_absolute() || path.starts_with("~") || from == to {
        return path.to_owned();
    }
    let whole = shortened(Path::new(""), &from.join(path));
    // Folders that share only the root are not going to be copied or checked out together.
    let mut shared = to.ancestors().enumerate().filter(|(_, above)| above.parent().is_some());
    let relative = |(steps, above): (usize, &Path)| {
        let up: PathBuf = std::iter::repeat_n(Component::ParentDir, steps).collect();
        Some(up.join(whole.strip_prefix(above).ok()?))
    };
    shared.find_map(relative).unwrap_or_else(|| whole.clone())
}

/// `path`, which starts from `base`, without its detours. After a symbolic link, `..` is not one.
pub(super) fn shortened(base: &Path, path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        let is_detour = part == Component::ParentDir
            && short.file_name().is_some()
            && base.join(&short).symlink_metadata().is_ok_and(|it| it.is_dir());
        if is_detour {
            short.pop();
        } else {
            short.push(part);
        }
    }
    short
}

/// The folder that a file's relative paths start from. It is empty for the current one.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

pub(super) fn real_folder(folder: &Path) -> PathBuf {
    let folder = folder.join(".");
    fs::canonicalize(&folder).or_else(|_| std::path::absolute(&folder)).unwrap_or(folder)
}
