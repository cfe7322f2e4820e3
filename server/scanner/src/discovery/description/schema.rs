//! Generates a value that a schema accepts, using the schema's examples where it has them.

use serde_json::{Map, Value as Json};

use super::{
    files::{BrokenReference, Files},
    scalars,
};
use crate::model::{Members, Node, UniqueValue, is_password_name};

/// Optional members are omitted once a value has this many members, or is deeper than `MAX_OPTIONAL_DEPTH`.
const MAX_OPTIONAL: usize = 120;
const MAX_OPTIONAL_DEPTH: usize = 4;
const MAX_DEPTH: usize = 32;
/// The work allowed for one value, and for a whole description, since references can expand exponentially. A step is
/// one schema visited or 64 bytes copied.
const MAX_STEPS: usize = 50_000;
const MAX_STEPS_IN_ALL: usize = 4_000_000;
/// In steps. Larger examples are ignored.
const MAX_EXAMPLE_SIZE: usize = 500;

pub(super) enum SchemaError {
    /// This operation is invalid. The rest of the description can still be used.
    Broken(String),
    /// The schemas exceed the work limit, so the whole description is rejected.
    Unbounded,
}

impl From<BrokenReference> for SchemaError {
    fn from(reference: BrokenReference) -> Self {
        Self::Broken(reference.0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SampleMode {
    /// All members, with the values of the examples.
    AsShown,
    /// All members, with new unique values in those that identify the object.
    Whole,
    /// As `Whole`, with only the required members.
    Least,
}

/// A schema merged with its references, its `allOf` schemas and the first alternative of its `oneOf` or `anyOf`.
pub(super) struct FlatSchema<'a>(Vec<&'a Node>);

impl<'a> FlatSchema<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.0.iter().find_map(|part| part.get(key)).filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> &'a str {
        self.get(key).and_then(Node::as_str).unwrap_or_default()
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_number()?.as_f64()
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| *value == true)
    }

    pub fn kind(&self) -> &'a str {
        let among = |kinds: &'a [Node]| kinds.iter().filter_map(Node::as_str).find(|kind| *kind != "null");
        let stated = self.get("type").and_then(|kind| kind.as_str().or_else(|| among(kind.as_array()?)));
        stated.unwrap_or(match () {
            _ if self.get("properties").or(self.get("additionalProperties")).is_some() => "object",
            _ if self.get("items").is_some() => "array",
            _ => "string",
        })
    }

    pub fn is_file(&self) -> bool {
        self.kind() == "file" || self.text("format") == "binary" || self.get("contentMediaType").is_some()
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Node)> {
        self.0.iter().filter_map(|part| part["properties"].as_object()).flat_map(Members::iter)
    }

    fn required(&self) -> Vec<&'a str> {
        self.0
            .iter()
            .filter_map(|part| part["required"].as_array())
            .flatten()
            .filter_map(Node::as_str)
            .collect()
    }

    fn example(&self) -> Option<&'a Node> {
        self.get("example").or_else(|| self.get("examples")?.item(0)).or(self.get("x-example"))
    }
}

pub(super) struct Sampler<'a> {
    files: &'a Files,
    manner: SampleMode,
    /// The schemas that enclose the current one, to detect recursion.
    within: Vec<&'a Node>,
    members: usize,
    steps: usize,
    steps_before: usize,
    pub renewals: Vec<UniqueValue>,
}

impl<'a> Sampler<'a> {
    pub fn new(files: &'a Files) -> Self {
        let (within, members, steps, steps_before, renewals) = Default::default();
        Self { files, manner: SampleMode::AsShown, within, members, steps, steps_before, renewals }
    }

    /// Generates a value for the input called `name`. `shown` is the description's example for it.
    pub fn sample(
        &mut self,
        schema: &'a Node,
        name: &str,
        shown: Option<&'a Node>,
        manner: SampleMode,
    ) -> Result<Json, SchemaError> {
        self.manner = manner;
        self.members = 0;
        self.steps_before = self.steps;
        self.within.clear();
        Ok(self.value(schema, name, shown)?.unwrap_or_default())
    }

