//! Turns another tool's definition of a cluster into answers. `docs/import.md` is the manual.
//!
//! ```text
//! file ──parse──▶ Node ──convert──▶ Draft ──--set, review──▶ answers and notes
//! ```
//!
//! A [`Node`] records whether a converter read it, so every unread value is reported automatically.
//! A loss that weakens the cluster or raises its bill is a [`decision`], which the user must make.

mod aks;
mod decision;
mod definition;
mod draft;
mod eksctl;
mod external_dns;
mod hcl;
mod notes;
mod review;
mod rosa;
mod secrets;
#[cfg(test)]
mod tests;
mod variables;

use std::path::Path;

use crate::answers::text::{self, Unreadable};
use crate::answers::{Document, Origin, Problems, merge_settings, yaml};
use definition::{Entry, Node};
use draft::Draft;
use variables::Module;

pub use draft::Certificate;
pub use notes::{Note, Notes, Topic};

/// What a definition was written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    /// An eksctl ClusterConfig
    Eksctl,
    /// Variables for terraform-redhat/rosa-hcp/rhcs
    Rosa,
    /// Variables for viya4-iac-azure
    Aks,
    /// Variables for terraform-iaac/external-dns/kubernetes
    ExternalDns,
}

impl Tool {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Eksctl => "an eksctl ClusterConfig",
            Self::Rosa => "variables for the ROSA HCP module",
            Self::Aks => "variables for the AKS module",
            Self::ExternalDns => "variables for the external-dns module",
        }
    }

    fn module(self) -> Option<&'static Module> {
        match self {
            Self::Eksctl => None,
            Self::Rosa => Some(&rosa::MODULE),
            Self::Aks => Some(&aks::MODULE),
            Self::ExternalDns => Some(&external_dns::MODULE),
        }
    }

    fn recognise(root: &Entry<'_>) -> Result<Self, Unreadable> {
        let signs = [
            (Self::Eksctl, root.get("kind").is("ClusterConfig")),
            (Self::Rosa, rosa::recognises(root)),
            (Self::Aks, aks::recognises(root)),
            (Self::ExternalDns, root.has_key_starting(external_dns::UNIQUE_PREFIXES)),
        ];
        let fitting: Vec<Self> = signs.into_iter().filter(|it| it.1).map(|it| it.0).collect();
        let fix = "say which it is with --from eksctl, rosa, aks or external-dns";
        match fitting[..] {
            [tool] => Ok(tool),
            [one, other, ..] => {
                let message = format!("could be {} or {}", one.describe(), other.describe());
                Err(Unreadable::new(message, fix))
            }
            [] if root.get("target").is_given() => {
                Err(Unreadable::new("holds answers already", "pass it to --answers as it is"))
            }
            [] => Err(Unreadable::new(
                "is neither an eksctl ClusterConfig nor variables of a module that keelup knows",
                fix,
            )),
        }
    }
}

pub struct Import {
    pub tool: Tool,
    pub document: Document,
    pub notes: Notes,
    pub certificates: Vec<Certificate>,
}

pub fn import(file: &Path, tool: Option<Tool>, settings: &[String]) -> Result<Import, Problems> {
    let origin = Origin::File { file: file.to_owned(), line: None };
    let folder = file.parent().unwrap_or(Path::new(""));
    let (tool, draft) = text::read(file)
        .and_then(|text| convert(&text, tool, folder))
        .map_err(|fault| fault.within(&origin))?;
    let mut document = draft.document.clone();
    merge_settings(&mut document, settings)?;
    let mut notes = review::review(&draft, &document)?;
    notes.extend(draft.notes);
    Ok(Import { tool, document, notes: Notes::new(file, notes), certificates: draft.certificates })
}

fn convert(text: &str, tool: Option<Tool>, folder: &Path) -> Result<(Tool, Draft), Unreadable> {
    let mut definition = match hcl::is_hcl(text) {
        true => hcl::parse(text)?,
        false => Node::from_yaml(&yaml::parse(text)?),
    };
    if !definition.has_keys() {
        let fix = "give an eksctl ClusterConfig or a .tfvars file";
        let nothing = || Unreadable::new("holds no keys with values", fix);
        return Err(text::leftover(text, None).unwrap_or_else(nothing));
    }
    let is_chosen = tool.is_some();
    let tool = tool.map_or_else(|| Tool::recognise(&definition.root()), Ok)?;
    if tool == Tool::Aks {
        definition.underlay(&yaml::parse(aks::DEFAULTS)?.tree);
    }
    let (root, mut draft) = (definition.root(), Draft::default());
    // Terraform's JSON syntax has this key for comments.
    root.get("//").accept();
    match tool {
        Tool::Eksctl => eksctl::convert(&root, &mut draft),
        Tool::Rosa => rosa::convert(&root, &mut draft),
        Tool::Aks => aks::convert(&root, folder, &mut draft),
        Tool::ExternalDns => external_dns::convert(&root, &mut draft),
    }
    if let Some(module) = tool.module() {
        if let Some(doubt) = module.doubt(&root) {
            let message = format!("is probably for another module than {}: {doubt}", module.name);
            if !is_chosen {
                let fix = format!("to import what fits all the same, give --from {}", module.flag);
                return Err(Unreadable::new(message, fix));
            }
            draft.note(Topic::Check, &root, format!("the file {message}"));
        }
        module.report_unknown(&root, &mut draft);
    }
    draft.finish(&root);
    Ok((tool, draft))
}
