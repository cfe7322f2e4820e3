//! Shapes the scripts whose letters join, combine or run from right to left. Other text is drawn letter by letter,
//! which keeps thousands of pages quick.

use std::ops::Range;

use harfrust::{Direction, FontRef, ShapeOptions, ShaperData, UnicodeBuffer};
use krilla::text::{GlyphId, KrillaGlyph};
use unicode_bidi::ParagraphBidiInfo;

/// Combining marks, and the blocks of the scripts of the Middle East and of South and South-East Asia.
pub(super) fn needs_shaping(character: char) -> bool {
    matches!(u32::from(character), 0x300..0x370 | 0x590..0x1e00 | 0xa800..0xac00 | 0xfb1d..0xff00 | 0x10800..0x1f000)
}

/// The words of a line from left to right, each with whether it is read from the right.
pub(super) fn visual_words(line: &str) -> Vec<(Range<usize>, bool)> {
    let (levels, runs) = ParagraphBidiInfo::new(line, None).visual_runs(0..line.len());
    let mut words = Vec::new();
    for run in runs {
        let is_rtl = levels[run.start].is_rtl();
        let first = words.len();
        let mut start = run.start;
        for word in line[run].split_inclusive(' ') {
            words.push((start..start + word.len(), is_rtl));
            start += word.len();
        }
        if is_rtl {
            words[first..].reverse();
        }
    }
    words
}

/// The glyphs of `line[part]` from left to right. Each names the characters that it stands for, so that it can be copied.
pub(super) fn glyphs(
    font: &FontRef<'_>,
    data: &ShaperData,
    line: &str,
    part: Range<usize>,
    is_rtl: bool,
) -> Vec<KrillaGlyph> {
    let mut buffer = UnicodeBuffer::new();
    buffer.push_str(&line[part.clone()]);
    buffer.set_direction(if is_rtl { Direction::RightToLeft } else { Direction::LeftToRight });
    buffer.guess_segment_properties();
    let shaper = data.shaper(font).build();
    let shaped = shaper.shape(buffer, ShapeOptions::new());
    let in_ems = |units: i32| units as f32 / shaper.units_per_em().max(1) as f32;
    let mut starts: Vec<_> = shaped.glyph_infos().iter().map(|info| info.cluster as usize).collect();
    starts.sort_unstable();
    let placed = shaped.glyph_infos().iter().zip(shaped.glyph_positions()).map(|(info, place)| {
        let start = info.cluster as usize;
        let end = starts.get(starts.partition_point(|it| *it <= start)).copied().unwrap_or(part.len());
        let [advance, right, up] = [place.x_advance, place.x_offset, place.y_offset].map(in_ems);
        KrillaGlyph::new(
            GlyphId::new(info.glyph_id),
            advance,
            right,
            up,
            0.0,
            part.start + start..part.start + end,
            None,
        )
    });
    placed.collect()
}

#[cfg(test)]
mod tests {
    use crate::pdf::fonts::{Face, Fonts};

    /// The characters that the glyphs stand for, from left to right.
    fn drawn(text: &str) -> String {
        let runs = Fonts::new().unwrap().runs(Face::Regular, text);
        runs.iter().flat_map(|run| &run.glyphs).map(|glyph| &text[glyph.text_range.clone()]).collect()
    }

    #[test]
    fn hebrew_runs_from_the_right_and_keeps_its_numbers_in_order() {
        assert_eq!(
            drawn("XSS in \u{5d0}\u{5d1} 12 \u{5d2}\u{5d3}!"),
            "XSS in \u{5d3}\u{5d2} 12 \u{5d1}\u{5d0}!"
        );
    }

    #[test]
    fn an_arabic_letter_has_a_form_for_each_place_in_a_word() {
        let runs = Fonts::new().unwrap().runs(Face::Regular, "\u{628}\u{628}\u{628}");
        let forms: std::collections::BTreeSet<_> =
            runs[0].glyphs.iter().map(|glyph| glyph.glyph_id.to_u32()).collect();
        assert_eq!(forms.len(), 3);
    }
}