    pub fn flatten(&mut self, schema: &'a Node) -> Result<FlatSchema<'a>, SchemaError> {
        let mut parts = vec![schema];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            next += 1;
            self.spend(1 + parts.len() / 16)?;
            let is_real = |choice: &&Node| choice["type"] != "null";
            let choices =
                ["oneOf", "anyOf"].map(|key| part[key].as_array().and_then(|all| all.iter().find(is_real)));
            let all = part["allOf"].as_array().into_iter().flatten();
            for inner in
                self.files.referent(part)?.into_iter().chain(choices.into_iter().flatten()).chain(all)
            {
                self.spend(1)?;
                if !parts.iter().any(|known| std::ptr::eq(*known, inner)) {
                    parts.push(inner);
                }
            }
        }
        Ok(FlatSchema(parts))
    }

    fn spend(&mut self, steps: usize) -> Result<(), SchemaError> {
        self.steps += steps;
        let is_within = self.steps - self.steps_before <= MAX_STEPS && self.steps <= MAX_STEPS_IN_ALL;
        is_within.then_some(()).ok_or(SchemaError::Unbounded)
    }

    /// Returns `None` if the schema contains itself or is nested too deeply.
    fn value(
        &mut self,
        schema: &'a Node,
        name: &str,
        shown: Option<&'a Node>,
    ) -> Result<Option<Json>, SchemaError> {
        let own = self.files.resolve(schema)?;
        if self.within.len() >= MAX_DEPTH || self.within.iter().any(|outer| std::ptr::eq(*outer, own)) {
            return Ok(None);
        }
        let flat = self.flatten(schema)?;
        let shown = shown.filter(|it| !it.is_null()).or(flat.example()).filter(|it| size(it).is_some());
        self.within.push(own);
        let value = match (flat.kind(), shown) {
            _ if flat.get("const").or(flat.get("enum")).is_some() => self.scalar(&flat, name, shown),
            ("object", _) | (_, Some(Node::Object(_))) => self.object(&flat, shown),
            ("array", _) => self.list(&flat, name, shown),
            _ => self.scalar(&flat, name, shown),
        };
        self.within.pop();
        value.map(Some)
    }

    fn scalar(
        &mut self,
        flat: &FlatSchema<'a>,
        name: &str,
        shown: Option<&Node>,
    ) -> Result<Json, SchemaError> {
        let choices = flat.get("enum").and_then(Node::as_array);
        let is_allowed = |value: &&Node| !value.is_null() && choices.is_none_or(|all| all.contains(value));
        let chosen = [shown, flat.get("default")].into_iter().flatten().chain(choices.into_iter().flatten());
        let given = flat.get("const").or(chosen.into_iter().find(is_allowed)).filter(|it| size(it).is_some());
        let made = match () {
            _ if flat.get("const").is_some() || choices.is_some() => None,
            _ if flat.kind() == "string" && is_password_name(name) => Some(scalars::password(flat)),
            _ if self.manner == SampleMode::AsShown || self.within.len() > 3 => None,
            _ => scalars::unique(flat, name, given.is_some()),
        };
        let value = match (made, given, flat.kind()) {
            (Some((value, renewal)), ..) => {
                if !self.renewals.contains(&renewal) {
                    self.renewals.push(renewal);
                }
                value
            }
            // YAML reads an unquoted example such as 12345 as a number.
            (None, Some(Node::Number(number)), _) if flat.text("type") == "string" => {
                number.to_string().into()
            }
            (None, Some(given), _) if *given != "" => given.to_value(),
            (None, _, "integer" | "number") => scalars::number(flat),
            // `true` might publish, force or grant something.
            (None, _, "boolean") => false.into(),
            (None, ..) => scalars::string(flat, name),
        };
        self.spend(size(&value.clone().into()).unwrap_or(MAX_EXAMPLE_SIZE))?;
        Ok(value)
    }

