//! The inputs that say what a scan may write and where it may go. Scans, playbooks and targets share them.

use leptos::prelude::*;

use crate::{
    api::journal::Writes,
    paths,
    ui::{Choice, FormValues, Section, Submission, TextArea, query_value},
};

#[derive(Clone, Default)]
pub struct Limits {
    /// `None` means that no write policy is chosen.
    pub writes: Option<Writes>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl Limits {
    pub fn read(entries: &FormValues) -> Self {
        Self {
            writes: entries.get("writes").as_deref().and_then(Writes::named),
            include: entries.list("include", '\n'),
            exclude: entries.list("exclude", '\n'),
        }
    }

    /// Returns a function that reads the limits from the page's URL.
    pub fn from_url() -> impl Fn() -> Self + Copy + Send + Sync {
        let [writes, include, exclude] = ["writes", "include", "exclude"].map(query_value);
        let lines = |text: Option<String>| text.unwrap_or_default().lines().map(str::to_owned).collect();
        move || Self {
            writes: writes.get().as_deref().and_then(Writes::named),
            include: lines(include.get()),
            exclude: lines(exclude.get()),
        }
    }

    /// Appends these limits to a form's URL, which must already have a query.
    pub fn added_to(&self, url: String) -> String {
        let [include, exclude] =
            [&self.include, &self.exclude].map(|it| (!it.is_empty()).then(|| it.join("\n")));
        let values = [
            ("writes", self.writes.map(Writes::name)),
            ("include", include.as_deref()),
            ("exclude", exclude.as_deref()),
        ];
        url + &paths::with_query("", &values).replacen('?', "&", 1)
    }

    /// The choice of writes for a scan or a playbook.
    pub fn writes_of_scan(&self, submission: Submission) -> AnyView {
        let unset = (
            "As the target allows",
            "The saved target's setting, or else Create. A quick scan never writes.",
        );
        self.writes_section(unset, None, submission)
    }

    pub fn writes_of_target(&self, submission: Submission) -> AnyView {
        let unset = ("Not limited", "Each scan chooses. Create is the default.");
        let hint = "This is the default for every scan of the target, and the most that a scan may request.";
        self.writes_section(unset, Some(hint), submission)
    }

    /// `unset` is the label and explanation of the choice that sets no write policy.
    fn writes_section(
        &self,
        unset: (&'static str, &'static str),
        hint: Option<&'static str>,
        submission: Submission,
    ) -> AnyView {
        let choice = |writes: Option<Writes>| {
            let explanation = match writes {
                None => unset.1,
                Some(Writes::None) => "Sends only reads and searches.",
                Some(Writes::Create) => "Adds records of its own, and removes them where it can.",
                Some(Writes::Edit) => "Also changes existing records and settings, and restores them.",
            };
            let value = writes.map_or("", Writes::name);
            let label = writes.map_or(unset.0, Writes::label);
            let checked = writes == self.writes;
            view! { <Choice name="writes" value label checked explanation /> }.into_any()
        };
        let choices: Vec<_> = std::iter::once(None).chain(Writes::ALL.map(Some)).map(choice).collect();
        view! {
            <Section name="writes" legend="Writes" submission>
                <div class="choices">{choices}</div>
                {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
            </Section>
        }
        .into_any()
    }

    /// Two fields, for a parent with the class `fields`.
    pub fn patterns(&self, submission: Submission) -> AnyView {
        view! {
            <TextArea
                name="include"
                is_list=true
                label="Only these paths"
                placeholder="/shop"
                hint="One per line. Each includes the paths below it, and * matches any text."
                initial=self.include.join("\n")
                submission
            />
            <TextArea
                name="exclude"
                is_list=true
                label="Never these paths"
                placeholder="/admin/*/delete"
                hint="One per line. POST /checkout and param:email work too. Exclusions take precedence."
                initial=self.exclude.join("\n")
                submission
            />
        }
        .into_any()
    }

    /// The patterns for a single scan, collapsed by default because a scan seldom has any.
    pub fn folded_patterns(&self, submission: Submission) -> AnyView {
        let open = !(self.include.is_empty() && self.exclude.is_empty());
        view! {
            <div class="form-section">
                <details class="fold" open=open>
                    <summary>"Include or exclude paths"</summary>
                    <div class="stack">
                        <p class="hint">"The exclusions of a saved target always apply too."</p>
                        <div class="fields">{self.patterns(submission)}</div>
                    </div>
                </details>
            </div>
        }
        .into_any()
    }
}

/// The field for the values of an API's parameters, for a parent with the class `fields`.
pub fn values(initial: &[String], submission: Submission) -> AnyView {
    view! {
        <TextArea
            name="values"
            is_list=true
            label="API values"
            placeholder="owner=alice"
            hint="One name=value per line. Each is sent in the parameters with that name."
            initial=initial.join("\n")
            submission
        />
    }
    .into_any()
}
