//! Single requests that each show several probes to be pointless. Below full depth, checks ask them first.

use std::sync::OnceLock;

use rand::RngExt;
use tokio::sync::OnceCell;

use super::{
    Experiment,
    compare::words,
    contrast::Difference,
    landing::{Landing, landings},
};
use crate::model::marker;

#[derive(Default)]
pub(super) struct Results {
    may_calculate: OnceCell<bool>,
    is_only_text: OnceCell<bool>,
    pub loses_original: OnceLock<bool>,
    pub has_compared_figures: OnceLock<()>,
}

impl Experiment<'_> {
    /// False for a number that the application refuses once a zero is subtracted. No interpreter reads it bare then.
    pub async fn may_calculate(&self) -> bool {
        if self.is_full() || self.endpoint.writes() || self.original.parse::<u64>().is_err() || !self.reacts()
        {
            return true;
        }
        let test = async || {
            let value = format!("{}-0", self.original);
            // Whatever made it fail will show again in the checks' own probes.
            let Ok(response) = self.send_forbiddable(&value).await else { return true };
            self.has_usual_status(Difference::Truth, &response)
                && self.is_promising(Difference::Truth, &words(&response), &value).await.unwrap_or(true)
        };
        *self.pretests.may_calculate.get_or_init(test).await
    }

    /// Whether quotes, a space, a bracket and the products of templates and shells all come back as mere text.
    pub async fn is_only_text(&self) -> bool {
        if self.is_full() || self.endpoint.writes() || !self.is_echoed() {
            return false;
        }
        let test = async || {
            let [a, b]: [u32; 2] = [(); 2].map(|()| rand::rng().random_range(10_007..31_607));
            let (word, end) = (marker(), marker());
            let products =
                super::TEMPLATE_PRODUCTS.replace("{A}", &a.to_string()).replace("{B}", &b.to_string());
            let value =
                format!("{}{word}'{word}\"{word} {word}<{word} $(({a}*{b})){products}{end}", self.original);
            let Ok(response) = self.send_forbiddable(&value).await else { return false };
            let (text, marked) = (response.text.to_ascii_lowercase(), self.marked.text.to_ascii_lowercase());
            // A filter that drops or cuts the value at one sign may let another pass.
            let echoes = marked.matches(&self.marker).count();
            let is_whole = text.matches(&word).count() >= 5 * echoes && text.matches(&end).count() >= echoes;
            let is_markup =
                text.contains(&format!("{word}<")) || landings(&text, &word).contains(&Landing::Tag);
            response.status == self.marked.status
                && is_whole
                && !text.replace(',', "").contains(&(a * b).to_string())
                && !(response.is_rendered() && is_markup)
        };
        *self.pretests.is_only_text.get_or_init(test).await
    }
}
