//! Reads the findings of other tools. Each tool's format is one file, and one line in `Content::entries`.

mod burp;
mod dates;
mod defectdojo;
mod gitlab;
mod identity;
mod lenient;
mod nuclei;
mod own_csv;
mod sarif;
mod table;
mod xml;
mod zap;

use async_graphql::Enum;
use chrono::{DateTime, Utc};
use parapet_scanner::{Budget, Confidence, Evidence, Finding, Node, Severity, digest, fingerprint, text};
use parapet_values::{word_column, word_enum};
use serde_json::value::RawValue;
use url::Url;

use self::table::Table;
use crate::FindingStatus;

pub use self::identity::selectors;

pub const MAX_BYTES: usize = 20 * 1024 * 1024;
pub const MAX_FINDINGS: usize = 20_000;
/// How many of a finding's ids its description lists.
const MAX_IDENTIFIERS: usize = 20;

word_enum! {
    /// Where a finding comes from.
    #[derive(Default, Enum)]
    #[schema(as = FindingSource)]
    #[graphql(name = "FindingSource")]
    pub enum Source {
        /// A Parapet scan.
        #[default]
        Scan = "scan",
        /// A scan of a preview deployment, or one that ran on a CI runner. Its findings are listed only on request.
        Preview = "preview",
        /// Entered manually.
        Manual = "manual",
        /// An imported SARIF file, from any tool.
        Sarif = "sarif",
        /// An imported report of ZAP's.
        Zap = "zap",
        /// An imported file of Nuclei's results.
        Nuclei = "nuclei",
        /// An imported export from DefectDojo.
        Defectdojo = "defectdojo",
        /// An imported report of Burp Suite's.
        Burp = "burp",
        /// An imported GitLab security report.
        Gitlab = "gitlab",
        /// An imported CSV report of Parapet's.
        Parapet = "parapet",
        /// A refresh of the attack surface.
        Asm = "asm",
    }
}
word_column!(Source);

/// Why a file is refused. Nothing is imported from a refused file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error("The file is empty.")]
    Empty,
    #[error("The file is larger than 20 MiB. Split it.")]
    TooLarge,
    #[error("The file has more than {MAX_FINDINGS} findings. Split it.")]
    TooMany,
    #[error("The file cannot be read as JSON: {0}.")]
    Json(String),
    #[error("The file cannot be read as XML: {0}.")]
    Xml(String),
    #[error(
        "The file is one page of a longer listing: {listed} of {total} findings. Request it with `limit={total}`."
    )]
    Page { listed: usize, total: usize },
    #[error(
        "This is not SARIF 2.1, a report of ZAP, Burp, Nuclei or GitLab, or DefectDojo's findings. A CSV file needs \
         the columns title and severity."
    )]
    Unknown,
    #[error("{place} cannot be read: {problem}.")]
    Entry { place: String, problem: String },
}

/// A finding from another tool, with its triage status in that tool.
#[derive(Debug, Clone, PartialEq)]
pub struct Imported {
    /// Its fingerprint is shared by the results that differ only in `snippet` and `line`.
    pub finding: Finding,
    /// A digest of the code that it quotes.
    pub snippet: String,
    pub line: Option<u32>,
    /// The index of its [`Run`].
    pub run: usize,
    /// Whether Parapet itself wrote it, so that an alias may be the fingerprint of a scan's finding.
    pub is_own: bool,
    /// Whether it is a record that DefectDojo already tracked, rather than a tool's result.
    pub is_backlog: bool,
    /// Other fingerprints under which it may be stored, such as the one that format version 1 gave it.
    pub aliases: Vec<String>,
    /// Its ids in vulnerability databases, such as CVEs.
    pub identifiers: Vec<String>,
    /// The web origin that it is on, if it has one.
    pub origin: Option<String>,
    pub status: FindingStatus,
    /// Why the finding is not open.
    pub reason: Option<String>,
    pub decided_by: Option<String>,
    pub found_at: Option<DateTime<Utc>>,
    pub decided_at: Option<DateTime<Utc>>,
    pub accepted_until: Option<DateTime<Utc>>,
}

/// A file in which every entry has been checked. The findings are made on demand, because entries can share long texts
/// that each finding would hold a copy of.
pub struct Import {
    pub source: Source,
    /// The number of entries that are not findings, such as passed checks and duplicates.
    pub skipped: usize,
    pub runs: Vec<Run>,
    /// The findings, without their evidence and remediation.
    pub outlines: Vec<Imported>,
    content: Content,
}

/// One run of a tool, whether or not it found anything.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    /// In lower case, with the category of the analysis if the file gives one.
    pub tool: String,
    pub repository: Option<String>,
    /// The origins that it scanned, if the file lists them.
    pub origins: Vec<String>,
    /// Whether the file says that the run did not finish.
    pub has_failed: bool,
}

