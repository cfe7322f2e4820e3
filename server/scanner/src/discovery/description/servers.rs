//! Works out the base URL of a description's operations, and how a scan's target replaces the description's servers.

use url::Url;

use crate::model::{Description, Members, Node, Operation, Target};

const MAX_LENGTH: usize = 2000;

/// The first of a node's `servers`, with its variables at their defaults.
pub(super) fn listed(owner: &Node) -> Option<String> {
    let server = owner["servers"].item(0)?;
    let mut address = server["url"].as_str().filter(|url| url.len() <= MAX_LENGTH)?.trim().to_owned();
    for (name, variable) in server["variables"].as_object().into_iter().flat_map(Members::iter).take(20) {
        let value = variable.get("default").unwrap_or(&variable["enum"][0]);
        let value = value.to_text();
        address = address.replacen(&format!("{{{name}}}"), &value.chars().take(200).collect::<String>(), 2);
    }
    Some(address)
}

pub(super) fn of_swagger(root: &Node) -> String {
    let part =
        |key: &str| root[key].as_str().filter(|text| text.len() <= MAX_LENGTH).unwrap_or_default().trim();
    let path = format!("/{}", part("basePath").trim_start_matches('/'));
    let offers =
        |scheme: &str| root["schemes"].as_array().is_some_and(|all| all.iter().any(|it| *it == scheme));
    match part("host") {
        "" => path,
        host if offers("https") => format!("https://{host}{path}"),
        host if offers("http") => format!("http://{host}{path}"),
        host => format!("//{host}{path}"),
    }
}

/// The path of a server URL, without a trailing slash. It works even if the host is a placeholder.
fn path_of(server: &str) -> String {
    let path = match server.split_once("//") {
        Some((_, rest)) => rest.find('/').map_or("", |start| &rest[start..]),
        None => server,
    };
    let path = path.split(['?', '#']).next().unwrap_or_default();
    path.split('/').filter(|part| !["", ".", ".."].contains(part)).flat_map(|part| ["/", part]).collect()
}

fn begins(path: &str, start: &str) -> bool {
    path.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Description {
    /// The URL that the description gives for its API, or `None` if it names no host.
    pub fn target(&self) -> Option<Target> {
        let own = || self.operations.iter().find_map(|operation| self.absolute(operation.server.as_ref()?));
        Target::parse(self.absolute(&self.server).or_else(own)?.as_str()).ok()
    }

    fn absolute(&self, server: &str) -> Option<Url> {
        let address = match &self.source {
            _ if server.contains('{') => None,
            Some(source) if self.is_graphql() => Some(source.clone()),
            Some(source) => source.join(if server.is_empty() { "/" } else { server }).ok(),
            None if server.contains("//") => Target::parse(server).ok().map(|target| target.url().clone()),
            None => None,
        };
        address.filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    fn is_graphql(&self) -> bool {
        self.format == "GraphQL"
    }

    /// The base URL for an operation's path. A target replaces the description's servers. A path prefix that the
    /// target, the server and the operations have in common appears only once.
    pub(crate) fn base(&self, operation: &Operation, target: Option<&Url>) -> String {
        let server = operation.server.as_ref().unwrap_or(&self.server);
        let own = self.absolute(server);
        let path = path_of(server);
        let origin = |url: &Url| url.origin().ascii_serialization();
        let Some(target) = target else { return own.map(|url| origin(&url)).unwrap_or_default() + &path };
        if self.is_graphql() {
            let endpoint =
                own.filter(|_| self.is_found || target.path() == "/").unwrap_or_else(|| target.clone());
            return origin(if self.is_found { &endpoint } else { target }) + endpoint.path();
        }
        let main = self.target().map(|main| main.url().origin());
        if let Some(own) = own.as_ref().filter(|own| Some(own.origin()) != main)
            && (main == Some(target.origin()) || operation.is_recorded)
        {
            return origin(own) + &path;
        }
        let path = own.map_or(path, |own| path_of(own.path()));
        let is_description = self.source.as_ref().is_some_and(|source| source == target);
        let given =
            if is_description || operation.is_recorded { String::new() } else { path_of(target.path()) };
        let mut overlaps = given.match_indices('/').map(|(at, _)| given.split_at(at));
        let prefix =
            match overlaps.find(|(_, end)| begins(&path, end) || (path.is_empty() && self.all_begin(end))) {
                Some((before, _)) => format!("{before}{path}"),
                None if given.is_empty() => path,
                None => given,
            };
        origin(target) + if self.all_begin(&prefix) { "" } else { &prefix }
    }

    /// Whether the operations' paths already start with this prefix, judged from a sample of up to 20. A few, such as a
    /// health check, may lie outside the prefix.
    fn all_begin(&self, prefix: &str) -> bool {
        let step = self.operations.len().div_ceil(20).max(1);
        let (with, without): (Vec<_>, Vec<_>) =
            self.operations.iter().step_by(step).partition(|operation| begins(&operation.path, prefix));
        with.len() > 3 * without.len() && (without.is_empty() || path_of(&self.server).is_empty())
    }
}
