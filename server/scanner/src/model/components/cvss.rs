//! The severity that a CVSS vector stands for.

use std::collections::HashMap;

use crate::model::Severity;

/// By the base score of version 3. Version 4 has no formula, so its like-named metrics are put through the same.
pub(super) fn severity(vector: &str) -> Option<Severity> {
    let metrics: HashMap<_, _> = vector.split('/').filter_map(|pair| pair.split_once(':')).collect();
    let weight = |names: &[&str], weights: &[(&str, f64)]| {
        let value = names.iter().find_map(|name| metrics.get(name))?;
        weights.iter().find(|(letter, _)| letter == value).map(|(_, weight)| *weight)
    };
    let spreads = metrics.get("S") == Some(&"C");
    let privileges =
        [("N", 0.85), ("L", if spreads { 0.68 } else { 0.62 }), ("H", if spreads { 0.5 } else { 0.27 })];
    let ease = 8.22
        * weight(&["AV"], &[("N", 0.85), ("A", 0.62), ("L", 0.55), ("P", 0.2)])?
        * weight(&["AC"], &[("L", 0.77), ("H", 0.44)])?
        * weight(&["PR"], &privileges)?
        * weight(&["UI"], &[("N", 0.85), ("R", 0.62), ("P", 0.62), ("A", 0.62)])?;
    let spared = |names: [&str; 2]| Some(1.0 - weight(&names, &[("H", 0.56), ("L", 0.22), ("N", 0.0)])?);
    let harm: f64 = 1.0 - spared(["C", "VC"])? * spared(["I", "VI"])? * spared(["A", "VA"])?;
    let score = match spreads {
        true => 1.08 * (7.52 * (harm - 0.029) - 3.25 * (harm - 0.02).powi(15) + ease),
        false => 6.42 * harm + ease,
    };
    Some(match (score * 10.0).ceil() as u32 {
        _ if harm == 0.0 => Severity::Low,
        90.. => Severity::Critical,
        70.. => Severity::High,
        40.. => Severity::Medium,
        _ => Severity::Low,
    })
}

#[cfg(test)]
mod tests {
    use super::{Severity::*, severity};

    #[test]
    fn a_vector_gives_the_rating_of_its_score() {
        for (vector, rating) in [
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", Some(Critical)),
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H", Some(High)),
            ("CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N", Some(Medium)),
            ("CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N", Some(Low)),
            ("CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N", Some(Critical)),
            ("AV:N/AC:L/Au:N/C:P/I:P/A:P", None),
        ] {
            assert_eq!(severity(vector), rating, "{vector}");
        }
    }
}
