//! Finds each character's glyph in the built-in DejaVu fonts, or else in a system font (for Chinese, for example).

use std::{
    borrow::Cow,
    cell::OnceCell,
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use fontdb::Database;
use harfrust::ShaperData;
use krilla::text::{Font, GlyphId, KrillaGlyph};
use skrifa::{
    FontRef, MetadataProvider,
    instance::{LocationRef, Size},
};

use super::shape::{self, needs_shaping};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Face {
    Regular,
    Bold,
    Mono,
}

#[derive(Clone, Copy)]
struct Glyph {
    font: usize,
    id: u32,
    /// The width, as a fraction of the font size.
    advance: f32,
}

struct Loaded {
    font: Font,
    bytes: Arc<Cow<'static, [u8]>>,
    index: u32,
    /// Made when the font first shapes a text.
    shaping: OnceCell<ShaperData>,
}

/// Consecutive glyphs of one font.
pub(super) struct Run {
    pub font: Font,
    pub glyphs: Vec<KrillaGlyph>,
}

pub(super) struct Fonts {
    /// The built-in fonts in the order of [`Face`], then the system fonts that were needed.
    loaded: Vec<Loaded>,
    ascii: [[Option<Glyph>; 128]; 3],
    others: HashMap<(Face, char), Option<Glyph>>,
    system: Option<Database>,
    /// The blocks of 256 characters already looked up in the system fonts. A search is slow, so it is done once.
    searched: HashSet<u32>,
}

impl Loaded {
    fn new(bytes: Cow<'static, [u8]>, index: u32) -> Option<Self> {
        let bytes = Arc::new(bytes);
        let shared: Arc<dyn AsRef<[u8]> + Send + Sync> = bytes.clone();
        Some(Self { font: Font::new(shared.into(), index)?, bytes, index, shaping: OnceCell::new() })
    }
}

impl Fonts {
    pub fn new() -> Option<Self> {
        let built_in =
            [dejavu::sans_condensed::regular(), dejavu::sans_condensed::bold(), dejavu::sans_mono::regular()];
        Some(Self {
            loaded: built_in.into_iter().map(|bytes| Loaded::new(bytes.into(), 0)).collect::<Option<_>>()?,
            ascii: [[None; 128]; 3],
            others: HashMap::new(),
            system: None,
            searched: HashSet::new(),
        })
    }

    /// The character's width as a fraction of the font size. `None` if no font has the character.
    pub fn advance(&mut self, face: Face, character: char) -> Option<f32> {
        self.glyph(face, character).map(|glyph| glyph.advance)
    }

    /// The glyphs of a line, from left to right.
    pub fn runs(&mut self, face: Face, text: &str) -> Vec<Run> {
        if !text.chars().any(needs_shaping) {
            return self.plain_runs(face, text, 0);
        }
        let mut runs = Vec::new();
        for (word, is_rtl) in shape::visual_words(text) {
            match is_rtl || text[word.clone()].chars().any(needs_shaping) {
                true => runs.extend(self.shaped_runs(face, text, word, is_rtl)),
                false => runs.extend(self.plain_runs(face, &text[word.clone()], word.start)),
            }
        }
        runs
    }

    fn shaped_runs(&mut self, face: Face, line: &str, word: Range<usize>, is_rtl: bool) -> Vec<Run> {
        let mut parts = Vec::<(usize, Range<usize>)>::new();
        for (offset, character) in line[word.clone()].char_indices() {
            let start = word.start + offset;
            let end = start + character.len_utf8();
            // A mark or a joiner is shaped with the letter before it, and so needs that letter's font.
            let follows = needs_shaping(character) || matches!(character, '\u{200c}' | '\u{200d}');
            let current = parts
                .last()
                .map(|(font, _)| *font)
                .filter(|font| follows && self.look_up(*font, character).is_some());
            let Some(font) = current.or_else(|| Some(self.glyph(face, character)?.font)) else { continue };
            match parts.last_mut() {
                Some((last, part)) if *last == font => part.end = end,
                _ => parts.push((font, start..end)),
            }
        }
        if is_rtl {
            parts.reverse();
        }
        let shaped = parts.into_iter().filter_map(|(font, part)| {
            let loaded = &self.loaded[font];
            let tables = FontRef::from_index(&loaded.bytes, loaded.index).ok()?;
            let data = loaded.shaping.get_or_init(|| ShaperData::new(&tables));
            Some(Run { font: loaded.font.clone(), glyphs: shape::glyphs(&tables, data, line, part, is_rtl) })
        });
        shaped.collect()
    }

    /// `offset` is where `text` starts in its line.
    fn plain_runs(&mut self, face: Face, text: &str, offset: usize) -> Vec<Run> {
        let mut runs = Vec::<Run>::new();
        let mut current = None;
        for (start, character) in text.char_indices() {
            let Some(Glyph { font, id, advance }) = self.glyph(face, character) else { continue };
            if current.replace(font) != Some(font) {
                runs.push(Run {
                    font: self.loaded[font].font.clone(),
                    glyphs: Vec::with_capacity(text.len() - start),
                });
            }
            let glyph = KrillaGlyph::new(
                GlyphId::new(id),
                advance,
                0.0,
                0.0,
                0.0,
                offset + start..offset + start + character.len_utf8(),
                None,
            );
            runs.last_mut().into_iter().for_each(|run| run.glyphs.push(glyph.clone()));
        }
        runs
    }

    fn glyph(&mut self, face: Face, character: char) -> Option<Glyph> {
        if let Some(Some(known)) = self.ascii[face as usize].get(character as usize) {
            return Some(*known);
        }
        if let Some(known) = self.others.get(&(face, character)) {
            return *known;
        }
        let mut fonts = [face as usize].into_iter().chain(0..self.loaded.len());
        let found =
            fonts.find_map(|font| self.look_up(font, character)).or_else(|| self.load_system_font(character));
        match self.ascii[face as usize].get_mut(character as usize) {
            Some(place) if found.is_some() => *place = found,
            _ => _ = self.others.insert((face, character), found),
        }
        found
    }

    fn look_up(&self, font: usize, character: char) -> Option<Glyph> {
        let Loaded { bytes, index, .. } = &self.loaded[font];
        let (id, advance) = measure(bytes, *index, character)?;
        Some(Glyph { font, id, advance })
    }

    /// Loads the plainest font of the system that has the character.
    fn load_system_font(&mut self, character: char) -> Option<Glyph> {
        if !self.searched.insert(u32::from(character) >> 8) {
            return None;
        }
        let system = self.system.get_or_insert_with(|| {
            let mut system = Database::new();
            system.load_system_fonts();
            system
        });
        let mut faces: Vec<_> = system.faces().collect();
        faces.sort_by_key(|face| {
            (
                face.style != fontdb::Style::Normal,
                face.weight.0.abs_diff(400),
                face.monospaced,
                &face.post_script_name,
            )
        });
        let copy = |bytes: &[u8], index| {
            measure(bytes, index, character).and_then(|_| Loaded::new(bytes.to_vec().into(), index))
        };
        let font = faces.into_iter().find_map(|face| system.with_face_data(face.id, copy)?)?;
        self.loaded.push(font);
        self.look_up(self.loaded.len() - 1, character)
    }
}

/// A glyph's number and advance, if the font has an outline for the character.
fn measure(bytes: &[u8], index: u32, character: char) -> Option<(u32, f32)> {
    let font = FontRef::from_index(bytes, index).ok()?;
    let id = font.charmap().map(character).filter(|id| id.to_u32() != 0)?;
    font.outline_glyphs().get(id)?;
    let size = Size::unscaled();
    let location = LocationRef::default();
    let advance = font.glyph_metrics(size, location).advance_width(id)?;
    Some((id.to_u32(), advance / f32::from(font.metrics(size, location).units_per_em.max(1))))
}
