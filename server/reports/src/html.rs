//! Renders a document as one HTML file, with no scripts and no external resources.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use parapet_scanner::text::printable;

use crate::document::{Badge, Bar, Block, Cell, Document, Facts, Figure, Stack, Tone, marked, spans};

const STYLE: &str = include_str!("report.css");

pub(crate) fn write(document: &Document) -> Vec<u8> {
    let sections = document.blocks.iter().filter_map(|block| match block {
        Block::Section(name) => Some(name),
        _ => None,
    });
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (document.title) ": " (document.subject) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.brand { "Parapet" }
                    h1 { (document.title) }
                    p.subject { (document.subject) }
                    (facts(&document.particulars))
                    nav aria-label="Contents" { @for name in sections { a href={ "#" (anchor(name)) } { (name) } } }
                }
                main { @for each in &document.blocks { (block(each)) } }
            }
        }
    };
    printable(&page.into_string()).into_bytes()
}

fn anchor(name: &str) -> String {
    name.to_lowercase().replace(' ', "-")
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Section(name) => h2 id=(anchor(name)) { (name) },
            Block::Entry(sign, title) => h3.entry { (badge(sign)) " " (title) },
            Block::Caption(caption) => p.caption { (caption) },
            Block::Text(text) => p {
                @for (part, is_code) in spans(text) { @if is_code { code { (part) } } @else { (part) } }
            },
            Block::Warning(text) => p.warning { (text) },
            Block::Facts(terms) => (facts(terms)),
            Block::Steps(steps) => ol { @for step in steps { li { (step) } } },
            Block::Table(columns, rows) => (table(columns, rows)),
            Block::Code(code, mark) => pre {
                @for (part, is_marked) in marked(code, mark.as_deref()) { @if is_marked { mark { (part) } } @else { (part) } }
            },
            Block::Score(score) => figure.chart {
                figcaption.caption { "Risk score" }
                div {
                    span { strong.score { (score) } " of 100" }
                    (bar(f32::from(*score) / 100.0, Tone::of_score(*score)))
                }
            },
            Block::Chart(caption, bars) => (chart(caption, bars)),
            Block::Figures(figures) => div.figures {
                @for Figure { label, value, note, tone } in figures {
                    div { span { (label) } strong style={ "color:" (colour(*tone)) } { (value) } small { (note) } }
                }
            },
            Block::Trend(caption, stacks, days) => (trend(caption, stacks, days)),
        }
    }
}

fn facts(facts: &Facts) -> Markup {
    html! { dl { @for (term, value) in facts { dt { (term) } dd { (value) } } } }
}

fn table(columns: &[(&str, f32)], rows: &[Vec<Cell>]) -> Markup {
    html! {
        table {
            thead { tr { @for (name, share) in columns { th style={ "width:" ((share * 100.0).round()) "%" } { (name) } } } }
            tbody {
                @for row in rows {
                    tr { @for cell in row { td { @match cell { Cell::Text(text) => (text), Cell::Badge(sign) => (badge(sign)) } } } }
                }
            }
        }
    }
}

fn chart(caption: &str, bars: &[Bar]) -> Markup {
    let max_value = bars.iter().map(|bar| bar.value).max().unwrap_or_default().max(1);
    html! {
        figure.chart {
            figcaption.caption { (caption) }
            @for Bar { label, value, tone } in bars {
                div { span { (label) } (bar(*value as f32 / max_value as f32, *tone)) b { (value) } }
            }
        }
    }
}

fn trend(caption: &str, stacks: &[Stack], [first, last]: &[String; 2]) -> Markup {
    let tallest = Stack::tallest(stacks);
    html! {
        figure.trend {
            figcaption.caption { (caption) }
            small { "Highest: " (tallest) }
            div.columns role="img" aria-label=(caption) {
                @for Stack(parts) in stacks {
                    span {
                        @for (value, tone) in parts.iter().filter(|(value, _)| *value > 0) {
                            @let height = format!("{:.1}", *value as f32 * 100.0 / tallest as f32);
                            span style={ (background(*tone)) ";height:" (height) "%" } {}
                        }
                    }
                }
            }
            div.days { small { (first) } small { (last) } }
        }
    }
}

fn bar(share: f32, tone: Tone) -> Markup {
    html! { span.track { span style={ (background(tone)) ";width:" ((share.min(1.0) * 100.0).ceil()) "%" } {} } }
}

fn badge(Badge(word, tone): &Badge) -> Markup {
    html! { span.badge style=(background(*tone)) { (word) } }
}

fn background(tone: Tone) -> String {
    format!("background:{}", colour(tone))
}

fn colour(Tone([red, green, blue]): Tone) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
