//! A manifest that is several files, or a folder of them.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::InputError;
use super::manifest::{Manifest, read_manifest};
use super::source::Source;

const ENDINGS: [&str; 3] = ["yaml", "yml", "json"];
/// Folders that hold what a manifest is made from, by the file that shows it, with the command that makes it.
const SOURCES: [(&str, &str); 3] = [
    ("Chart.yaml", "helm template"),
    ("kustomization.yaml", "kustomize build"),
    ("kustomization.yml", "kustomize build"),
];

/// A folder's files come in the order of their names, with those of the folders in it.
pub fn read_manifests(paths: &[PathBuf]) -> Result<Manifest, InputError> {
    let mut parts = Vec::new();
    let mut names = Vec::new();
    for path in paths {
        if !path.is_dir() {
            let source = Source::read(path)?;
            parts.push(read_manifest(&source)?);
            names.push(source.name);
            continue;
        }
        let files = files_in(path)?;
        if files.is_empty() {
            return Err(error(
                path,
                "is a folder with no .yaml, .yml or .json file".to_owned(),
            ));
        }
        for file in files {
            parts.push(read_manifest(&Source::read(&file)?)?);
        }
        names.push(path.display().to_string());
    }
    Ok(Manifest::join(names.join(", "), parts))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    if let Some((file, command)) = SOURCES.iter().find(|(file, _)| folder.join(file).exists()) {
        return Err(error(
            folder,
            format!("has a {file}: pass what `{command}` prints, with -f -"),
        ));
    }
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|cause| error(folder, format!("cannot be read: {cause}")))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);

    let mut files = Vec::new();
    for path in entries.iter().map(fs::DirEntry::path) {
        let ending = path.extension().unwrap_or_default();
        if path.is_dir() {
            files.extend(files_in(&path)?);
        } else if ENDINGS
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
        {
            files.push(path);
        }
    }
    Ok(files)
}

fn error(folder: &Path, cause: String) -> InputError {
    InputError::new(&folder.display().to_string(), None, cause)
}
