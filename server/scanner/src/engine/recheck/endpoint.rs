//! Findings that a check made by varying a request, or one of its inputs.

use super::{NOT_REACHED, Proof, Rechecker, Unproven, earlier_page};
use crate::{
    checks::{Check, Method, Trait, experiment::form_page},
    model::{Endpoint, Look, OpenFinding, Outline, Request, Spot},
};

impl Rechecker<'_> {
    pub(super) async fn endpoint(&self, finding: &OpenFinding, endpoint: &Endpoint, check: &Check) -> Proof {
        let spot = &finding.spot;
        let look = self.look(finding, endpoint).await;
        if is_gone(spot, endpoint, check, &look) {
            return self.removal(spot).await;
        }
        if let Some(doubt) = &look.doubt {
            return Err(doubt.into());
        }
        self.same_form(endpoint).await?;
        // Some checks describe what they saw by its URL shape, which a clean sibling page has too.
        if self.session.recorder.look_at(&spot.place()).is_none() {
            return Err(NOT_REACHED.into());
        }
        match self.retested(spot) {
            Ok(()) => self.same_behaviour(spot, check, &look),
            Err(_) if self.has_lost_echo(spot, check) => Ok(Some("The page no longer shows the input.")),
            // The check ran, but what it had before it was something else.
            Err(_) if self.own_look(spot).page.is_some() => Err(Unproven::OtherPage),
            Err(reason) => Err(reason),
        }
    }

    /// What the check had before it when it came to its verdict.
    fn own_look(&self, spot: &Spot) -> Look {
        self.session.recorder.look_at(&spot.place()).unwrap_or_default()
    }

    /// The check's look, completed by the control that it noted, or else by a reading of the page.
    async fn look(&self, finding: &OpenFinding, endpoint: &Endpoint) -> Look {
        let mut look = self.own_look(&finding.spot);
        if let Some(control) = self.session.recorder.look_at(&finding.control_key()) {
            look.page = look.page.or(control.page);
            look.doubt = look.doubt.or(control.doubt);
        }
        let is_plain_read = endpoint.method() == "GET" && !endpoint.writes() && endpoint.operation.is_none();
        if look.page.is_none() && is_plain_read {
            match self.read_whole(endpoint.request(&[])).await {
                Ok(response) => look.page = Some(response.outline().clone()),
                Err(reason) => look.doubt = look.doubt.or(Some(reason)),
            }
        }
        look
    }

    fn same_behaviour(&self, spot: &Spot, check: &Check, look: &Look) -> Proof {
        let is_as_then = match (&look.page, &spot.control, earlier_page(spot)) {
            // Records come and go. That the input still decides what is shown is the stronger control.
            (now, Some(control), _) if control.reacts => {
                look.reacts && now.as_ref().is_none_or(|now| self.has_content(spot, now))
            }
            (Some(now), _, Some(then)) => match check.method {
                Method::Input(..) if !look.echoes => self.is_unchanged(spot, now),
                _ => now.is_like(then) && self.has_content(spot, now),
            },
            _ if look.reacts || look.echoes => true,
            _ => return self.same_site(spot).map(|()| None),
        };
        is_as_then.then_some(None).ok_or(Unproven::OtherPage)
    }

    fn has_lost_echo(&self, spot: &Spot, check: &Check) -> bool {
        let look = self.own_look(spot);
        // A stored value may only be missing because the page that shows it is down.
        let is_own_echo = check.has(Trait::FollowsEcho) && !check.has(Trait::ReadsStoredValues);
        is_own_echo
            && !look.echoes
            && look.page.is_some_and(|now| now.status < 300 && self.is_same_page(spot, &now))
    }

    /// A form that has lost a field, its button above all, may be ignored with a page that looks as before.
    async fn same_form(&self, endpoint: &Endpoint) -> Result<(), String> {
        let Some(url) = endpoint.page.clone().filter(|_| endpoint.is_form()) else { return Ok(()) };
        let page = match endpoint.earlier_step {
            Some(_) => form_page(self.session, endpoint)
                .await
                .map_err(|error| format!("A request failed: {error}."))?,
            None => self.read(Request::read(url).by(endpoint.identity())).await?,
        };
        let sent = endpoint.fields();
        let form = page.page().form_like(&endpoint.url, &sent).ok_or("Its page no longer has the form.")?;
        let form = form
            .as_sent_with(endpoint.choice())
            .ok_or("Its form no longer has the button or option that was used.")?;
        let is_lost = |name: &&String| !endpoint.tokens.contains(name) && form.field(name).is_none();
        match sent.iter().map(|(name, _)| name).find(is_lost) {
            Some(name) => Err(format!("Its form no longer has \"{name}\", so it may have been ignored.")),
            None => Ok(()),
        }
    }
}

/// Whether it answers 404 or 410, and did not when it had the finding.
fn is_gone(spot: &Spot, endpoint: &Endpoint, check: &Check, look: &Look) -> bool {
    let then = earlier_page(spot);
    let was_missing = then.is_some_and(Outline::is_missing) || endpoint.is_made_up;
    // A playbook's own check may well ask for a 404.
    let is_expected = matches!(check.method, Method::Custom(_)) && then.is_none();
    look.page.as_ref().is_some_and(Outline::is_missing) && !was_missing && !is_expected
}
