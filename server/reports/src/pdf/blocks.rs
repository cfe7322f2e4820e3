//! How the cover, each kind of block and the footers look on the page.

use parapet_scanner::text::shortened;

use super::{
    fonts::Face,
    layout::{BOTTOM, Column, LEFT, Layout, TEXT_WIDTH, TOP, WIDTH},
    wrap::Style,
};
use crate::document::{Badge, Block, Cell, Document, Facts, Tone, marked, spans};

const INK: Tone = Tone([0x17, 0x1c, 0x2b]);
const NAVY: Tone = Tone([0x14, 0x20, 0x4a]);
const WHITE: Tone = Tone([0xff; 3]);
pub(super) const RULE: Tone = Tone([0xd9, 0xdd, 0xe7]);
pub(super) const SHADE: Tone = Tone([0xf1, 0xf3, 0xf8]);
const CAUTION: Tone = Tone([0xff, 0xf1, 0xc9]);

const BODY: Style = Style { face: Face::Regular, size: 9.5, tone: INK, is_marked: false };
pub(super) const STRONG: Style = Style { face: Face::Bold, ..BODY };
pub(super) const SMALL: Style = Style { size: 8.5, ..BODY };
pub(super) const MUTED: Style = Style { tone: Tone::NEUTRAL, ..SMALL };
const CODE: Style = Style { face: Face::Mono, size: 7.3, ..BODY };

pub(super) const TERM_WIDTH: f32 = 90.0;

impl Layout {
    pub fn document(&mut self, document: &Document) {
        if !document.has_cover {
            self.letterhead(document);
            document.blocks.iter().for_each(|block| self.block(block));
            return self.footers(document);
        }
        self.cover(document);
        // The contents go on the cover, but are written last, once the page numbers are known.
        let contents_at = self.y;
        self.new_page();
        document.blocks.iter().for_each(|block| self.block(block));
        self.page = 0;
        self.y = contents_at;
        self.contents();
        self.footers(document);
    }

    fn cover(&mut self, document: &Document) {
        self.area((0.0, 0.0), (WIDTH, 330.0), NAVY);
        self.area((0.0, 330.0), (WIDTH, 5.0), Tone::ACCENT);
        let light = Style { tone: WHITE, ..STRONG };
        self.paragraph("Parapet", Style { size: 15.0, ..light });
        self.y = 170.0;
        self.paragraph(&document.title, Style { size: 26.0, ..light });
        self.skip(6.0);
        self.paragraph(
            &shortened(&document.subject, 110),
            Style { face: Face::Regular, size: 13.0, ..light },
        );
        self.y = 375.0;
        self.facts(&document.particulars, Style { size: 10.5, ..BODY });
        self.skip(30.0);
    }

    /// The title at the top of the first page, in place of a cover.
    fn letterhead(&mut self, document: &Document) {
        self.area((0.0, 0.0), (WIDTH, 104.0), NAVY);
        self.area((0.0, 104.0), (WIDTH, 3.0), Tone::ACCENT);
        let light = Style { tone: WHITE, ..STRONG };
        self.y = 30.0;
        self.at_right("Parapet", Style { size: 11.0, ..light });
        self.paragraph(&document.title, Style { size: 20.0, ..light });
        self.paragraph(
            &shortened(&document.subject, 110),
            Style { face: Face::Regular, size: 12.0, ..light },
        );
        self.y = 120.0;
        self.facts(&document.particulars, SMALL);
    }

    fn contents(&mut self) {
        self.paragraph("Contents", Style { size: 12.0, ..STRONG });
        let sections = self.bookmarks.iter().filter(|bookmark| bookmark.is_section);
        for (title, page) in sections.map(|it| (it.title.clone(), it.page + 1)).collect::<Vec<_>>() {
            self.skip(5.0);
            self.at_right(&page.to_string(), BODY);
            self.paragraph(&title, BODY);
            self.rule(5.0);
        }
    }