    fn list(
        &mut self,
        flat: &FlatSchema<'a>,
        name: &str,
        shown: Option<&'a Node>,
    ) -> Result<Json, SchemaError> {
        let mut items = Vec::new();
        let tuple = flat.get("prefixItems").and_then(Node::as_array);
        let count = flat.number("minItems").unwrap_or(1.0).max(1.0) as usize;
        let shown = shown.or(flat.get("default"));
        for index in 0..tuple.map_or(count, <[Node]>::len) {
            let schema = tuple.and_then(|all| all.get(index)).or(flat.get("items")).unwrap_or(&Node::Null);
            let Some(item) = self.value(schema, name, shown.and_then(|all| all.item(index)))? else { break };
            items.push(item);
        }
        // An item with no members has nothing to probe, and would only spoil the example.
        let is_shown_empty = shown.and_then(Node::as_array).is_some_and(<[Node]>::is_empty);
        if is_shown_empty && flat.number("minItems").is_none_or(|least| least < 1.0) {
            items.retain(|item| item.as_object().is_none_or(|members| !members.is_empty()));
        }
        Ok(items.into())
    }

    fn object(&mut self, flat: &FlatSchema<'a>, shown: Option<&'a Node>) -> Result<Json, SchemaError> {
        let mut members = Map::new();
        let required = flat.required();
        for (name, schema) in flat.properties() {
            let has_room = self.members < MAX_OPTIONAL && self.within.len() <= MAX_OPTIONAL_DEPTH;
            // The server chooses a new object's id. Sending one might overwrite an existing object.
            let is_wanted =
                self.manner != SampleMode::Least && has_room && (name != "id" || self.within.len() > 1);
            if members.contains_key(name) || !(is_wanted || required.contains(&name)) {
                continue;
            }
            let inner = self.flatten(schema)?;
            if inner.is_set("readOnly") || inner.is_file() {
                continue;
            }
            self.members += 1;
            let value = self.value(schema, name, shown.and_then(|it| it.get(name)))?;
            members.extend(value.map(|value| (name.to_owned(), value)));
        }
        if flat.properties().next().is_none() {
            for (name, value) in shown.and_then(Node::as_object).into_iter().flat_map(Members::iter) {
                let value = match value {
                    Node::Array(_) => {
                        self.list(&FlatSchema(Vec::new()), name, Some(value)).map(|_| Some(value.to_value()))
                    }
                    _ => self.value(&Node::Null, name, Some(value)),
                };
                members.extend(value?.map(|value| (name.to_owned(), value)));
            }
        }
        members.extend(discriminator(flat));
        Ok(members.into())
    }
}

/// The discriminator member, which names the chosen `oneOf` or `anyOf` alternative.
fn discriminator(flat: &FlatSchema<'_>) -> Option<(String, Json)> {
    let rule = flat.get("discriminator")?;
    let chosen = flat.get("oneOf").or(flat.get("anyOf"))?.item(0)?["$ref"].as_str()?.rsplit('/').next()?;
    let mut mapping = rule["mapping"].as_object().into_iter().flat_map(Members::iter);
    let named = mapping.find(|(_, to)| to.as_str().is_some_and(|to| to.rsplit('/').next() == Some(chosen)));
    let value = named.map(|(value, _)| value).or((!chosen.contains('#')).then_some(chosen))?;
    Some((rule["propertyName"].as_str()?.into(), value.into()))
}

/// The cost of copying a value, in steps, or `None` if the value is too large to use.
fn size(value: &Node) -> Option<usize> {
    let add = |sum: usize, part: Option<usize>| Some(sum + part?).filter(|sum| *sum <= MAX_EXAMPLE_SIZE);
    match value {
        Node::String(text) => add(1, Some(text.len() / 64)),
        Node::Array(items) => items.iter().try_fold(1, |sum, item| add(sum, size(item))),
        Node::Object(all) => all.iter().try_fold(1, |sum, (name, it)| add(sum + name.len() / 64, size(it))),
        _ => Some(1),
    }
}
