//! Keeps track of what a scan creates through an API, and deletes it again.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{LazyLock, Mutex},
};

use percent_encoding::utf8_percent_encode;
use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

use super::known::created_id;
use crate::{
    http::{Reply, Request},
    locked,
    probe::{Endpoint, IN_URL},
    record::{Recorder, Untested},
    session::{Session, reports_failure},
};

/// What the ledger calls the deleting of what an operation created.
const CLEANUP: &str = "cleanup";

/// The DELETE that undoes a creation: at the creation's address, a slash and the new id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Removal {
    pub parameter: String,
    pub has_last_slash: bool,
}

#[derive(Default)]
pub(crate) struct Litter(Mutex<Heap>);

/// It is part of a checkpoint, so that a resumed scan still cleans up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heap {
    items: Vec<Item>,
    /// By the label of what created them, how many objects were deleted and how many remain.
    counts: BTreeMap<String, (u32, u32)>,
    /// By a collection's path, the ids that it had before the scan wrote to it.
    #[serde(skip)]
    foreign: BTreeMap<String, HashSet<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    url: Url,
    label: String,
    /// Later requests name it.
    is_needed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sweep {
    /// Leaves the objects that later requests name.
    Spare,
    All,
}

/// A word that this scan made up.
pub(crate) fn own_word(text: &str) -> Option<&str> {
    static OWN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("pq[0-9][a-z]{9}|pq[a-z]{8}").expect("a valid pattern"));
    OWN.find(text).map(|found| found.as_str())
}

fn collection(url: &Url) -> String {
    url.path().trim_end_matches('/').into()
}

/// By its status, by its having a DELETE, or by a value that had to be new.
fn seems_to_create(endpoint: &Endpoint, reply: &Reply) -> bool {
    let has_removal = endpoint.operation.as_ref().is_some_and(|operation| operation.removal.is_some());
    let names_it = endpoint.extras.as_ref().is_some_and(|extras| !extras.renewals.is_empty());
    let is_creation = endpoint.method() == "POST" && (has_removal || names_it);
    reply.status == 201 || (is_creation && !reports_failure(&reply.json()))
}

impl Litter {
    pub fn heap(&self) -> Heap {
        locked(&self.0).clone()
    }

    pub fn restore(&self, heap: Heap) {
        *locked(&self.0) = heap;
    }

    pub(super) fn note_existing(&self, listing: &Url, ids: HashSet<String>) {
        locked(&self.0).foreign.entry(collection(listing)).or_insert(ids);
    }

    /// The id of the object that an answer shows to be new. One that only may be new is not the scan's to touch.
    pub(super) fn new_id(&self, reply: &Reply, parameter: &str) -> Option<String> {
        let id = created_id(reply, parameter)
            .filter(|_| reply.status.is_success() && !reports_failure(&reply.json()))?;
        let was_listed = locked(&self.0).foreign.get(&collection(reply.url())).map(|ids| ids.contains(&id));
        let sent = reply.request.body.as_deref().unwrap_or_default();
        let is_ours = own_word(&id).is_some_and(|word| id.starts_with(word));
        let is_chosen = !is_ours
            && id.len() > 3
            && sent.contains(&id)
            && !id.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
        let echoes = own_word(sent).is_some_and(|word| reply.text.contains(word));
        let is_new = is_ours || reply.status == 201 || echoes || (was_listed.is_some() && !is_chosen);
        // A probe may have chosen the id, and in a DELETE it could then name something else.
        let is_safe = !id.contains(['/', '\\'])
            && !id.contains("..")
            && id != "."
            && (is_ours || id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.@:=+ ".contains(&b)));
        (is_new && is_safe && was_listed != Some(true)).then_some(id)
    }

    fn address(&self, reply: &Reply, Removal { parameter, has_last_slash }: &Removal) -> Option<Url> {
        let (id, mut url) = (self.new_id(reply, parameter)?, reply.url().clone());
        let ending = if *has_last_slash { "/" } else { "" };
        url.set_path(&format!("{}/{}{ending}", collection(&url), utf8_percent_encode(&id, IN_URL)));
        url.set_query(None);
        Some(url)
    }

    /// Where the object that a request created is likely to be read.
    pub fn address_of(&self, reply: &Reply) -> Option<Url> {
        self.address(
            reply,
            &Removal { parameter: "id".into(), has_last_slash: reply.url().path().ends_with('/') },
        )
    }

    /// Takes note of what a request to this endpoint created, if anything.
    pub fn note(&self, endpoint: &Endpoint, reply: &Reply) {
        let Some(operation) = endpoint.operation.as_ref().filter(|it| it.writes && reply.status.is_success())
        else {
            return;
        };
        let url = operation.removal.as_ref().and_then(|removal| self.address(reply, removal));
        let mut heap = locked(&self.0);
        match url {
            Some(url) if heap.items.iter().any(|item| item.url == url) => {}
            Some(url) => heap.items.push(Item { url, label: endpoint.label(), is_needed: false }),
            None if seems_to_create(endpoint, reply) => {
                heap.counts.entry(endpoint.label()).or_default().1 += 1;
            }
            None => {}
        }
    }

    /// Spares all that exists now until the end of the scan.
    pub(super) fn keep(&self) {
        locked(&self.0).items.iter_mut().for_each(|item| item.is_needed = true);
    }

    /// Takes another user's counts over.
    pub fn absorb(&self, other: &Self) {
        let (Heap { mut items, counts, .. }, mut heap) = (other.heap(), locked(&self.0));
        heap.items.append(&mut items);
        for (label, (deleted, left)) in counts {
            let sum = heap.counts.entry(label).or_default();
            *sum = (sum.0 + deleted, sum.1 + left);
        }
    }

    /// Gives each operation that created something a line in the ledger. What is not yet deleted counts as left.
    pub fn account(&self, recorder: &Recorder) {
        let Heap { items, mut counts, .. } = std::mem::take(&mut *locked(&self.0));
        items.into_iter().for_each(|item| counts.entry(item.label).or_default().1 += 1);
        for (label, (deleted, left)) in counts {
            let note = format!("{deleted} objects that the scan created were deleted again");
            match left {
                0 => recorder.cover_with_note(&label, CLEANUP, &format!("{note}.")),
                _ => {
                    let reason =
                        format!("{note}, and {left} may remain: there is no DELETE for them, or it failed.");
                    recorder.cover(&label, None, CLEANUP, Err(&Untested::Skipped(reason)));
                }
            }
        }
    }
}

/// Deletes the newest first, as an object may not go while it holds others.
pub(crate) async fn sweep(session: &Session, which: Sweep) {
    let is_due = |item: &&Item| which == Sweep::All || !item.is_needed;
    let due: Vec<_> = locked(&session.litter.0).items.iter().rev().filter(is_due).cloned().collect();
    for item in due {
        let request = Request { method: reqwest::Method::DELETE, ..Request::probe(item.url.clone()) };
        let reply = session.fetch(&request.with_header("Accept", "application/json, */*;q=0.8")).await;
        let is_gone = reply.is_ok_and(|reply| reply.status.is_success() || reply.is_missing());
        let mut heap = locked(&session.litter.0);
        heap.items.retain(|other| other.url != item.url);
        let (deleted, left) = heap.counts.entry(item.label).or_default();
        *if is_gone { deleted } else { left } += 1;
    }
}
