//! The layout around every signed-in page: the navigation and the account details.

use leptos::prelude::*;
use leptos_router::components::A;

use crate::{
    api::{Viewer, account::User},
    browser, paths,
    ui::{Brand, Icon},
};

struct Section {
    heading: &'static str,
    links: &'static [(&'static str, &'static str, Icon)],
}

const SECTIONS: &[Section] = &[
    Section {
        heading: "Results",
        links: &[
            ("Overview", paths::HOME, Icon::Chart),
            ("Applications", paths::APPLICATIONS, Icon::Layers),
            ("Findings", paths::FINDINGS, Icon::Flag),
            ("Intelligence", paths::PRIORITIES, Icon::Link),
            ("Reports", paths::REPORTS, Icon::Book),
            ("Compliance", paths::COMPLIANCE, Icon::Shield),
        ],
    },
    Section {
        heading: "Testing",
        links: &[
            ("Targets", paths::TARGETS, Icon::Target),
            ("Attack surface", paths::DOMAINS, Icon::Globe),
            ("Scans", paths::SCANS, Icon::Radar),
            ("API scan", paths::API_SCAN, Icon::Braces),
            ("Playbooks", paths::PLAYBOOKS, Icon::List),
        ],
    },
    Section {
        heading: "Automation",
        links: &[
            ("Schedules", paths::SCHEDULES, Icon::Clock),
            ("Triggers", paths::TRIGGERS, Icon::Bolt),
            ("CI gate", paths::GATE, Icon::Gate),
        ],
    },
];

#[component]
pub fn Frame(children: Children) -> AnyView {
    let interactive = browser::interactive();
    let viewer = Viewer::provide();
    view! {
        <div class="frame" data-interactive=move || interactive.get()>
            <a class="skip-link" href="#content" rel="external">"Skip to content"</a>
            <header class="sidebar">
                <a class="home" href=paths::HOME><Brand /></a>
                <div class="open-menu"><button class="button" type="button" popovertarget="menu">{Icon::Menu.view()}"Menu"</button></div>
                <div id="menu" popover="auto">
                    <nav aria-label="Main">
                        {SECTIONS.iter().map(|it| section(it, viewer)).collect_view()}
                        <A href=paths::SETTINGS attr:class="apart">{Icon::Gauge.view()}<span>"Settings"</span></A>
                    </nav>
                    <div class="account">
                        {viewer.show(account)}
                        <button id="sign-out" class="button quiet" type="button">
                            {Icon::Leave.view()}<span>"Sign out"</span>
                        </button>
                    </div>
                </div>
            </header>
            <main id="content" tabindex="-1">{children()}</main>
        </div>
    }
    .into_any()
}

fn section(section: &Section, viewer: Viewer) -> AnyView {
    let links = section.links.iter().map(|&(label, path, icon)| {
        let link = move || view! { <A href=path exact={[paths::HOME, paths::TRIGGERS].contains(&path)}>{icon.view()}<span>{label}</span></A> }.into_any();
        match path {
            // Its page is nothing but a form that starts a scan.
            paths::API_SCAN => viewer.show(move |me| me.role.can_scan().then(link).into_any()),
            _ => link(),
        }
    });
    view! {
        <p class="nav-heading">{section.heading}</p>
        {links.collect_view()}
    }
    .into_any()
}

fn account(me: User) -> AnyView {
    view! {
        <div class="identity">
            <strong>{me.organisation.name}</strong>
            <span>{me.email}</span>
            <span>{format!("{} · {} plan", me.role.label(), me.organisation.plan.label())}</span>
        </div>
    }
    .into_any()
}
