//! Renders a document as a PDF with selectable text. `layout` positions the content, and this module writes it.

mod blocks;
mod charts;
mod fonts;
mod layout;
mod shape;
mod wrap;

use chrono::{Datelike, Timelike};
use krilla::{
    color::rgb,
    destination::XyzDestination,
    geom::{PathBuilder, Point, Rect},
    metadata::{DateTime, Metadata},
    outline::{Outline, OutlineNode},
    page::PageSettings,
    paint::Fill,
    surface::Surface,
};
use parapet_scanner::text;

use self::{
    fonts::Fonts,
    layout::{Bookmark, HEIGHT, Layout, Mark, WIDTH},
};
use crate::{
    VERSION, WriteError, Written,
    document::{Document, Tone},
};

pub(crate) fn write(document: &Document) -> Written {
    let mut layout =
        Layout::new(Fonts::new().ok_or_else(|| WriteError::of("the built-in fonts cannot be read"))?);
    layout.document(document);
    let Layout { mut fonts, pages, bookmarks, .. } = layout;
    let settings =
        PageSettings::from_wh(WIDTH, HEIGHT).ok_or_else(|| WriteError::of("the page has no size"))?;
    let mut pdf = krilla::Document::new();
    for marks in pages {
        let mut page = pdf.start_page_with(settings.clone());
        let mut surface = page.surface();
        marks.into_iter().for_each(|mark| draw(&mut surface, &mut fonts, mark));
        surface.finish();
        page.finish();
    }
    pdf.set_outline(outline(bookmarks));
    pdf.set_metadata(metadata(document));
    pdf.finish().map_err(WriteError::of)
}

fn draw(surface: &mut Surface<'_>, fonts: &mut Fonts, mark: Mark) {
    let fill = |Tone([red, green, blue])| {
        Some(Fill { paint: rgb::Color::new(red, green, blue).into(), ..Fill::default() })
    };
    match mark {
        Mark::Text { mut x, y, style, text } => {
            surface.set_fill(fill(style.tone));
            for run in fonts.runs(style.face, &text) {
                surface.draw_glyphs(Point::from_xy(x, y), &run.glyphs, run.font, &text, style.size, false);
                x += run.glyphs.iter().map(|glyph| glyph.x_advance).sum::<f32>() * style.size;
            }
        }
        Mark::Area { x, y, width, height, tone } => {
            let mut path = PathBuilder::new();
            Rect::from_xywh(x, y, width, height).into_iter().for_each(|area| path.push_rect(area));
            surface.set_fill(fill(tone));
            path.finish().inspect(|path| surface.draw_path(path));
        }
    }
}

fn outline(bookmarks: Vec<Bookmark>) -> Outline {
    let mut sections: Vec<OutlineNode> = Vec::new();
    for Bookmark { title, page, y, is_section } in bookmarks {
        let node =
            OutlineNode::new(text::line(&title, 200), XyzDestination::new(page, Point::from_xy(0.0, y)));
        match sections.last_mut().filter(|_| !is_section) {
            Some(section) => section.push_child(node),
            None => sections.push(node),
        }
    }
    let mut outline = Outline::new();
    sections.into_iter().for_each(|section| outline.push_child(section));
    outline
}

fn metadata(document: &Document) -> Metadata {
    let at = document.made_at;
    let day = DateTime::new(at.year().clamp(1, 9999) as u16).month(at.month() as u8).day(at.day() as u8);
    Metadata::new()
        .title(text::line(&format!("{}: {}", document.title, document.subject), 300))
        .creator(format!("Parapet {VERSION}"))
        .language("en".into())
        .creation_date(day.hour(at.hour() as u8).minute(at.minute() as u8).utc_offset_hour(0))
}
