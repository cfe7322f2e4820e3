//! The files of one description, and the references between them.
//!
//! Each `$ref` is rewritten to `N#/pointer` as its file is read, where N is the number of the file that it names.

use percent_encoding::percent_decode_str;
use url::Url;

use super::{DescriptionError, lines};
use crate::model::{Budget, MAX_DESCRIPTION_BYTES, Node, read_generated_yaml};

/// Bounds the number of files that one description can make the scanner read or fetch.
const MAX_FILES: usize = 2000;
/// A longer chain of references is treated as a cycle.
const MAX_CHAIN_LENGTH: usize = 32;
/// Keys whose values are the application's own data. A `$ref` inside them is not a reference.
const DATA_KEYS: &[&str] = &["example", "value", "enum", "const", "log"];

#[derive(Default)]
struct File {
    url: Option<Url>,
    text: String,
    root: Node,
    /// Why a referenced file could not be read.
    read_error: Option<String>,
}

pub(super) struct Files {
    files: Vec<File>,
    /// How many of `files` have been read. The rest have only been referenced so far.
    read: usize,
    budget: Budget,
}

/// A reference that cannot be resolved, with the reason.
pub(super) struct BrokenReference(pub String);

impl Files {
    /// Starts with the main file. A file without a URL cannot refer to other files.
    pub fn new(text: String, url: Option<Url>) -> Result<Self, DescriptionError> {
        let mut files =
            Self { files: vec![File { url, ..File::default() }], read: 0, budget: Budget::for_file(&text) };
        files.supply(Ok(text))?;
        Ok(files)
    }

    /// The URL of the next file that is referenced and has not been read yet.
    pub fn next_unread_url(&self) -> Option<Url> {
        self.files.get(self.read)?.url.clone()
    }

    /// Supplies the text of the file that [`Self::wanted`] returned, or the reason why it could not be read.
    pub fn supply(&mut self, text: Result<String, String>) -> Result<(), DescriptionError> {
        let index = self.read;
        self.read += 1;
        let text = match text {
            Ok(text) => text,
            Err(read_error) => {
                self.files[index].read_error = Some(read_error);
                return Ok(());
            }
        };
        if self.files.iter().map(|file| file.text.len()).sum::<usize>() + text.len() > MAX_DESCRIPTION_BYTES {
            return Err(DescriptionError::TooLarge);
        }
        let what = if index == 0 { "The description".into() } else { self.name(index) };
        if index > 0 {
            self.budget.add_file(&text);
        }
        let mut root = parse(&text, &self.budget)
            .map_err(|why| DescriptionError::Invalid(format!("{what} cannot be read: {why}.")))?;
        let mut path = Vec::new();
        if let Err(why) = self.link(&mut root, index, false, &mut path) {
            let pointer: String = path.iter().rev().map(|key| format!("/{}", escaped(key))).collect();
            let line = lines::at_line_suffix(lines::find(&text, &[pointer]).pop().flatten());
            return Err(DescriptionError::Invalid(format!("{what} refers{line} to {why}.")));
        }
        self.files[index].text = text;
        self.files[index].root = root;
        Ok(())
    }

    /// Rewrites every `$ref` under `node`. `are_names` is true if the node's keys are names that the author chose, so
    /// that a property called `value` is not mistaken for data.
    ///
    /// On an error, `path` holds the keys that lead to the reference, the innermost first.
    fn link(
        &mut self,
        node: &mut Node,
        from: usize,
        are_names: bool,
        path: &mut Vec<String>,
    ) -> Result<(), String> {
        match node {
            Node::Array(items) => items.iter_mut().enumerate().try_for_each(|(index, item)| {
                self.link(item, from, false, path).inspect_err(|_| path.push(index.to_string()))
            }),
            Node::Object(members) => members.iter_mut().try_for_each(|(key, member)| {
                let is_data = DATA_KEYS.contains(&key) || key.starts_with("x-");
                let holds_names = !are_names
                    && ["properties", "schemas", "definitions", "parameters", "headers"].contains(&key);
                let linked = match member {
                    Node::String(written) if key == "$ref" => {
                        self.numbered_reference(written, from).map(|to| *written = to.into())
                    }
                    _ if is_data && !are_names => Ok(()),
                    _ => self.link(member, from, holds_names, path),
                };
                linked.inspect_err(|_| path.push(key.to_owned()))
            }),
            _ => Ok(()),
        }
    }

