//! Which folder of `src` may import which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// Each may import those after it.
const LAYERS: [&str; 9] =
    ["cli", "ui", "import", "form", "run", "targets", "addons", "providers", "engine"];

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|it| rust_files(&it.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().filter(|it| *it == "rs").map(|_| path.to_owned()))
        }
    }
}

/// The first name after `prefix::`, wherever that stands outside comments and tests.
fn names_after(prefix: &str, file: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = Regex::new(r"(?m)^\s*//.*").unwrap().replace_all(code, "");
    let path = Regex::new(&format!(r"\b{prefix}::(\w+|\{{[^;]*)")).unwrap();
    // Of a list in braces, this leaves the first name of each item.
    let below = Regex::new(r"::(\w+|\{[^}]*\})| as \w+").unwrap();
    let firsts = |list: &str| {
        let list = below.replace_all(list, "");
        Vec::from_iter(list.split(['{', '}', ',']).map(|it| it.trim().to_owned()))
    };
    path.captures_iter(&code).flat_map(|it| firsts(&it[1])).filter(|it| !it.is_empty()).collect()
}

#[test]
fn imports_point_down_and_answers_imports_no_layer() {
    let folders =
        fs::read_dir(source("")).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir());
    for folder in folders.filter(|it| !it.ends_with("sandbox")) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let forbidden = match LAYERS.iter().position(|it| *it == name) {
            Some(_) if name == "engine" => [&LAYERS[..8], &["answers"]].concat(),
            Some(position) => LAYERS[..position].to_vec(),
            None if name == "answers" => LAYERS.to_vec(),
            None => panic!("{name} has no place among the layers"),
        };
        for file in rust_files(&folder) {
            let imports = names_after("crate", &file);
            let upward = forbidden.iter().find(|it| imports.contains(**it));
            assert_eq!(upward, None, "{}", file.display());
            let uses_sandbox = !names_after("keelup_sandbox", &file).is_empty();
            assert!(name == "cli" || !uses_sandbox, "{}", file.display());
        }
    }
}

/// For each module directly in `folder`, the others there that it imports.
fn imports_within(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut modules = BTreeMap::from_iter(
        fs::read_dir(source(folder))
            .unwrap()
            .map(|it| it.unwrap().path())
            .map(|it| (stem(&it), it)),
    );
    modules.remove("tests");
    let root = modules.remove("mod").unwrap();
    // A name that `mod.rs` passes on belongs to the module that it is from.
    let mut homes = BTreeMap::new();
    for module in modules.keys() {
        let names =
            names_after(&format!("use {module}"), &root).into_iter().chain([module.clone()]);
        homes.extend(names.map(|name| (name, module)));
    }
    let imports_of = |(module, path): (&String, &PathBuf)| {
        let mut names = BTreeSet::new();
        for file in rust_files(path) {
            names.extend(names_after(&format!("crate::{}", folder.replace('/', "::")), &file));
            if file == *path || file == path.join("mod.rs") {
                names.extend(names_after("super", &file));
            }
        }
        let others =
            names.iter().filter_map(|it| homes.get(it).copied()).filter(|it| *it != module);
        (module.clone(), others.cloned().collect())
    };
    modules.iter().map(imports_of).collect()
}

#[test]
fn the_modules_within_a_folder_have_no_cycle() {
    for folder in ["addons", "answers/rules", "engine", "providers/azure", "run"] {
        let mut graph = imports_within(folder);
        assert!(graph.values().any(|it| !it.is_empty()), "{folder}");
        while let Some(leaf) = graph.iter().find(|it| it.1.is_empty()).map(|it| it.0.clone()) {
            graph.remove(&leaf);
            graph.values_mut().for_each(|imports| imports.retain(|it| *it != leaf));
        }
        assert!(
            graph.is_empty(),
            "these modules of {folder} are in a cycle or import one: {graph:#?}"
        );
    }
}
