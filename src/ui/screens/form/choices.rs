//! The lists that the account offers, and the dropdown to choose from one. Nothing here waits: an
//! answer can always be typed.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::Form;
use crate::answers::KeyPath;
use crate::engine::Fault;
use crate::form::{Ask, Draft, Question, best_offers};
use crate::targets::lookups::{ANY_ADDRESS, Lookup, Offer};
use crate::ui::widgets::{Canvas, Cursor, Editor, Hint, Hit, cells, line, padded, span};

const MAX_ROWS: usize = 12;

#[derive(Default)]
pub struct Lists {
    known: Vec<(Lookup, Listing)>,
    unasked: Vec<Lookup>,
    /// The look-up that each question in view has.
    of_questions: Vec<(KeyPath, Lookup)>,
}

pub(super) enum Listing {
    Waiting,
    Failed(Fault),
    Ready(Vec<Offer>),
}

#[derive(Default)]
pub(super) struct Dropdown {
    /// Indexes of the offers that fit what was typed.
    matches: Vec<usize>,
    cursor: Cursor,
    /// Whether Enter takes the cursor's offer, and not the text as typed.
    is_pointing: bool,
    is_asked_for: bool,
}

impl Lists {
    /// The look-ups that have yet to be started.
    pub fn take_unasked(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.unasked)
    }

    pub(super) fn of(&self, question: &KeyPath) -> Option<&Listing> {
        let (_, lookup) = self.of_questions.iter().find(|(path, _)| path == question)?;
        self.known.iter().find(|(known, _)| known == lookup).map(|(_, listing)| listing)
    }

    /// Empty while there is no list.
    pub fn offers_for(&self, question: &KeyPath) -> &[Offer] {
        match self.of(question) {
            Some(Listing::Ready(offers)) => offers,
            _ => &[],
        }
    }

    fn set(&mut self, lookup: Lookup, listing: Listing) {
        self.known.retain(|(known, _)| *known != lookup);
        self.known.push((lookup, listing));
    }

    fn ask(&mut self, lookup: &Lookup) {
        if let Lookup::Fixed(offers) = lookup {
            return self.set(lookup.clone(), Listing::Ready(offers.clone()));
        }
        self.set(lookup.clone(), Listing::Waiting);
        self.unasked.push(lookup.clone());
    }
}

impl Form {
    pub fn receive(&mut self, lookup: Lookup, reply: Result<Vec<Offer>, Fault>) {
        let was_choosing = self.shown_dropdown().is_some();
        self.lists.set(lookup, reply.map_or_else(Listing::Failed, Listing::Ready));
        self.match_new_zones();
        let is_awaited = !was_choosing && matches!(self.listing(), Some(Listing::Ready(_)));
        if let Some(dropdown) = self.field.dropdown.as_ref().filter(|_| is_awaited) {
            self.show_list(dropdown.is_asked_for);
        }
    }

    pub(super) fn offer_usual_choices(&mut self) {
        let Some(question) = self.focused().filter(|it| it.is_blank()) else { return };
        let is_fixed = matches!(self.draft.lookup_for(&question.path), Some(Lookup::Fixed(_)));
        // Opening a list that has failed would ask for it again.
        if (is_fixed || question.is_api_ranges())
            && !matches!(self.listing(), Some(Listing::Failed(_)))
        {
            self.show_list(false);
        }
    }

    /// Asks for the lists of this step, so that they are there by the time they are wanted.
    pub(super) fn look_up(&mut self) {
        self.lists.of_questions.clear();
        let is_in_view = |q: &&Question| {
            matches!(q.ask, Ask::Text | Ask::Collection { .. })
                && (!self.advanced || q.step() == self.step || q.path == Draft::zones_path())
        };
        for question in self.questions.iter().filter(is_in_view) {
            let Some(lookup) = self.draft.lookup_for(&question.path) else { continue };
            // A new zone follows the account, which an earlier step can change.
            let is_awaited = question.path == Draft::zones_path() && self.draft.has_new_zones();
            if (question.step() == self.step || is_awaited)
                && self.lists.known.iter().all(|(known, _)| *known != lookup)
            {
                self.lists.ask(&lookup);
            }
            self.lists.of_questions.push((question.path.clone(), lookup));
        }
        self.match_new_zones();
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        self.lists.of(self.focus.as_ref()?)
    }

    fn offers(&self) -> &[Offer] {
        self.focus.as_ref().map_or(&[], |it| self.lists.offers_for(it))
    }

    /// Whether Space would open the list, rather than be typed.
    pub(super) fn can_list(&self) -> bool {
        self.listing().is_some()
            && self.focused().is_some_and(|it| it.ask == Ask::Text)
            && (!self.field.is_typing || self.field.editor.is_blank())
    }

    fn shown_dropdown(&self) -> Option<&Dropdown> {
        self.field.dropdown.as_ref().filter(|dropdown| !dropdown.matches.is_empty())
    }

    pub(super) fn dropdown_hints(&self) -> Option<Vec<Hint>> {
        Some(match self.shown_dropdown()?.is_pointing {
            true => vec![("Enter", "choose"), ("↑↓", "select"), ("Esc", "close")],
            false if self.field.editor.is_blank() => {
                vec![("↑↓", "select"), ("Enter", "leave blank"), ("Esc", "close")]
            }
            false => vec![
                ("Tab", "choose the first"),
                ("Enter", "keep as typed"),
                ("↑↓", "select"),
                ("Esc", "close"),
            ],
        })
    }

