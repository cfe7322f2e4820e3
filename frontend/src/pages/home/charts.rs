//! Risk over time, and open findings by severity. Both are SVG and HTML, and so need no script.

use chrono::TimeDelta;
use leptos::prelude::*;

use super::open_findings;
use crate::{
    api::{
        dashboard::{Dashboard, Day},
        findings::Severity,
    },
    paths,
    ui::{Card, SeverityBadge, text},
};

/// One unit across is a day, and one unit down is a point of risk. The style sheet stretches that to the card.
pub fn risk_over_time(posture: &Dashboard) -> AnyView {
    let (Some(first), Some(last)) = (posture.trend.first(), posture.trend.last()) else {
        return ().into_any();
    };
    let date = |day: &Day| day.day.format("%-d %b %Y").to_string();
    let steps =
        posture.trend.iter().enumerate().map(|(x, day)| format!("V{}H{}", 100 - day.risk_score, x + 1));
    let line = format!("M0 {}{}", 100 - first.risk_score, steps.collect::<String>());
    let days = posture.trend.iter().map(|day| {
        let hint = format!("{}: risk {}, {} open", date(day), day.risk_score, day.open.total());
        if day.found == 0 {
            return view! { <li title=hint.clone()><span class="unseen">{hint.clone()}</span></li> }
                .into_any();
        }
        let hint = format!("{hint}, {} new", day.found);
        let on = day.day.to_string();
        let href =
            super::narrowed(paths::FINDINGS, &[("found_since", Some(&on)), ("found_until", Some(&on))]);
        view! { <li title=hint.clone()><a href=href><span class="unseen">{hint.clone()}</span></a></li> }
            .into_any()
    });
    let change = match last.risk_score - first.risk_score {
        0 => "as on".to_owned(),
        rise @ 1.. => format!("up {rise} since"),
        fall => format!("down {} since", -fall),
    };
    let summary = format!(" of 100, {change} {}", date(first));
    // A zero is shown only if some target's latest scan completed. Otherwise it could just mean "not tested".
    let has_score = posture.risk_score > 0 || posture.coverage.unfinished < posture.coverage.targets;
    let (score, summary) = match has_score {
        true => (posture.risk_score.to_string(), format!("{summary} · {}", posture.coverage.figure())),
        false => ("–".to_owned(), " No completed scan to score".to_owned()),
    };
    let aside = view! { <p class="muted"><strong class="score-now">{score}</strong>{summary}</p> }.into_any();
    let days = days.collect::<Vec<_>>();
    let from = date(first);
    let frame = format!("0 0 {} 100", days.len());
    let across = format!("h{}", days.len());
    let grid = format!("M0 0{across}M0 50{across}M0 100{across}");
    let area = format!("{line}V100H0z");
    view! {
        <Card heading="Risk over time" aside>
            <div class="chart">
                <div class="scale" aria-hidden="true"><span>"100"</span><span>"50"</span><span>"0"</span></div>
                <svg viewBox=frame preserveAspectRatio="none" aria-hidden="true">
                    <path class="grid" d=grid />
                    <path class="area" d=area />
                    <path class="line" d=line />
                </svg>
                <ol>{days}</ol>
                <div class="dates" aria-hidden="true"><span>{from}</span><span>"A dot links to that day's new findings"</span><span>"Today"</span></div>
            </div>
        </Card>
    }
    .into_any()
}

pub fn by_severity(posture: &Dashboard) -> AnyView {
    let max_open =
        Severity::ALL.into_iter().map(|severity| posture.open.of(severity)).max().unwrap_or(0).max(1);
    let bars = Severity::ALL.map(|severity| {
        let open = posture.open.of(severity);
        let overdue = posture.overdue.of(severity);
        let speed = posture.time_to_fix.iter().find(|it| it.severity == severity).map(|it| {
            format!(
                "{} fixed, in {} on average",
                it.fixed,
                text::duration(TimeDelta::seconds(it.mean_seconds.into()))
            )
        });
        let notes: Vec<_> =
            (overdue > 0).then(|| format!("{overdue} overdue")).into_iter().chain(speed).collect();
        view! {
            <a href=open_findings("severity", severity.name()) data-severity=severity.name()>
                <SeverityBadge severity />
                <progress max=max_open value=open aria-hidden="true"></progress>
                <strong>{open}</strong>
                {(!notes.is_empty()).then(|| view! { <span class="hint">{notes.join(" · ")}</span> })}
            </a>
        }
        .into_any()
    });
    view! { <Card heading="Open findings by severity"><div class="bars">{bars}</div></Card> }.into_any()
}
