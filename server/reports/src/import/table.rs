//! A CSV file of findings, which a spreadsheet may have saved again: with another delimiter, other spellings of names
//! and dates, a title above the header, or a total below the rows.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use parapet_scanner::Node;

use super::{
    Entries, Entry,
    dates::{self, Order},
};

/// The header must end within this many bytes.
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// The library takes eight bytes for each cell of a row, several times over. DefectDojo writes about a hundred columns.
const MAX_CELLS: usize = 200 * super::MAX_FINDINGS;

/// A line that is added to the file. The library accepts an unclosed quote, whose cell then ends with this.
const END: &str = "\n\0";

/// The columns that one tool's file can have.
pub(super) struct Layout {
    /// Each field's name, followed by other names for it. Letter case, spaces and punctuation do not count.
    pub fields: &'static [&'static [&'static str]],
    pub required: &'static [&'static str],
    pub dates: &'static [&'static str],
    pub entry: fn(&Node) -> Entry,
}

pub(super) struct Table<'a> {
    text: &'a str,
    layout: &'static Layout,
    delimiter: u8,
    /// The number of records up to and including the header.
    skipped: usize,
    /// The field of each column, if it is a known one.
    columns: Vec<Option<&'static str>>,
}

impl<'a> Table<'a> {
    /// Returns `None` if no row near the start is a header with the required columns.
    pub fn find(text: &'a str, layout: &'static Layout) -> Option<Self> {
        let start = &text[..text.floor_char_boundary(MAX_HEADER_BYTES)];
        let named = start.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        named.into_iter().chain(*b",;\t").find_map(|delimiter| {
            if text.bytes().filter(|byte| *byte == delimiter).count() > MAX_CELLS {
                return None;
            }
            (1..).zip(records(start, delimiter)).find_map(|(skipped, header)| {
                let columns: Vec<_> = header.iter().map(|name| layout.field_named(name)).collect();
                let is_header = layout.required.iter().all(|field| columns.contains(&Some(field)));
                is_header.then_some(Self { text, layout, delimiter, skipped, columns })
            })
        })
    }

    pub fn entries(self) -> Entries<'a> {
        let order = self.date_order();
        let mut rows = self.rows().peekable();
        Box::new(std::iter::from_fn(move || {
            let (number, row) = rows.next()?;
            let is_last = rows.peek().is_none();
            let entry = match is_last && self.is_total(&row) {
                _ if row.as_slice().ends_with(END) => Err("a quote in it is never closed".into()),
                true => Ok(None),
                false => self.node(&row, is_last, order).and_then(|row| (self.layout.entry)(&row)),
            };
            Some((format!("Row {number}"), entry))
        }))
    }

    fn rows(&self) -> impl Iterator<Item = (usize, StringRecord)> + use<'a> {
        let rows = (1..).zip(records(self.text, self.delimiter)).skip(self.skipped);
        rows.filter(|(_, row)| row.iter().any(|cell| !cell.trim().is_empty()))
    }

    /// The known fields of a row that are not blank.
    fn cells<'r>(&self, row: &'r StringRecord) -> impl Iterator<Item = (&'static str, &'r str)> {
        let named = self.columns.iter().zip(row).filter_map(|(field, cell)| Some(((*field)?, cell.trim())));
        named.filter(|(_, cell)| !cell.is_empty())
    }

    /// The order of day and month, if some dates show it and none contradicts it.
    fn date_order(&self) -> Option<Order> {
        let mut found = None;
        for (_, row) in self.rows().take(super::MAX_FINDINGS) {
            let dates = self.cells(&row).filter(|(field, _)| self.layout.dates.contains(field));
            for order in dates.filter_map(|(_, cell)| Order::shown_by(cell)) {
                if *found.get_or_insert(order) != order {
                    return None;
                }
            }
        }
        found
    }

    /// A total has one label at most, and otherwise numbers.
    fn is_total(&self, row: &StringRecord) -> bool {
        let is_label = |cell: &&str| cell.chars().any(char::is_alphabetic);
        let has_severity = self.cells(row).any(|(field, cell)| field == "severity" && is_label(&cell));
        !has_severity && row.iter().filter(is_label).count() <= 1 && !self.is_cut_off(row)
    }

    fn is_cut_off(&self, last: &StringRecord) -> bool {
        last.len() < self.columns.len() && !self.text.ends_with(['\n', '\r']) && last.len() > 2
    }

    fn node(&self, row: &StringRecord, is_last: bool, order: Option<Order>) -> Result<Node, String> {
        if row.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
            return Err("it has more cells than the header".into());
        }
        if is_last && self.is_cut_off(row) {
            return Err("it has fewer cells than the header, so the file seems cut off".into());
        }
        let member = |(field, cell): (&str, &str)| {
            let date = self.layout.dates.contains(&field).then(|| dates::parse(cell, order).ok()).flatten();
            let value = date.map_or_else(|| cell.replace(" NEWLINE ", "\n"), |date| date.to_rfc3339());
            (field.to_owned(), Node::String(value.into()))
        };
        Ok(self.cells(row).map(member).collect())
    }
}

impl Layout {
    fn field_named(&self, header: &str) -> Option<&'static str> {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(|it| it.is_alphanumeric()).map(|it| it.to_ascii_lowercase())
        }
        let has_name = |names: &&&[&str]| names.iter().any(|name| letters(name).eq(letters(header)));
        self.fields.iter().find(has_name).map(|names| names[0])
    }
}

/// Reading cannot fail: the text is UTF-8, and rows may have any length.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .flexible(true)
        .has_headers(false)
        .from_reader(text.as_bytes().chain(END.as_bytes()));
    reader.into_records().map_while(Result::ok).filter(|row| row.as_slice() != END.trim_start())
}