    /// The items that are settled, and the one being typed.
    fn typed(&self) -> (&str, &str) {
        let (text, is_list) =
            (self.field.editor.text(), self.focused().is_some_and(Question::is_list));
        match (self.field.is_typing, is_list) {
            (true, true) => text.rsplit_once(',').unwrap_or(("", text)),
            (true, false) => ("", text),
            (false, true) => (text, ""),
            (false, false) => ("", ""),
        }
    }

    pub(super) fn open_list(&mut self) {
        self.show_list(true);
    }

    /// A list that the user has not asked for leaves Enter to accept a blank that is allowed.
    fn show_list(&mut self, is_asked_for: bool) {
        let (Some(question), Some(listing)) = (self.focused(), self.listing()) else { return };
        let is_browsing = !self.field.is_typing;
        let retries = is_browsing && matches!(listing, Listing::Failed(_));
        let matches = best_offers(self.typed().1, self.offers());
        let mut dropdown = Dropdown {
            is_pointing: (is_browsing && is_asked_for) || question.error.is_some(),
            is_asked_for,
            matches,
            ..Dropdown::default()
        };
        if is_browsing {
            let current = question.current_text();
            dropdown.cursor.at =
                self.offers().iter().position(|it| it.value == current).unwrap_or(0);
        }
        let lookup = self.draft.lookup_for(&question.path);
        lookup.iter().filter(|_| retries).for_each(|lookup| self.lists.ask(lookup));
        self.field.dropdown = Some(dropdown);
    }

    /// Returns whether the open list has used up the key.
    pub(super) fn choose_with(&mut self, key: KeyCode) -> bool {
        let is_typed_in_full = self.offers().iter().any(|it| it.value == self.typed().1.trim());
        let wants_more = self.focused().is_some_and(|it| it.is_list() && !it.is_api_ranges());
        let Some(dropdown) = self.field.dropdown.as_mut().filter(|it| !it.matches.is_empty())
        else {
            return false;
        };
        let (at, is_pointing) = (dropdown.cursor.at, dropdown.is_pointing);
        match key {
            // A list that opened by itself does not hold up the way to the next question or step.
            KeyCode::Tab | KeyCode::PageDown | KeyCode::PageUp
                if !is_pointing && !dropdown.is_asked_for =>
            {
                return false;
            }
            KeyCode::Down | KeyCode::Up if !is_pointing => dropdown.is_pointing = true,
            KeyCode::Down | KeyCode::Up | KeyCode::PageDown | KeyCode::PageUp => {
                dropdown.is_pointing = dropdown.cursor.press(key, dropdown.matches.len());
            }
            KeyCode::Esc => self.field.dropdown = None,
            KeyCode::Tab if is_pointing || !is_typed_in_full => self.take_offer(at),
            KeyCode::Enter if is_pointing => {
                self.take_offer(at);
                return wants_more;
            }
            _ => return false,
        }
        true
    }

    pub(super) fn take_offer(&mut self, row: usize) {
        let index = self.field.dropdown.as_ref().and_then(|dropdown| dropdown.matches.get(row));
        let offer = index.and_then(|index| self.offers().get(*index));
        let (Some(offer), Some(path)) = (offer, self.focus.clone()) else { return };
        let settled = self.typed().0.split(',').map(str::trim);
        // Beside "any address", a range would seem to limit something.
        let stays = |item: &str| ![item, &offer.value].contains(&ANY_ADDRESS);
        let others = settled.filter(|item| !item.is_empty() && *item != offer.value && stays(item));
        let editor = Editor::new(&others.chain([&*offer.value]).collect::<Vec<_>>().join(", "));
        self.draft.type_in(&path, editor.text());
        self.focus_on(path);
    }

    /// Below `field` if there is room in `bounds`, and else above.
    pub(super) fn draw_dropdown(&mut self, canvas: &mut Canvas, field: Rect, bounds: Rect) {
        let Some(mut dropdown) = self.field.dropdown.take() else { return };
        if !dropdown.matches.is_empty() {
            let (offers, theme) = (self.offers(), canvas.theme);
            let widest = |text: fn(&Offer) -> &str| {
                offers.iter().map(|it| text(it).len()).max().unwrap_or(0)
            };
            let value_width = widest(|it| &it.value).min(usize::from(bounds.width) * 3 / 5) + 2;
            let width =
                cells((value_width + widest(|it| &it.detail) + 6).max(30)).min(bounds.width);
            let wanted = cells(dropdown.matches.len().min(MAX_ROWS) + 2);
            let (below, above) =
                (bounds.bottom().saturating_sub(field.bottom()), field.y.saturating_sub(bounds.y));
            let (y, height) = match below >= wanted.min(above) {
                true => (field.bottom(), wanted.min(below)),
                false => (field.y - wanted.min(above), wanted.min(above)),
            };
            let area =
                Rect::new(field.x.saturating_sub(2).min(bounds.right() - width), y, width, height);
            let inner = canvas.overlay(area, "");
            let count = format!("{} of {}", dropdown.matches.len(), offers.len());
            canvas.bottom_right(area, line(count, theme.muted));
            let Dropdown { matches, cursor, is_pointing, .. } = &mut dropdown;
            cursor.draw(canvas, inner, (matches.len(), Hit::Offer), *is_pointing, |row| {
                let Some(offer) = offers.get(matches[row]) else { return Line::default() };
                let detail = match offer.is_doubtful {
                    true => span(format!("! {}", offer.detail), theme.warning),
                    false => span(&offer.detail, theme.muted),
                };
                vec![padded(&offer.value, value_width, theme.strong), detail].into()
            });
        }
        self.field.dropdown = Some(dropdown);
    }
}