enum Content {
    Csv(String),
    /// JSON or XML.
    Tree(Node),
}

/// A finding as another tool reports it, before it is fingerprinted and sanitised.
#[derive(Default)]
pub struct RawFinding {
    /// The tool's name for the kind of vulnerability.
    pub rule: String,
    /// Distinguishes this finding from others with the same rule, path, method and input.
    pub variant: String,
    /// Like `variant`, but left out of the signature.
    pub detail: String,
    /// The line of code, which is added to a `url` that names a file.
    pub line: Option<u32>,
    pub snippet: String,
    pub title: String,
    pub severity: Option<Severity>,
    pub confidence: Option<Confidence>,
    pub cwe: u32,
    pub method: String,
    /// A URL, or a place in code or on a network.
    pub url: String,
    pub parameter: Option<String>,
    pub description: String,
    pub exchanges: Vec<parapet_scanner::Exchange>,
    pub remediation: String,
    pub identifiers: Vec<String>,
}

impl RawFinding {
    fn web_url(&self) -> Option<Url> {
        Url::parse(self.url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    /// The URL's query is left out, since it holds the probes.
    fn signature(&self, source: Source) -> String {
        let web = self.web_url();
        let path = web.as_ref().map_or(self.url.trim(), Url::path);
        let input = self.parameter.as_deref().unwrap_or_default();
        digest(&[source.as_str(), &self.rule, &self.variant, &self.method.trim().to_uppercase(), path, input])
    }

    /// The fingerprint that format version 1 gave these fields.
    fn former_fingerprint(&self, source: Source) -> String {
        let origin = self.web_url().map(|url| url.origin().ascii_serialization());
        fingerprint(&self.signature(source), &origin.unwrap_or_default())
    }

    pub fn into_finding(mut self, source: Source) -> Imported {
        let web = self.web_url();
        let origin = web.as_ref().map(|url| url.origin().ascii_serialization());
        let input = self.parameter.as_deref().filter(|name| !name.is_empty());
        let query = web.map(|url| selectors(&url, input)).unwrap_or_default();
        let former = self.former_fingerprint(source);
        let signature = self.signature(source);
        let method = self.method.trim().to_uppercase();
        if let Some(line) = self.line.filter(|_| origin.is_none() && !self.url.is_empty()) {
            self.url += &format!(":{line}");
        }
        let rule = text::line(&self.rule, 150).to_lowercase();
        let unnamed = |id: &&str| ![&self.title, &self.description].iter().any(|text| text.contains(id));
        let unnamed: Vec<_> =
            self.identifiers.iter().map(String::as_str).take(MAX_IDENTIFIERS).filter(unnamed).collect();
        let summary = match unnamed.is_empty() {
            true => self.description,
            false => format!("{}\n\nAlso known as {}.", self.description, unnamed.join(", "))
                .trim_start()
                .to_owned(),
        };
        let details = Finding {
            fingerprint: digest(&[&former, &query, &self.detail]),
            signature,
            check: if rule.is_empty() { source.to_string() } else { format!("{source}:{rule}") },
            title: self.title,
            severity: self.severity.unwrap_or(Severity::Medium),
            confidence: self.confidence.unwrap_or(Confidence::Firm),
            cwe: self.cwe,
            method,
            url: self.url,
            parameter: self.parameter,
            evidence: Evidence { summary, exchanges: self.exchanges, curl: String::new() },
            remediation: self.remediation,
            location: None,
        };
        Imported {
            finding: details.cleaned(),
            snippet: digest(&self.snippet.split_whitespace().collect::<Vec<_>>()),
            line: self.line,
            run: 0,
            is_own: false,
            is_backlog: false,
            aliases: vec![former],
            identifiers: self.identifiers,
            origin,
            status: FindingStatus::Open,
            reason: None,
            decided_by: None,
            found_at: None,
            decided_at: None,
            accepted_until: None,
        }
    }
}

impl Imported {
    fn outline(mut self) -> Self {
        self.finding.evidence =
            Evidence { summary: String::new(), exchanges: Vec::new(), curl: String::new() };
        self.finding.remediation = String::new();
        self.reason = None;
        self.decided_by = None;
        self.identifiers =
            self.identifiers.iter().take(MAX_IDENTIFIERS).map(|id| text::line(id, 100)).collect();
        self
    }

    /// Every fingerprint under which it may be stored.
    pub fn fingerprints(&self) -> impl Iterator<Item = &String> {
        [&self.finding.fingerprint].into_iter().chain(&self.aliases)
    }

    /// Marks it as exported by Parapet with this fingerprint. If the organisation does not have that finding, it is stored
    /// under another fingerprint, because a scan must not take over an imported row.
    fn identify_as_own(&mut self, fingerprint: String) {
        self.finding.fingerprint = digest(&["parapet", &fingerprint]);
        self.aliases.push(fingerprint);
        self.is_own = true;
    }
}

/// A finding, or `None` for an entry that is to be skipped. The error is a clause on what is wrong with it.
type Entry = Result<Option<Imported>, String>;

/// Entries, each paired with its position in the file, for error messages.
type Entries<'a> = Box<dyn Iterator<Item = (String, Entry)> + 'a>;

/// Returns `None` if the file is from another tool.
type Reader = fn(&Node) -> Option<Entries<'_>>;

/// Reads a file of findings, detecting its format from the content.
pub fn read(file: String) -> Result<Import, ImportError> {
    let text = file.trim_start_matches('\u{feff}').trim();
    let content = match text.chars().next() {
        None => return Err(ImportError::Empty),
        _ if text.len() > MAX_BYTES => return Err(ImportError::TooLarge),
        Some('<') => Content::Tree(xml::parse(text).map_err(ImportError::Xml)?),
        Some('{' | '[') => {
            Content::Tree(parse(text).map_err(|error| ImportError::Json(Node::json_problem(&error)))?)
        }
        Some(_) => {
            Content::Csv(file.trim_start_matches('\u{feff}').trim_start_matches(['\r', '\n']).to_owned())
        }
    };
    drop(file);
    let (source, entries) = content.entries().ok_or(ImportError::Unknown)?;
    if let (Source::Defectdojo, Content::Tree(export)) = (source, &content) {
        defectdojo::check_whole(export)?;
    }

    let mut skipped = 0;
    let mut outlines = Vec::new();
    for (place, entry) in entries {
        match entry.map_err(|problem| ImportError::Entry { place, problem: text::line(&problem, 200) })? {
            Some(_) if outlines.len() == MAX_FINDINGS => return Err(ImportError::TooMany),
            Some(found) => outlines.push(found.outline()),
            None => skipped += 1,
        }
    }
    Ok(Import { source, skipped, runs: content.runs(source), outlines, content })
}

/// Nuclei writes one object to a line, which is read as a list.
fn parse(text: &str) -> serde_json::Result<Node> {
    let budget = Budget::for_file(text);
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values = values.map(|value| Node::from_json(value?.get(), &budget)).collect::<Result<Vec<_>, _>>()?;
    Ok(one_or_many(values))
}

fn one_or_many(nodes: Vec<Node>) -> Node {
    <[Node; 1]>::try_from(nodes).map_or_else(|many| Node::Array(many.into()), |[only]| only)
}

/// Reads each item of a list. `noun` is what error messages call one.
fn numbered<'a>(
    noun: &'static str,
    items: &'a [Node],
    mut read: impl FnMut(&'a Node) -> Entry + 'a,
) -> Entries<'a> {
    Box::new((1..).zip(items).map(move |(number, item)| (format!("{noun} {number}"), read(item))))
}

impl Import {
    pub fn findings(&self) -> impl Iterator<Item = Imported> {
        let entries = self.content.entries().into_iter().flat_map(|(_, entries)| entries);
        entries.filter_map(|(_, entry)| entry.ok()?)
    }
}

impl Content {
    fn runs(&self, source: Source) -> Vec<Run> {
        match (source, self) {
            (Source::Sarif, Self::Tree(log)) => sarif::runs(log),
            (Source::Gitlab, Self::Tree(report)) => vec![gitlab::run(report)],
            (Source::Zap, Self::Tree(file)) => vec![zap::run(file)],
            (Source::Defectdojo, Self::Tree(export)) => vec![defectdojo::run(export)],
            _ => vec![Run { tool: source.to_string(), ..Run::default() }],
        }
    }

    fn entries(&self) -> Option<(Source, Entries<'_>)> {
        // DefectDojo comes last, because its format is the most loosely recognised.
        const READERS: [(Source, Reader); 6] = [
            (Source::Sarif, sarif::entries),
            (Source::Zap, zap::entries),
            (Source::Burp, burp::entries),
            (Source::Gitlab, gitlab::entries),
            (Source::Nuclei, nuclei::entries),
            (Source::Defectdojo, defectdojo::entries),
        ];
        match self {
            Self::Csv(text) => [(Source::Parapet, &own_csv::CSV), (Source::Defectdojo, &defectdojo::CSV)]
                .into_iter()
                .find_map(|(source, layout)| Some((source, Table::find(text, layout)?.entries()))),
            Self::Tree(root) => {
                READERS.into_iter().find_map(|(source, entries)| Some((source, entries(root)?)))
            }
        }
    }
}
