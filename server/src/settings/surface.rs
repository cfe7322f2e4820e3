//! The settings for attack-surface discovery.

use std::{num::NonZeroU16, time::Duration};

use anyhow::{Context, ensure};
use url::Url;

use super::{Variables, with_scheme};

const DEFAULT_LOG: &str = "https://crt.sh/";
/// What crt.sh allows one IP address.
const LOG_REQUESTS_PER_MINUTE: usize = 5;
const WEB_PORTS: [u16; 7] = [80, 443, 3000, 8000, 8080, 8443, 8888];
const MAX_PORTS: usize = 20;

#[derive(Clone)]
pub(super) struct Surface {
    pub certificate_log: Option<Url>,
    pub certificate_log_gap: Duration,
    pub ports: Vec<u16>,
}

impl Surface {
    pub fn read(variables: &Variables) -> anyhow::Result<Self> {
        let certificate_log = variables.with("PARAPET_CT_URL", log)?.map_or_else(|| log(DEFAULT_LOG), Ok)?;
        let listed = variables.list("PARAPET_ASM_PORTS", port)?;
        let mut ports =
            if listed.is_empty() { WEB_PORTS.to_vec() } else { listed.into_iter().flatten().collect() };
        ports.sort_unstable();
        ports.dedup();
        ensure!(ports.len() <= MAX_PORTS, "PARAPET_ASM_PORTS: give at most {MAX_PORTS} ports");
        let per_minute = variables.count("PARAPET_CT_PER_MINUTE")?.unwrap_or(LOG_REQUESTS_PER_MINUTE);
        let certificate_log_gap = Duration::from_secs(60).div_f64(per_minute as f64);
        Ok(Self { certificate_log, certificate_log_gap, ports })
    }
}

fn is_off(typed: &str) -> bool {
    typed.eq_ignore_ascii_case("off")
}

fn log(typed: &str) -> anyhow::Result<Option<Url>> {
    if is_off(typed) {
        return Ok(None);
    }
    let url =
        with_scheme(typed, "https").parse().ok().filter(|url: &Url| matches!(url.scheme(), "http" | "https"));
    url.map(Some).context("expected off, or the URL of a service that is compatible with crt.sh")
}

fn port(typed: &str) -> anyhow::Result<Option<u16>> {
    if is_off(typed) {
        return Ok(None);
    }
    let port: NonZeroU16 =
        typed.parse().ok().with_context(|| format!("{typed:?} is not a port from 1 to 65535, or off"))?;
    Ok(Some(port.get()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> anyhow::Result<Surface> {
        Surface::read(&pairs.iter().copied().collect())
    }

    #[test]
    fn each_has_a_default_and_can_be_switched_off() {
        let usual = read(&[("PARAPET_ASM_PORTS", " ")]).unwrap();
        assert_eq!((usual.certificate_log.unwrap().as_str(), usual.ports), (DEFAULT_LOG, WEB_PORTS.to_vec()));
        let off = read(&[("PARAPET_CT_URL", "OFF"), ("PARAPET_ASM_PORTS", "off")]).unwrap();
        assert_eq!((off.certificate_log, off.ports), (None, vec![]));
        assert_eq!(read(&[("PARAPET_ASM_PORTS", "443, 22 443")]).unwrap().ports, [22, 443]);
        assert!(
            read(&[("PARAPET_ASM_PORTS", "80-90")]).is_err()
                && read(&[("PARAPET_CT_URL", "ftp://a")]).is_err()
        );
    }
}
