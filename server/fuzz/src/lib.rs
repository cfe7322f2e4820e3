//! The parsers of input from users and targets. Each must return without a panic, whatever it is given.

use parapet_platform::{intelligence::ThreatFeed, parsers as tenants, plans::Plans, playbooks};
use parapet_reports::import;
use parapet_scanner::{Description, Target, decode_text, parsers as targets};

/// Returns whether the bytes were parsed successfully.
pub type Parser = fn(&[u8]) -> bool;

pub const PARSERS: [(&str, Parser); 12] = [
    ("advisories", targets::advisories),
    ("condition", |bytes| tenants::condition(&decode_text(bytes))),
    ("cron", |bytes| tenants::cron(&decode_text(bytes))),
    ("description", |bytes| {
        Description::read(decode_text(bytes)).is_ok_and(|it| !it.preview(None).operations.is_empty())
    }),
    ("domains", |bytes| tenants::domain_list(&decode_text(bytes))),
    ("import", |bytes| import::read(decode_text(bytes)).is_ok()),
    ("page", |bytes| targets::page(&decode_text(bytes))),
    ("plans", |bytes| Plans::parse(&decode_text(bytes)).is_ok()),
    ("playbook", |bytes| playbooks::read_file(&decode_text(bytes)).is_ok()),
    ("script", |bytes| targets::script(&decode_text(bytes))),
    ("target", |bytes| Target::parse(&decode_text(bytes)).is_ok()),
    ("threats", |bytes| ThreatFeed::ALL.iter().any(|feed| feed.read(bytes).is_ok())),
];

#[cfg(test)]
mod tests {
    /// A seed named `crash-…` once crashed its parser, and does not have to parse successfully.
    #[test]
    fn each_parser_reads_its_seeds_and_survives_truncated_ones() {
        for (name, parser) in super::PARSERS {
            for seed in std::fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
                let seed = seed.unwrap();
                let bytes = std::fs::read(seed.path()).unwrap();
                assert!(
                    parser(&bytes) || seed.file_name().to_string_lossy().starts_with("crash-"),
                    "{seed:?}"
                );
                (0..bytes.len()).step_by(7).for_each(|end| _ = parser(&bytes[..end]));
            }
        }
    }
}
