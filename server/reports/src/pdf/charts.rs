//! How figures and charts look on the page.

use super::{
    blocks::{MUTED, RULE, SHADE, SMALL, STRONG, TERM_WIDTH},
    layout::{LEFT, Layout, TEXT_WIDTH},
    wrap::Style,
};
use crate::document::{Bar, Figure, Stack, Tone};

const FIGURE_HEIGHT: f32 = 62.0;
const FIGURE_GAP: f32 = 6.0;
const TREND_HEIGHT: f32 = 80.0;

impl Layout {
    pub(super) fn figures(&mut self, figures: &[Figure]) {
        self.ensure_space(FIGURE_HEIGHT);
        let top = self.y;
        let step = (TEXT_WIDTH + FIGURE_GAP) / figures.len().max(1) as f32;
        for (index, Figure { label, value, note, tone }) in figures.iter().enumerate() {
            let left = LEFT + index as f32 * step;
            self.area((left, top), (step - FIGURE_GAP, FIGURE_HEIGHT), SHADE);
            self.y = top + 5.0;
            let large = Style { size: 20.0, tone: *tone, ..STRONG };
            for (text, style) in [(*label, SMALL), (value, large), (note, Style { size: 7.5, ..MUTED })] {
                let (line, _) = self.words(text, style);
                self.place(left + 7.0, line, style.leading());
                self.y += style.leading();
            }
        }
        self.y = top + FIGURE_HEIGHT;
    }

    pub(super) fn trend(&mut self, caption: &str, stacks: &[Stack], [first, last]: &[String; 2]) {
        self.caption(caption, TREND_HEIGHT + 30.0);
        let tallest = Stack::tallest(stacks);
        self.skip(3.0);
        self.paragraph(&format!("Highest: {tallest}"), MUTED);
        let bottom = self.y + TREND_HEIGHT;
        let step = TEXT_WIDTH / stacks.len().max(1) as f32;
        for (index, Stack(parts)) in stacks.iter().enumerate() {
            let mut top = bottom;
            for (value, tone) in parts.iter().filter(|(value, _)| *value > 0) {
                let height = *value as f32 / tallest as f32 * TREND_HEIGHT;
                top -= height;
                self.area((LEFT + index as f32 * step, top), (step * 0.85, height), *tone);
            }
        }
        self.area((LEFT, bottom), (TEXT_WIDTH, 0.5), RULE);
        self.y = bottom + 2.0;
        self.at_right(last, MUTED);
        self.paragraph(first, MUTED);
    }

    pub(super) fn score(&mut self, score: u8) {
        self.caption("Risk score", 40.0);
        let style = Style { size: 24.0, tone: Tone::of_score(score), ..STRONG };
        let figure =
            self.mixed_column(LEFT, TERM_WIDTH + 20.0, &[(&score.to_string(), style), (" of 100", MUTED)]);
        self.bar(f32::from(score) / 100.0, style.tone, 13.0);
        self.flow(vec![figure], style.leading(), None);
    }

    pub(super) fn chart(&mut self, caption: &str, bars: &[Bar]) {
        self.caption(caption, bars.len() as f32 * 15.0 + 40.0);
        self.skip(5.0);
        let max_value = bars.iter().map(|bar| bar.value).max().unwrap_or_default().max(1);
        for Bar { label, value, tone } in bars {
            self.bar(*value as f32 / max_value as f32, *tone, 1.5);
            self.at_right(&value.to_string(), SMALL);
            self.paragraph(label, SMALL);
            self.skip(3.0);
        }
    }

    fn bar(&mut self, share: f32, tone: Tone, drop: f32) {
        let corner = (LEFT + TERM_WIDTH + 10.0, self.y + drop);
        let width = TEXT_WIDTH - TERM_WIDTH - 50.0;
        self.area(corner, (width, 9.0), SHADE);
        if share > 0.0 {
            self.area(corner, ((width * share.min(1.0)).max(1.5), 9.0), tone);
        }
    }
}