    fn footers(&mut self, document: &Document) {
        let about = format!("{} · {}", document.title, shortened(&document.subject, 50));
        let pages = self.pages.len();
        let style = Style { size: 7.5, ..MUTED };
        for page in usize::from(document.has_cover)..pages {
            self.page = page;
            self.y = BOTTOM + 26.0;
            let line = self.column(LEFT, TEXT_WIDTH - 90.0, &about, style).lines.swap_remove(0);
            self.place(LEFT, line, style.leading());
            self.at_right(&format!("Page {} of {pages}", page + 1), style);
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Section(name) => {
                self.skip(22.0);
                self.ensure_space(130.0);
                self.bookmark(name, true);
                self.paragraph(name, Style { size: 16.0, ..STRONG });
                self.area((LEFT, self.y + 1.0), (36.0, 2.0), Tone::ACCENT);
                self.skip(4.0);
            }
            Block::Entry(badge, title) => self.entry(badge, title),
            Block::Caption(caption) => self.caption(caption, 50.0),
            Block::Text(text) => {
                let code = Style { size: 8.5, ..CODE };
                let spans: Vec<_> = spans(text)
                    .into_iter()
                    .map(|(part, is_code)| (part, if is_code { code } else { BODY }))
                    .collect();
                let column = self.mixed_column(LEFT, TEXT_WIDTH, &spans);
                self.flow(vec![column], BODY.leading(), None);
            }
            Block::Warning(text) => {
                let column = self.column(LEFT + 8.0, TEXT_WIDTH - 16.0, text, STRONG);
                self.flow(vec![column], STRONG.leading(), Some(CAUTION));
            }
            Block::Facts(facts) => self.facts(facts, SMALL),
            Block::Steps(steps) => {
                for (number, step) in (1..).zip(steps) {
                    let number = self.column(
                        LEFT + 6.0,
                        20.0,
                        &format!("{number}."),
                        Style { tone: Tone::ACCENT, ..STRONG },
                    );
                    let step = self.column(LEFT + 24.0, TEXT_WIDTH - 24.0, step, BODY);
                    self.flow(vec![number, step], BODY.leading(), None);
                }
            }
            Block::Table(columns, rows) => self.table(columns, rows),
            Block::Code(code, mark) => {
                let parts = marked(code, mark.as_deref()).into_iter();
                let spans: Vec<_> =
                    parts.map(|(part, is_marked)| (part, Style { is_marked, ..CODE })).collect();
                let column = self.mixed_column(LEFT + 6.0, TEXT_WIDTH - 12.0, &spans);
                self.flow(vec![column], CODE.leading(), Some(SHADE));
            }
            Block::Score(score) => self.score(*score),
            Block::Chart(caption, bars) => self.chart(caption, bars),
            Block::Figures(figures) => self.figures(figures),
            Block::Trend(caption, stacks, days) => self.trend(caption, stacks, days),
        }
        self.skip(5.0);
    }

    pub(super) fn paragraph(&mut self, text: &str, style: Style) {
        let column = self.column(LEFT, TEXT_WIDTH, text, style);
        self.flow(vec![column], style.leading(), None);
    }

    pub(super) fn at_right(&mut self, text: &str, style: Style) {
        let (line, width) = self.words(text, style);
        self.place(LEFT + TEXT_WIDTH - width, line, style.leading());
    }

    fn rule(&mut self, gap: f32) {
        self.y += gap;
        self.area((LEFT, self.y), (TEXT_WIDTH, 0.5), RULE);
    }

    /// `room` is the height to reserve, which keeps the caption on the same page as the start of its content.
    pub(super) fn caption(&mut self, caption: &str, room: f32) {
        self.skip(4.0);
        self.ensure_space(room + STRONG.leading());
        self.paragraph(caption, STRONG);
        self.y -= 3.0;
    }

    fn entry(&mut self, badge: &Badge, title: &str) {
        self.skip(10.0);
        self.ensure_space(130.0);
        if self.y > TOP {
            self.rule(0.0);
            self.skip(10.0);
        }
        self.bookmark(title, false);
        let style = Style { size: 11.0, ..STRONG };
        let indent = self.badge(LEFT, badge, style.leading()) + 8.0;
        let column = self.column(LEFT + indent, TEXT_WIDTH - indent, title, style);
        self.flow(vec![column], style.leading(), None);
    }

    /// Draws a badge, and returns its width.
    fn badge(&mut self, x: f32, Badge(word, tone): &Badge, leading: f32) -> f32 {
        let (line, width) = self.words(word, Style { size: 7.5, tone: WHITE, ..STRONG });
        self.area((x, self.y + leading * 0.74 - 8.6), (width + 10.0, 11.6), *tone);
        self.place(x + 5.0, line, leading);
        width + 10.0
    }

    fn facts(&mut self, facts: &Facts, style: Style) {
        for (term, value) in facts {
            let term = self.column(LEFT, TERM_WIDTH, term, Style { tone: Tone::NEUTRAL, ..style });
            let value = self.column(LEFT + TERM_WIDTH, TEXT_WIDTH - TERM_WIDTH, value, style);
            self.flow(vec![term, value], style.leading(), None);
            self.skip(1.5);
        }
    }

    fn table(&mut self, columns: &[(&str, f32)], rows: &[Vec<Cell>]) {
        let place = |x: &mut f32, (_, share): &(&str, f32)| {
            Some((std::mem::replace(x, *x + share * TEXT_WIDTH), share * TEXT_WIDTH - 6.0))
        };
        let places: Vec<_> = columns.iter().scan(LEFT, place).collect();
        for (number, row) in rows.iter().enumerate() {
            let texts = row.iter().zip(&places).filter_map(|(cell, &(x, width))| match cell {
                Cell::Text(text) => Some(self.column(x, width, text, SMALL)),
                Cell::Badge(_) => None,
            });
            let texts: Vec<Column> = texts.collect();
            let lines = texts.iter().map(|column| column.lines.len()).max().unwrap_or(1).min(12);
            if self.ensure_space(lines as f32 * SMALL.leading() + if number == 0 { 26.0 } else { 7.0 })
                || number == 0
            {
                let names = columns
                    .iter()
                    .zip(&places)
                    .map(|((name, _), &(x, width))| self.column(x, width, name, MUTED));
                let names = names.collect();
                self.flow(names, SMALL.leading(), None);
                self.rule(3.0);
            }
            self.y += 3.5;
            for (cell, &(x, _)) in row.iter().zip(&places) {
                if let Cell::Badge(badge) = cell {
                    self.badge(x, badge, SMALL.leading());
                }
            }
            self.flow(texts, SMALL.leading(), None);
            self.rule(3.5);
        }
    }
}
