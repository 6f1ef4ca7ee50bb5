//! Asks one question, until the answer is valid or the user repeats it.

use std::time::{Duration, Instant};

use inquire::error::InquireResult;
use serde_json::Value;

use super::PlainWizard;
use super::prompts::{
    Offers, agrees, choose, say, say_wrapped, suggest, tick, type_hidden, type_in,
};
use crate::answers::{Format, KeyPath, Secret, Shape};
use crate::files::with_home;
use crate::form::{
    Alternative, Ask, Draft, EntryStart, Question, QuestionFilter, is_pem, questions,
};
use crate::targets::lookups::Lookup;
use crate::ui::text;

/// How long a question about a zone waits for the account's list, which it can do without.
const ZONES_TIMEOUT: Duration = Duration::from_secs(10);

impl PlainWizard<'_> {
    pub(super) fn ask(&mut self, path: &KeyPath) -> InquireResult<()> {
        let mut refused = None;
        self.tell_of_zone(path);
        loop {
            let all = questions(&self.draft, QuestionFilter { advanced: false, focus: Some(path) });
            let Some(at) = all.iter().position(|question| question.path == *path) else {
                return Ok(());
            };
            let question = &all[at];
            if let Some(earlier) = &refused {
                // A later answer may satisfy a cross-field rule, so a repeat is accepted.
                let insists = *earlier == Some(question.given.clone()) && !question.required;
                match question.error.as_ref().filter(|_| question.ask == Ask::Text && !insists) {
                    Some(error) => {
                        say(format!("Error: {}", text::complaint(error, &question.path)))
                    }
                    None => return Ok(()),
                }
            }
            refused = Some(refused.is_some().then(|| question.given.clone()));
            // With a screen reader, a label needs the headings above it.
            let is_above = |it: &&Question| {
                path.starts_with(&it.path)
                    && it.depth < question.depth
                    && it.step() == question.step()
            };
            let headings = all[..at]
                .iter()
                .filter(is_above)
                .filter(|it| it.ask == Ask::Heading || it.is_entry());
            let label =
                headings.chain([question]).map(|it| &*it.label).collect::<Vec<_>>().join(", ");
            self.put(question, &label)?;
            self.drafts.keep(self.draft.copy());
            if *path == Draft::tls_path() && self.draft.lacks_zone_for_tls() {
                say("HTTPS needs a public DNS zone.");
                self.add_to(&Draft::zones_path())?;
                self.drafts.keep(self.draft.copy());
            }
        }
    }

    /// Before the question of whether to create a zone, says whether the account has it.
    fn tell_of_zone(&mut self, question: &KeyPath) {
        let Some(zone) = Draft::zone_created_by(question) else { return };
        match self.match_new_zones().as_ref().map(|list| list.get()) {
            None => {}
            Some(Some(Ok(listed))) => {
                self.draft
                    .zone_standing(&zone, listed)
                    .iter()
                    .for_each(|it| say_wrapped(it.words()));
            }
            Some(Some(Err(fault))) => {
                say(format!("It is unknown whether the zone exists: {}", fault.message))
            }
            Some(None) => {
                say("It is unknown whether the zone exists: the account has not answered yet.")
            }
        }
    }

    /// Returns the account's zones, if this target has an account.
    fn match_new_zones(&mut self) -> Option<Offers> {
        let (list, started) = (self.offers_for(&Draft::zones_path())?, Instant::now());
        while self.draft.has_new_zones()
            && list.get().is_none()
            && started.elapsed() < ZONES_TIMEOUT
        {
            std::thread::sleep(Duration::from_millis(20));
        }
        if let Some(Ok(listed)) = list.get() {
            self.draft.match_new_zones(listed);
        }
        Some(list)
    }

    fn put(&mut self, question: &Question, label: &str) -> InquireResult<()> {
        let path = &question.path;
        let described =
            |it: &Alternative| [&*it.label, &it.help].join(": ").trim_end_matches(": ").to_owned();
        say_wrapped(&question.help);
        self.draft.inherited_from(path).iter().for_each(|it| say(format!("Inherited from {it}.")));
        match &question.ask {
            Ask::One(all) => {
                let current = all.iter().position(|it| it.chosen);
                let none = question.can_be_left_open().then(|| "Leave it out".to_owned());
                let start = current.unwrap_or(if none.is_some() { all.len() } else { 0 });
                match all.get(choose(label, all.iter().map(described).chain(none), start)?) {
                    Some(picked) if picked.chosen => self.draft.note_answered(path),
                    Some(picked) => self.draft.choose(path, picked.value.clone()),
                    None => self.draft.remove(path),
                }
            }
            Ask::Several(all) => {
                let current: Vec<usize> =
                    (0..all.len()).filter(|index| all[*index].chosen).collect();
                let ticked = tick(label, all.iter().map(described), &current)?;
                if ticked != current {
                    self.draft.choose(
                        path,
                        ticked.iter().map(|at| all[*at].value.clone()).collect::<Value>(),
                    );
                }
            }
            Ask::Text => self.put_text(question, label)?,
            Ask::Collection { .. } => while self.edit_entries(path, label)? {},
            Ask::Heading | Ask::Stray => {
                if agrees(&format!("Remove {path}?"))? {
                    self.draft.remove(path);
                }
            }
        }
        Ok(())
    }

    fn put_text(&mut self, question: &Question, label: &str) -> InquireResult<()> {
        let (path, is_secret) = (&question.path, question.format() == Some(Format::Secret));
        let now = question.masked(question.current_text());
        let typed = if is_secret {
            say_wrapped(question.secret_advice());
            type_hidden(&if now.is_empty() {
                label.to_owned()
            } else {
                format!("{label} ({now})")
            })?
        } else {
            let hint = match question.default_text() {
                default if default.is_empty() => question.placeholder(),
                default => format!("default {default}"),
            };
            let offers = self.offers_for(path);
            suggest(
                &format!("{label} ({hint})"),
                &question.given_text(),
                offers,
                question.is_list(),
            )?
        };
        let is_literal = is_secret && !Secret::begins_like_one(&typed);
        if is_literal || (is_pem(&typed) && question.format() == Some(Format::File)) {
            return self.keep_in_file(path, &typed);
        }
        if typed != question.given_text() && !(is_secret && typed.is_empty()) {
            self.draft.type_in(path, &typed);
        }
        Ok(())
    }

    fn keep_in_file(&mut self, key: &KeyPath, contents: &str) -> InquireResult<()> {
        loop {
            let file =
                type_in("Save it to this new private file", &self.draft.file_for(key, contents))?;
            match self.draft.keep_in_file(key, &with_home(file.trim()), contents) {
                Ok(()) => return Ok(()),
                Err(error) => say(format!("Error: {error:#}")),
            }
        }
    }

    /// Returns false once the user wants to continue.
    fn edit_entries(&mut self, collection: &KeyPath, label: &str) -> InquireResult<bool> {
        let all =
            questions(&self.draft, QuestionFilter { advanced: false, focus: Some(collection) });
        let entries: Vec<&Question> = all
            .iter()
            .filter(|it| it.is_entry() && it.path.parent().as_ref() == Some(collection))
            .collect();
        let names: Vec<&str> = entries.iter().map(|entry| &*entry.label).collect();
        let go_on = format!(
            "Continue with {}",
            if names.is_empty() { "none".to_owned() } else { names.join(", ") }
        );
        let renamable = names
            .iter()
            .filter(|_| matches!(Shape::root().at(collection), Some(Shape::Map { .. })));
        let actions = [go_on, "Add one".to_owned()]
            .into_iter()
            .chain(names.iter().map(|name| format!("Remove {name}")));
        match choose(label, actions.chain(renamable.map(|name| format!("Rename {name}"))), 0)? {
            0 => return Ok(false),
            1 => drop(self.add_to(collection)?),
            action if action < 2 + names.len() => self.draft.remove(&entries[action - 2].path),
            action => {
                let entry = entries[action - 2 - names.len()];
                while let Err(advice) =
                    self.draft.rename(&entry.path, &type_in("The new name", &entry.label)?)
                {
                    say(format!("Error: {advice}"));
                }
            }
        }
        Ok(true)
    }

    pub(super) fn add_to(&mut self, collection: &KeyPath) -> InquireResult<KeyPath> {
        let all =
            questions(&self.draft, QuestionFilter { advanced: false, focus: Some(collection) });
        let asked = all.iter().find(|it| it.path == *collection);
        let words = asked.map_or(EntryStart::Name.prompt(), Question::entry_prompt);
        loop {
            let typed = suggest(words, "", self.offers_for(collection), false)?;
            match self.draft.add_typed(collection, &typed) {
                Ok(entry) => {
                    if *collection == Draft::zones_path() {
                        self.match_new_zones();
                    }
                    return Ok(entry);
                }
                Err(advice) => say(format!("Error: {advice}")),
            }
        }
    }

    /// Starts the look-up if it is new. The list fills once the account has answered.
    pub(super) fn offers_for(&mut self, path: &KeyPath) -> Option<Offers> {
        let lookup = self.draft.lookup_for(path)?;
        if let Some((_, offers)) = self.lists.iter().find(|(known, _)| *known == lookup) {
            return Some(offers.clone());
        }
        let offers = Offers::default();
        self.lists.push((lookup.clone(), offers.clone()));
        let filling = offers.clone();
        match lookup {
            Lookup::Fixed(fixed) => drop(filling.set(Ok(fixed))),
            _ => drop(self.runtime.spawn(async move { filling.set(lookup.fetch().await) })),
        }
        Some(offers)
    }
}
