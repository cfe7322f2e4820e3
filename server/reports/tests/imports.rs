//! Other tools' files, as the tools write them and as people save them again.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use parapet_reports::{
    FindingStatus,
    import::{self, Imported, Source},
};
use parapet_scanner::Severity;
use serde_json::{Value, json};

#[track_caller]
fn read(file: impl ToString, source: Source) -> Vec<Imported> {
    let import = import::read(file.to_string()).unwrap();
    assert_eq!(import.source, source);
    import.findings().collect()
}

#[track_caller]
fn refusal(file: &str) -> String {
    import::read(file.to_owned()).err().unwrap().to_string()
}

#[test]
fn zaps_xml_gives_the_same_findings_as_its_json() {
    let xml = r#"<?xml version="1.0"?><OWASPZAPReport version="2.16.1"><site name="https://a.test"><alerts><alertitem>
        <pluginid>7</pluginid><name>Echo</name><riskcode>3</riskcode><cweid>79</cweid><desc>&lt;p&gt;A &amp;amp; B&#33;&lt;/p&gt;</desc>
        <instances><instance><uri>https://a.test/?q=1&amp;r=2</uri><method>GET</method><param>q</param><attack/>
        <requestheader>GET / HTTP/1.1
Cookie: id=1</requestheader></instance></instances></alertitem></alerts></site><site name="https://b.test"><alerts/></site></OWASPZAPReport>"#;
    let instance = json!({"uri": "https://a.test/?q=1&r=2", "method": "GET", "param": "q", "request-header": "GET / HTTP/1.1\nCookie: id=1"});
    let alert = json!({"pluginid": "7", "name": "Echo", "riskcode": "3", "cweid": "79", "desc": "<p>A &amp; B!</p>", "instances": [instance]});
    let found = read(xml, Source::Zap);
    assert_eq!(found, read(json!({"site": [{"@name": "https://a.test", "alerts": [alert]}]}), Source::Zap));
    assert_eq!(found[0].finding.evidence.summary, "A & B!");
}

#[test]
fn xml_expands_no_entity_and_has_limits() {
    let xml = r#"<!DOCTYPE issues [<!ENTITY more "expanded">]><issues burpVersion="1"><issue><name>A&more;</name><severity>Low</severity></issue></issues>"#;
    assert_eq!(read(xml, Source::Burp)[0].finding.title, "A");
    assert!(refusal(&xml.repeat(2)).contains("a second document starts"));
    assert!(refusal(&"<a>".repeat(100)).contains("too deeply"));
    assert!(refusal(&format!("<a>{}</a>", "<b/>".repeat(600_000))).contains("too many elements"));
}

#[test]
fn burps_issues_keep_their_input_cwe_and_request() {
    let issue = |input: &str, severity: &str| {
        format!(
            r#"<issue><type>1</type><name>SQL injection</name><host ip="192.0.2.1">https://a.test</host><path><![CDATA[/find]]></path>
            <location><![CDATA[/find [{input} parameter]]]></location><severity>{severity}</severity><confidence>Firm</confidence>
            <vulnerabilityClassifications><![CDATA[<li>CWE-89: One</li><li>CWE-94: Another</li>]]></vulnerabilityClassifications>
            <requestresponse><request method="POST" base64="true">UE9TVCAvZmluZApDb29raWU6IGlkPTE=</request><response base64="true"/></requestresponse></issue>"#
        )
    };
    let found = read(
        format!(
            r#"<issues burpVersion="2025.1">{}{}</issues>"#,
            issue("q", "High"),
            issue("sort", "False positive")
        ),
        Source::Burp,
    );
    let first = &found[0].finding;
    assert_eq!(
        (&*first.method, &*first.url, first.parameter.as_deref(), first.cwe),
        ("POST", "https://a.test/find", Some("q"), 89)
    );
    assert_eq!(first.evidence.exchanges[0].request, "POST /find\nCookie: [masked]");
    assert_eq!(found[1].status, FindingStatus::FalsePositive);
    assert_ne!(first.fingerprint, found[1].finding.fingerprint);
}

