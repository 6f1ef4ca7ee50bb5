//! Tells a Terraform module's own variables from those of a wrapper or of another module.

use super::Topic;
use super::definition::Entry;
use super::draft::Draft;
use crate::answers::KeyPath;

pub struct Module {
    pub name: &'static str,
    /// Its value for `--from`.
    pub flag: &'static str,
    /// Every variable that it declares, with white space between them.
    pub variables: &'static str,
    /// Finds a sign that the file is for another cloud.
    pub other_cloud: fn(&Entry<'_>) -> Option<String>,
    /// Names the related product that the file may be for.
    pub relative: fn(&Entry<'_>) -> Option<&'static str>,
    pub guards: &'static [Guard],
}

/// A protection that a wrapper may ask for under a name of its own.
pub struct Guard {
    /// The name has one of these in it.
    pub words: &'static [&'static str],
    /// Whether only `true` asks for it. `private_subnets` does not make a cluster private.
    pub is_flag: bool,
    pub answer: &'static str,
    /// What holds while the answer is unset.
    pub otherwise: &'static str,
}

impl Module {
    /// Why a converted file does not seem to be for this module.
    pub fn doubt(&self, vars: &Entry<'_>) -> Option<String> {
        const NAMED: usize = 5;
        let written =
            vars.entries().iter().filter(|it| it.0 != "//" && it.1.line().is_some()).count();
        let unknown = Vec::from_iter(self.unknown(vars).into_iter().map(|it| it.0));
        let mostly_unknown = (2 * unknown.len() > written).then(|| {
            let (count, examples) = (unknown.len(), unknown[..unknown.len().min(NAMED)].join(", "));
            let relative = (self.relative)(vars).map(|it| format!(", and others are for {it}"));
            let relative = relative.unwrap_or_default();
            format!("{count} of its {written} variables are unknown, such as {examples}{relative}")
        });
        (self.other_cloud)(vars).or(mostly_unknown)
    }

    /// Notes each variable that the module does not have.
    pub fn report_unknown(&self, vars: &Entry<'_>, draft: &mut Draft) {
        let unknown = format!("is not a variable of {}", self.name);
        for (name, from) in self.unknown(vars) {
            from.accept();
            let is_open = |guard: &&Guard| {
                let answer = KeyPath::dotted(guard.answer);
                guard.words.iter().any(|word| name.to_lowercase().contains(word))
                    && if guard.is_flag { from.is("true") } else { from.is_wanted() }
                    && draft.document.get(&answer).is_none_or(|it| it == false || it == "public")
            };
            match self.guards.iter().find(is_open) {
                Some(Guard { answer, otherwise, .. }) => {
                    let text = format!("{unknown}, so it is not used, and {otherwise}");
                    draft.hold(&from, &KeyPath::dotted(answer), text);
                }
                None if from.is_secret() => draft.note(Topic::Secret, &from, &unknown),
                None => draft.note(Topic::LeftOut, &from, &unknown),
            }
        }
    }

    fn unknown<'a>(&self, vars: &Entry<'a>) -> Vec<(&'a str, Entry<'a>)> {
        let is_declared =
            |name: &str| self.variables.split_whitespace().any(|it| it.eq_ignore_ascii_case(name));
        let is_unknown = |(name, from): &(&str, Entry<'_>)| !from.is_used() && !is_declared(name);
        vars.entries().into_iter().filter(is_unknown).collect()
    }
}
