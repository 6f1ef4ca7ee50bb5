//! Builds styled lines from untrusted text, and fits them to a width in terminal cells.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::ui::text::{self, TonedText};
use crate::ui::theme::Theme;

pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(text::one_line(text.as_ref()), style)
}

pub fn line(text: impl AsRef<str>, style: Style) -> Line<'static> {
    span(text, style).into()
}

pub fn gap(width: usize) -> Span<'static> {
    Span::raw(" ".repeat(width))
}

pub fn toned(lines: impl IntoIterator<Item = TonedText>, theme: &Theme) -> Vec<Line<'static>> {
    lines.into_iter().map(|(tone, text)| line(text, theme.tone(tone))).collect()
}

type Glyph<'a> = (&'a str, Style);

fn glyphs<'a>(line: &'a Line) -> Vec<Glyph<'a>> {
    line.styled_graphemes(Style::new()).map(|glyph| (glyph.symbol, glyph.style)).collect()
}

fn assemble<'a>(glyphs: impl IntoIterator<Item = Glyph<'a>>) -> Line<'static> {
    let mut spans: Vec<Span> = Vec::new();
    for (symbol, style) in glyphs {
        match spans.last_mut().filter(|last| last.style == style) {
            Some(last) => last.content.to_mut().push_str(symbol),
            None => spans.push(Span::styled(symbol.to_owned(), style)),
        }
    }
    spans.into()
}

/// How many of `glyphs` fit into `width`.
fn fitting(glyphs: &[Glyph], width: usize) -> usize {
    let mut used = 0;
    let fits = |(symbol, _): &&Glyph| {
        used += symbol.width();
        used <= width
    };
    glyphs.iter().take_while(fits).count()
}

/// Cuts `line` to `width`, with an ellipsis to show that it was cut.
pub fn clip(line: Line<'static>, width: usize) -> Line<'static> {
    if line.width() <= width {
        return line;
    }
    let mut glyphs = glyphs(&line);
    glyphs.truncate(fitting(&glyphs, width.saturating_sub(1)));
    glyphs.push(("…", glyphs.last().map(|(_, style)| *style).unwrap_or_default()));
    assemble(glyphs)
}

/// `text` as a table cell of exactly `width`.
pub fn padded(text: impl AsRef<str>, width: usize, style: Style) -> Span<'static> {
    let mut text = text::one_line(text.as_ref());
    if text.width() > width {
        text = clip(text.into(), width).to_string();
    }
    let gap = " ".repeat(width.saturating_sub(text.width()));
    Span::styled(text + &gap, style)
}

/// Breaks lines at spaces where it can. What is carried over keeps the line's indentation.
pub fn wrap(lines: impl IntoIterator<Item = Line<'static>>, width: usize) -> Vec<Line<'static>> {
    wrap_hanging(lines, width, 0)
}

/// Indents what is carried over by `hang` more, so that it cannot pass for a line of its own.
pub fn wrap_hanging(
    lines: impl IntoIterator<Item = Line<'static>>,
    width: usize,
    hang: usize,
) -> Vec<Line<'static>> {
    let mut wrapped = Vec::new();
    for line in lines {
        if line.width() <= width {
            wrapped.push(line);
            continue;
        }
        let glyphs = glyphs(&line);
        let mut indent = leading_spaces(&glyphs).min(width / 2);
        let carried_indent = (indent + hang).min(width / 2);
        let mut rest = &glyphs[indent..];
        while !rest.is_empty() {
            let (taken, left) = rest.split_at(break_point(rest, width - indent));
            let margin = std::iter::repeat_n((" ", Style::new()), indent);
            wrapped.push(assemble(margin.chain(taken.iter().copied())));
            (rest, indent) = (&left[leading_spaces(left)..], carried_indent);
        }
    }
    wrapped
}

fn is_space((symbol, _): &Glyph) -> bool {
    *symbol == " "
}

fn leading_spaces(glyphs: &[Glyph]) -> usize {
    glyphs.iter().take_while(|glyph| is_space(glyph)).count()
}

/// How many of `glyphs` go on a line of `width`: at least one, so that wrapping ends.
fn break_point(glyphs: &[Glyph], width: usize) -> usize {
    let count = fitting(glyphs, width).max(1);
    let Some(with_next) = glyphs.get(..=count) else { return count };
    let word_after =
        |at: usize| glyphs[at + 1..].iter().take(width).take_while(|g| !is_space(g)).count();
    // A word that is too long for any line may as well start on this one.
    let last_space = with_next.iter().rposition(is_space);
    last_space.filter(|at| *at > 0 && word_after(*at) < width).unwrap_or(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize) -> Vec<String> {
        wrap([line(text, Style::new())], width).iter().map(Line::to_string).collect()
    }

    #[test]
    fn wrapping_keeps_words_and_indentation() {
        assert_eq!(wrapped("  one two three", 9), ["  one two", "  three"]);
        assert_eq!(wrapped("a bcdefghi", 4), ["a bc", "defg", "hi"]);
    }

    #[test]
    fn a_wrapped_value_does_not_look_like_the_next_key() {
        let lines = wrap_hanging([line("  key: value", Style::new())], 10, 2);
        assert_eq!(lines.iter().map(Line::to_string).collect::<Vec<_>>(), ["  key:", "    value"]);
    }

    #[test]
    fn wide_characters_count_double() {
        assert_eq!(wrapped("東京都", 5), ["東京", "都"]);
        assert_eq!(wrapped("東京", 0), ["東", "京"]);
        assert_eq!(padded("東京都", 4, Style::new()).content, "東… ");
    }
}