#[test]
fn gitlabs_findings_survive_moved_lines_and_new_image_tags_and_quote_no_secret() {
    let report = |shift: u32| {
        let secret = |line: u32| {
            json!({"name": "Key", "severity": "Critical", "raw_source_code_extract": "the-key-itself",
                "location": {"file": "app.py", "start_line": line + shift}, "identifiers": [{"type": "rule", "name": "Key", "value": "key"}]})
        };
        let package = json!({"severity": "High", "identifiers": [{"type": "cve", "name": "CVE-2030-1234", "value": "CVE-2030-1234"}],
            "location": {"image": format!("registry.test:5000/shop:{shift}"), "dependency": {"package": {"name": "zlib"}, "version": "1.2"}}});
        read(json!({"version": "15.0.6", "vulnerabilities": [secret(3), secret(9), package]}), Source::Gitlab)
    };
    let fingerprints = |shift| Vec::from_iter(report(shift).into_iter().map(|it| it.finding.fingerprint));
    assert_eq!(fingerprints(0), fingerprints(1));
    let found = report(0);
    assert_eq!([found[0].line, found[1].line], [Some(3), Some(9)], "their lines tell alike results apart");
    assert_eq!([&found[0].finding.url, &found[2].finding.url], ["app.py:3", "registry.test:5000/shop"]);
    assert_eq!(
        (&*found[2].finding.title, &*found[2].identifiers[0]),
        ("CVE-2030-1234 in zlib", "CVE-2030-1234")
    );
    assert!(!format!("{found:?}").contains("the-key-itself"));
}

const CLEAN: &str = "date,title,cwe,url,severity,false_p,is_mitigated,mitigated\n\
    2025-03-14,Mistaken,79,https://a.test/,High,true,false,\n\
    2025-03-04,Mended,89,https://a.test/,Low,false,true,2025-04-01\n";

#[test]
fn a_csv_file_that_went_through_a_spreadsheet_gives_the_same_findings() {
    let clean = read(CLEAN, Source::Defectdojo);
    assert_eq!([clean[0].status, clean[1].status], [FindingStatus::FalsePositive, FindingStatus::Fixed]);
    let changed = |pairs: &[(&str, &str)]| {
        pairs.iter().fold(CLEAN.to_owned(), |file, (from, to)| file.replace(from, to))
    };
    for saved in [
        changed(&[
            ("cwe", "CweId"),
            ("false_p", "FalsePositive"),
            ("is_mitigated,mitigated", "IsMitigated,MitigatedDate"),
        ]),
        changed(&[("false_p", "False P"), ("is_mitigated", " Is mitigated ")]),
        changed(&[("2025-03-14", "3/14/2025"), ("2025-03-04", "3/4/2025"), ("2025-04-01", "4/1/2025")]),
        changed(&[("2025-03-14", "14/03/25"), ("2025-03-04", "04/03/25"), ("2025-04-01", "01/04/25")]),
        changed(&[(",true", ",WAHR"), (",false,", ",FALSCH,"), (",", ";"), ("2025-03-04", "04.03.2025")]),
        changed(&[(",", ",,"), ("\n", "\r\n")]),
        format!("sep=|\n{}", CLEAN.replace(',', "|")),
        format!("Findings of March,,\n,,\n{CLEAN},,\nTotal,2,,,,,,\n"),
        format!("Internal findings\n{CLEAN}Summe,2"),
    ] {
        assert_eq!(read(&saved, Source::Defectdojo), clean, "{saved}");
    }
}

#[test]
fn a_csv_file_that_cannot_be_trusted_is_refused_with_the_cause() {
    for (file, cause) in [
        (
            CLEAN.replace("2025-03-04", "03/04/2025"),
            "Row 3 cannot be read: its date, \"03/04/2025\", could have the day or the month first",
        ),
        (CLEAN.replace("Mistaken", "\"Mistaken"), "Row 2 cannot be read: a quote in it is never closed"),
        (CLEAN.replace("High,true", "High,perhaps"), "its false_p, \"perhaps\", is neither true nor false"),
        (CLEAN.replace("Mistaken", "Not,quoted,at all"), "more cells than the header"),
        (CLEAN.replace(",true,2025-04-01\n", ""), "cut off"),
    ] {
        assert!(refusal(&file).contains(cause), "{}", refusal(&file));
    }
}

#[test]
fn the_generic_format_allows_short_rows_a_blank_severity_and_lists_of_ids() {
    let found = read(
        "Title,Url,Severity,Vulnerability Id,Active\nOld,https://a.test/,,CVE-2030-1234\n",
        Source::Defectdojo,
    );
    assert_eq!(
        (found[0].finding.severity, &*found[0].finding.evidence.summary),
        (Severity::Info, "Also known as CVE-2030-1234.")
    );
    for ids in [json!(["CVE-2030-1234"]), json!([{"vulnerability_id": "CVE-2030-1234"}])] {
        let file = json!({"findings": [{"title": "Old", "severity": "Low", "description": "", "vulnerability_ids": ids}]});
        assert_eq!(read(file, Source::Defectdojo)[0].identifiers, ["CVE-2030-1234"]);
    }
}

#[test]
fn an_unrelated_json_file_is_no_empty_report() {
    let files: [Value; 5] = [
        json!({"site": {}}),
        json!({"results": []}),
        json!({"runs": []}),
        json!({"vulnerabilities": []}),
        json!({}),
    ];
    for file in files {
        assert!(refusal(&file.to_string()).starts_with("This is not"), "{file}");
    }
}