    /// Converts a reference to the form `N#/pointer`, and registers the file that it names if that file is new.
    fn numbered_reference(&mut self, written: &str, from: usize) -> Result<String, String> {
        let (file, pointer) = written.split_once('#').unwrap_or((written, ""));
        let pointer = percent_decode_str(pointer).decode_utf8_lossy();
        if file.is_empty() {
            return Ok(format!("{from}#{pointer}"));
        }
        let shown: String = file.chars().take(200).collect();
        let Some(base) = &self.files[from].url else {
            return Err(format!(
                "another file, {shown:?}. A description that is pasted or uploaded must be self-contained: \
                 bundle it, give its URL, or scan from the command line"
            ));
        };
        // A description must not make the scanner contact another origin, and a remote one must not read local files.
        let is_same_origin = |to: &Url| match base.scheme() {
            "file" => to.scheme() == "file" && to.host().is_none(),
            _ => to.origin() == base.origin() && to.scheme() == base.scheme(),
        };
        let url = base.join(file).ok().filter(is_same_origin);
        let url = url.ok_or_else(|| format!("{shown:?}, which is not on the description's own origin"))?;
        let known = self.files.iter().position(|file| file.url.as_ref() == Some(&url));
        let index = known.unwrap_or(self.files.len());
        match known {
            None if index >= MAX_FILES => return Err("more than 2,000 files".into()),
            None => self.files.push(File { url: Some(url), ..File::default() }),
            Some(_) => {}
        }
        Ok(format!("{index}#{pointer}"))
    }

    pub fn root(&self) -> &Node {
        &self.files[0].root
    }

    pub fn source(&self) -> Option<Url> {
        self.files[0].url.clone().filter(|url| url.scheme() != "file")
    }

    /// The line of the main file on which each pointer's value starts.
    pub fn lines(&self, pointers: &[String]) -> Vec<Option<usize>> {
        lines::find(&self.files[0].text, pointers)
    }

    /// The node that this node's `$ref` points to, if it has a `$ref`.
    pub fn referent<'a>(&'a self, node: &Node) -> Result<Option<&'a Node>, BrokenReference> {
        let Some(written) = node.get("$ref").and_then(Node::as_str) else { return Ok(None) };
        let (index, pointer) = written.split_once('#').unwrap_or_default();
        let index = index.parse().unwrap_or(usize::MAX);
        let file = self
            .files
            .get(index)
            .ok_or_else(|| BrokenReference("a reference appears inside example data".into()))?;
        match (&file.read_error, file.root.pointer(pointer)) {
            (None, Some(found)) => Ok(Some(found)),
            (Some(read_error), _) => {
                Err(BrokenReference(format!("{} cannot be read: {read_error}", self.name(index))))
            }
            (None, None) => {
                let name = if index == 0 { String::new() } else { self.name(index) };
                Err(BrokenReference(format!("the reference {name}#{pointer} leads nowhere")))
            }
        }
    }

    /// Follows a chain of references to the first node that is not a reference.
    pub fn resolve<'a>(&'a self, mut node: &'a Node) -> Result<&'a Node, BrokenReference> {
        for _ in 0..MAX_CHAIN_LENGTH {
            let Some(next) = self.referent(node)? else { return Ok(node) };
            node = next;
        }
        Err(BrokenReference("its references form a cycle".into()))
    }

    fn name(&self, index: usize) -> String {
        let [main, file] = [0, index].map(|index| self.files[index].url.as_ref());
        main.zip(file).and_then(|(main, file)| main.make_relative(file)).unwrap_or_default()
    }
}

pub(super) fn escaped(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// Tries JSON first because it is faster. The YAML parser also accepts near-JSON, such as a trailing comma.
fn parse(text: &str, budget: &Budget) -> Result<Node, String> {
    let text = text.trim_start_matches('\u{feff}');
    match text.trim_start().chars().next() {
        None => Err("it is empty".into()),
        Some('<') => Err("it is HTML or XML, not JSON or YAML".into()),
        Some('{') => {
            let unspent = budget.clone();
            Node::from_json(text, budget).or_else(|error| {
                let as_yaml = error.is_syntax().then(|| read_generated_yaml(text, &unspent).ok());
                as_yaml.flatten().ok_or_else(|| Node::json_problem(&error))
            })
        }
        Some(_) => read_generated_yaml(text, budget).map_err(|error| error.to_string()),
    }
}
