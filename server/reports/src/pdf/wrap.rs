//! Breaks text into lines of a given width.

use super::{
    fonts::{Face, Fonts},
    shape::needs_shaping,
};
use crate::document::Tone;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Style {
    pub face: Face,
    pub size: f32,
    pub tone: Tone,
    pub is_marked: bool,
}

impl Style {
    pub fn leading(self) -> f32 {
        self.size * 1.4
    }
}

/// Text of one style within a line.
pub(super) struct Piece {
    pub style: Style,
    pub text: String,
    pub width: f32,
}

pub(super) type Line = Vec<Piece>;

struct Letter {
    character: char,
    span: usize,
    width: f32,
}

/// Breaks after a space. A word that is longer than a line, such as a URL, is broken anywhere.
pub(super) fn wrap(fonts: &mut Fonts, spans: &[(&str, Style)], width: f32) -> Vec<Line> {
    let mut letters = letters(fonts, spans);
    measure_shaped_words(fonts, spans, &mut letters);
    let mut lines = Vec::new();
    for mut rest in letters.split(|letter| letter.character == '\n') {
        loop {
            let mut used = 0.0;
            let overflows = |letter: &Letter| {
                used += letter.width;
                used > width && letter.character != ' '
            };
            let Some(fitting) = rest.iter().position(overflows) else { break };
            let space = rest[..fitting].iter().rposition(|letter| letter.character == ' ');
            let is_short = |start: usize| {
                let word = rest[start..].iter().take(200).take_while(|letter| letter.character != ' ');
                word.map(|letter| letter.width).sum::<f32>() <= width
            };
            let end = space.map(|space| space + 1).filter(|end| is_short(*end)).unwrap_or(fitting.max(1));
            lines.push(line(&rest[..end], spans));
            rest = &rest[end..];
        }
        lines.push(line(rest, spans));
    }
    lines
}

/// A character that no font has is written as its code point, so that nothing is lost.
fn letters(fonts: &mut Fonts, spans: &[(&str, Style)]) -> Vec<Letter> {
    let mut letters = Vec::with_capacity(spans.iter().map(|(text, _)| text.len()).sum());
    for (span, (text, style)) in spans.iter().enumerate() {
        let mut push = |character: char| {
            let advance = if character == '\n' { Some(0.0) } else { fonts.advance(style.face, character) };
            advance
                .map(|advance| letters.push(Letter { character, span, width: advance * style.size }))
                .is_some()
        };
        for character in parapet_scanner::text::printable(text).replace('\t', "  ").chars() {
            if !push(character) {
                format!("<U+{:04X}>", u32::from(character)).chars().for_each(|digit| _ = push(digit));
            }
        }
    }
    letters
}

/// A shaped word is not as wide as its letters are apart, so their widths are scaled to add up to its own.
fn measure_shaped_words(fonts: &mut Fonts, spans: &[(&str, Style)], letters: &mut [Letter]) {
    let words = letters.split_mut(|letter| letter.character.is_whitespace());
    for word in words.filter(|word| word.iter().any(|letter| needs_shaping(letter.character))) {
        let style = spans[word[0].span].1;
        let text: String = word.iter().map(|letter| letter.character).collect();
        let glyphs = fonts.runs(style.face, &text).into_iter().flat_map(|run| run.glyphs);
        let shaped = glyphs.map(|glyph| glyph.x_advance * style.size).sum::<f32>();
        let apart = word.iter().map(|letter| letter.width).sum::<f32>().max(f32::EPSILON);
        word.iter_mut().for_each(|letter| letter.width *= shaped / apart);
    }
}

fn line(letters: &[Letter], spans: &[(&str, Style)]) -> Line {
    let piece = |letters: &[Letter]| Piece {
        style: spans[letters[0].span].1,
        text: letters.iter().map(|letter| letter.character).collect(),
        width: letters.iter().map(|letter| letter.width).sum(),
    };
    letters.chunk_by(|one, next| one.span == next.span).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Wraps `text` into lines of ten characters.
    fn lines(text: &str) -> Vec<String> {
        let style = Style { face: Face::Mono, size: 10.0, tone: Tone::NEUTRAL, is_marked: false };
        let lines = wrap(&mut Fonts::new().unwrap(), &[(text, style)], 61.0);
        lines.into_iter().map(|line| line.into_iter().map(|piece| piece.text).collect()).collect()
    }

    #[test]
    fn words_stay_whole_and_a_long_one_fills_its_lines() {
        assert_eq!(lines("one two three\n\nfour"), ["one two ", "three", "", "four"]);
        assert_eq!(lines("GET /aaaaaaaaaaaaaaaaa"), ["GET /aaaaa", "aaaaaaaaaa", "aa"]);
    }

    #[test]
    fn a_character_without_a_glyph_shows_its_number() {
        assert_eq!(lines("\u{10fffd}"), ["<U+10FFFD>"]);
    }
}
