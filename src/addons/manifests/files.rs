//! Reads the files, and makes their objects fit to be applied and shown.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::answers::{Answers, yaml};
use crate::engine::{Finding, is_plain_text};
use crate::files::read_text;
use crate::json::each;
use crate::providers::kubernetes::{Type, id_of, withhold_secret_data};

const MAX_FILE_MIB: u64 = 4;
/// Each is read and previewed in every run, so more than this belong in a repository.
const MAX_OBJECTS: usize = 300;
/// What `kubectl get -o yaml` adds, and the API server refuses or ignores.
const SET_BY_SERVER: [&str; 6] =
    ["creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Default)]
pub struct ManifestFiles {
    /// No Secret among them has its data.
    pub(super) objects: Vec<Value>,
    pub problems: Vec<Finding>,
}

impl ManifestFiles {
    pub fn read(answers: &Answers) -> Self {
        let (mut files, mut origins) = (Self::default(), Vec::new());
        let mut report = |index: usize, problem: String, fix: &str| {
            let message = format!("is {}, which {problem}", answers.manifests[index]);
            files.problems.push(Finding::error(message, fix).about(format!("manifests.{index}")));
        };
        let mut objects = Vec::new();
        for (index, path) in answers.manifests.iter().enumerate() {
            match objects_in(path) {
                Err((problem, fix)) => report(index, problem, fix),
                Ok(found) if objects.len() + found.len() > MAX_OBJECTS => {
                    report(
                        index,
                        format!("takes the total past {MAX_OBJECTS} objects"),
                        "deploy them with `gitops` instead",
                    );
                    break;
                }
                Ok(found) => {
                    origins.extend(std::iter::repeat_n(index, found.len()));
                    objects.extend(found);
                }
            }
        }
        let (scopes, mut seen) =
            (Vec::from_iter(objects.iter().map(|it| is_namespaced(it, &objects))), BTreeSet::new());
        for ((mut object, is_namespaced), index) in objects.into_iter().zip(scopes).zip(origins) {
            tidy(&mut object, is_namespaced);
            if !seen.insert(address_of(&object)) {
                report(index, format!("repeats {}", id_of(&object)), "keep one of the two");
            } else if let Err(problem) = withhold_secret_data(&mut object) {
                report(
                    index,
                    format!("has {}, whose {problem}", id_of(&object)),
                    "write base64 under `data`, or quoted text under `stringData`",
                );
            } else {
                files.objects.push(object);
            }
        }
        files
    }
}

/// As in `manifests.deployment.shop.web`. A custom resource's has its API group too.
pub(super) fn address_of(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap_or_default().to_lowercase();
    let group = Type::of_manifest(object).filter(|it| !it.is_built_in()).map(|it| it.group);
    let [namespace, name] = ["namespace", "name"].map(|key| object["metadata"][key].as_str());
    let parts =
        [Some(crate::providers::kubernetes::MANIFESTS), Some(&kind), group, namespace, name];
    Vec::from_iter(parts.into_iter().flatten()).join(".")
}

/// An error is what completes "the file, which …", and its fix.
fn objects_in(path: &str) -> Result<Vec<Value>, (String, &'static str)> {
    let text = read_text(path.as_ref(), MAX_FILE_MIB)
        .map_err(|it| (it.to_string(), "name a YAML file"))?;
    let documents =
        yaml::documents(&text).map_err(|it| (format!("is not YAML: {it}"), "correct the file"))?;
    let unpack = |document: Value| match document["kind"] == "List" {
        true => each(&document["items"]).cloned().collect(),
        false => vec![document],
    };
    let objects = Vec::from_iter(documents.into_iter().flat_map(unpack));
    let is_part_of_path = |it: &Value| {
        it.as_str().is_some_and(|it| !it.is_empty() && !it.contains(['/', '%', '?', '#']))
    };
    for (object, number) in objects.iter().zip(1..) {
        let metadata = &object["metadata"];
        let is_named = is_part_of_path(&metadata["name"])
            && (metadata["namespace"].is_null() || is_part_of_path(&metadata["namespace"]));
        if !is_named || !is_part_of_path(&object["kind"]) || Type::of_manifest(object).is_none() {
            let fix = "give each object its apiVersion, kind and metadata.name, as text";
            return Err((
                format!("has something other than a Kubernetes object at position {number}"),
                fix,
            ));
        }
        if !is_plain_text(object) {
            return Err((
                format!("has a control character in {}", id_of(object)),
                "remove it, or write the value in base64",
            ));
        }
    }
    match objects.is_empty() {
        true => Err(("has no objects".to_owned(), "remove it from the list")),
        false => Ok(objects),
    }
}

/// None if only the cluster knows.
fn is_namespaced(object: &Value, all: &[Value]) -> Option<bool> {
    let of = Type::of_manifest(object)?;
    let definition =
        all.iter().find(|it| Type::defined_by(it).is_some_and(|it| it.is_same_kind(of)));
    definition.map(|it| it["spec"]["scope"] == "Namespaced").or(of.is_namespaced())
}

/// Reads the object as kubectl would.
fn tidy(object: &mut Value, is_namespaced: Option<bool>) {
    object.as_object_mut().map(|it| it.remove("status"));
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        // It repeats a Secret's data.
        annotations.remove(LAST_APPLIED);
    }
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|key, value| !SET_BY_SERVER.contains(&key.as_str()) && !value.is_null());
        match is_namespaced {
            Some(true) => drop(metadata.entry("namespace").or_insert("default".into())),
            Some(false) => drop(metadata.remove("namespace")),
            None => {}
        }
    }
    object.get_mut("spec").into_iter().for_each(read_modes_as_octal);
}

/// kubectl reads `defaultMode: 0644` as YAML 1.1 does.
fn read_modes_as_octal(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(read_modes_as_octal),
        Value::Object(entries) => {
            let is_file = entries.contains_key("path");
            for (key, value) in entries {
                let is_mode = key == "defaultMode" || (key == "mode" && is_file);
                let digits = value.as_str().filter(|it| is_mode && it.starts_with('0'));
                match digits.and_then(|it| u32::from_str_radix(it, 8).ok()) {
                    Some(mode) => *value = mode.into(),
                    None => read_modes_as_octal(value),
                }
            }
        }
        _ => {}
    }
}
