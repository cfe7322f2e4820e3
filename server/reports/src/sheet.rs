//! CSV that a spreadsheet opens as UTF-8, and in which no cell is a formula.

use parapet_scanner::text;

use crate::{WriteError, Written};

pub const MEDIA_TYPE: &str = "text/csv; charset=utf-8";

/// Under the 32,767 characters that a spreadsheet's cell holds.
const MAX_CELL_LENGTH: usize = 30_000;
/// Characters that start a formula, with the full-width forms that some spreadsheets also accept.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// The header row, preceded by the byte-order mark that tells a spreadsheet that the file is UTF-8.
pub fn header(names: &[&str]) -> Written {
    Ok(["\u{feff}".as_bytes(), &rows([names])?].concat())
}

pub fn rows<Row: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = Row>) -> Written {
    let mut builder = csv::WriterBuilder::new();
    let mut sheet = builder
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        sheet.write_record(row.into_iter().map(|value| cell(value.as_ref()))).map_err(WriteError::of)?;
    }
    sheet.into_inner().map_err(|error| WriteError::of(error.error()))
}

/// A spreadsheet that is set to split at semicolons or tabs ignores our quotes, so a cell may start after either,
/// or after a line end. An apostrophe goes before a formula in each such place.
fn cell(value: &str) -> String {
    let mut cell = String::with_capacity(value.len());
    let mut may_start = true;
    for character in text::shortened(&text::printable(value), MAX_CELL_LENGTH).chars() {
        if may_start && FORMULA_STARTS.contains(&character) {
            cell.push('\'');
        }
        cell.push(character);
        may_start = matches!(character, ';' | '\t' | '\n')
            || (may_start && (character.is_whitespace() || character == '"'));
    }
    cell
}

/// The value that a cell was written from, without the apostrophes that disarm formulas.
pub(crate) fn value_of(cell: &str) -> String {
    FORMULA_STARTS
        .iter()
        .fold(cell.to_owned(), |value, start| value.replace(&format!("'{start}"), &start.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_disarmed_wherever_a_cell_could_start() {
        for (value, written) in [
            ("=1+1", "'=1+1"),
            ("  @SUM(A1)", "  '@SUM(A1)"),
            ("a;\"=1", "a;\"'=1"),
            ("a\n+1\t-1", "a\n'+1\t'-1"),
            ("＝1", "'＝1"),
            ("a=b - c", "a=b - c"),
        ] {
            assert_eq!(cell(value), written);
        }
    }
}
