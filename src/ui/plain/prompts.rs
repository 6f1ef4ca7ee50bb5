//! The prompts themselves. They escape control characters, as the full screen does.

use std::io::Write;
use std::sync::{Arc, OnceLock};

use inquire::error::InquireResult;
use inquire::list_option::ListOption;
use inquire::ui::RenderConfig;
use inquire::{
    Autocomplete, Confirm, CustomUserError, MultiSelect, Password, PasswordDisplayMode, Select,
    Text,
};

use crate::engine::Fault;
use crate::form::best_offers;
use crate::targets::lookups::Offer;
use crate::ui::text::{self, in_ascii, printable, steers_terminal};

/// Empty until the look-up has ended.
pub type Offers = Arc<OnceLock<Result<Vec<Offer>, Fault>>>;

/// Sets an offer's detail apart from its value, in a suggestion.
const BEFORE_DETAIL: &str = "  - ";

pub fn keep_to_ascii() {
    inquire::set_global_render_config(RenderConfig::empty());
}

pub fn say(words: impl AsRef<str>) {
    writeln!(std::io::stderr(), "{}", in_ascii(&printable(&text::with_program(words.as_ref()))))
        .ok();
}

fn safe(words: impl AsRef<str>) -> String {
    in_ascii(&text::one_line(words.as_ref()))
}

/// Like [`say`], for prose. The terminal would otherwise break its lines in mid-word.
pub fn say_wrapped(words: &str) {
    say(wrapped(words, ""));
}

/// Breaks `words` at spaces to fit the terminal, with room for a list's cursor and tick box.
fn wrapped(words: &str, indent: &str) -> String {
    const MARGIN: usize = 8;
    let columns = crossterm::terminal::size().map_or(0, |(columns, _)| usize::from(columns));
    let width = if columns > MARGIN { columns } else { 80 };
    let options = textwrap::Options::new(width - MARGIN)
        .subsequent_indent(indent)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(words, options)
}

fn list_item(words: impl AsRef<str>) -> String {
    wrapped(&safe(words), "      ")
}

/// Separates a label from the answer that is printed after it.
fn with_colon(label: &str) -> String {
    if label.ends_with('?') { safe(label) } else { format!("{}:", safe(label)) }
}

/// A chosen item on one line, without the help that follows its name.
fn name_of(item: &str) -> String {
    let line = item.split_whitespace().collect::<Vec<_>>().join(" ");
    line.split(": ").next().unwrap_or_default().to_owned()
}

pub fn choose(
    label: &str,
    options: impl Iterator<Item = impl AsRef<str>>,
    current: usize,
) -> InquireResult<usize> {
    let label = with_colon(label);
    let shown = |option: ListOption<&String>| name_of(option.value);
    let select = Select::new(&label, options.map(list_item).collect())
        .with_starting_cursor(current)
        .with_formatter(&shown);
    Ok(select
        .with_help_message("Up and Down move, letters filter, Enter chooses")
        .raw_prompt()?
        .index)
}

pub fn tick(
    label: &str,
    options: impl Iterator<Item = String>,
    current: &[usize],
) -> InquireResult<Vec<usize>> {
    let label = with_colon(label);
    let shown = |ticked: &[ListOption<&String>]| {
        ticked.iter().map(|option| name_of(option.value)).collect::<Vec<_>>().join(", ")
    };
    let select = MultiSelect::new(&label, options.map(list_item).collect())
        .with_default(current)
        .with_formatter(&shown);
    let ticked =
        select.with_help_message("Up and Down move, Space ticks, Enter continues").raw_prompt()?;
    Ok(ticked.iter().map(|option| option.index).collect())
}

pub fn agrees(question: &str) -> InquireResult<bool> {
    Confirm::new(&safe(question)).with_default(false).prompt()
}

pub fn type_in(label: &str, given: &str) -> InquireResult<String> {
    suggest(label, given, None, false)
}

pub fn type_hidden(label: &str) -> InquireResult<String> {
    let label = format!("{}:", safe(label));
    Password::new(&label)
        .without_confirmation()
        .with_display_mode(PasswordDisplayMode::Masked)
        .prompt()
}

/// Asks for text, and suggests those of `offers` that have arrived and fit.
pub fn suggest(
    label: &str,
    given: &str,
    offers: Option<Offers>,
    is_list: bool,
) -> InquireResult<String> {
    let (label, given, has_offers) =
        (format!("{}:", safe(label)), text::one_line(given), offers.is_some());
    let value = |line: &str| if has_offers { value_of(line) } else { line.to_owned() };
    let shown = |line: &str| safe(value(line));
    let mut prompt = Text::new(&label).with_initial_value(&given).with_formatter(&shown);
    if let Some(offers) = offers {
        let help = "Type, or use Down to pick from a list";
        prompt = prompt.with_autocomplete(Suggestions { offers, is_list }).with_help_message(help);
    }
    Ok(value(&prompt.prompt()?).replace(|c| c != '\n' && steers_terminal(c), ""))
}

fn value_of(suggestion: &str) -> String {
    suggestion.split(BEFORE_DETAIL).next().unwrap_or_default().to_owned()
}

#[derive(Clone)]
struct Suggestions {
    offers: Offers,
    is_list: bool,
}

impl Autocomplete for Suggestions {
    fn get_suggestions(&mut self, typed: &str) -> Result<Vec<String>, CustomUserError> {
        let offers = self.offers.get().and_then(|it| it.as_deref().ok()).unwrap_or_default();
        let (settled, last) =
            typed.split_at(typed.rfind(',').filter(|_| self.is_list).map_or(0, |at| at + 1));
        let line = |offer: &Offer| match offer.detail.is_empty() {
            true => format!("{settled}{}", offer.value),
            false => format!("{settled}{}{BEFORE_DETAIL}{}", offer.value, offer.detail),
        };
        Ok(best_offers(last, offers)
            .into_iter()
            .map(|index| text::one_line(&line(&offers[index])))
            .collect())
    }

    fn get_completion(
        &mut self,
        typed: &str,
        pointed_at: Option<String>,
    ) -> Result<Option<String>, CustomUserError> {
        let best = self.get_suggestions(typed)?.into_iter().next();
        Ok(pointed_at.or(best).as_deref().map(value_of))
    }
}
