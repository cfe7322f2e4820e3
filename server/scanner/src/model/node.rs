//! A large JSON or YAML file from a user, in a few times its size in memory.
//!
//! `serde_json::Value` takes over 600 bytes for each object, which can be a hundred times the file's size. A [`Node`]
//! is read in the same way, but it cannot grow, and parsing stops at a budget.

use std::{cell::Cell, fmt, ops::Index};

use compact_str::CompactString;
use serde::{
    Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Number, Value};

/// The bytes of memory that each byte of a file may take. The densest real files, minified schemas, take about five.
const BYTES_PER_BYTE: usize = 7;
/// Leaves a small YAML file room for its aliases.
const MIN_BUDGET: usize = 16 * 1024 * 1024;
/// What the allocator adds to each allocation.
const ALLOCATION_OVERHEAD: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Node {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(CompactString),
    Array(Box<[Node]>),
    Object(Members),
}

/// An object's members, sorted by name. Of two with the same name, the last is kept.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Members(Box<[(CompactString, Node)]>);

/// The memory that the nodes of one file may still take.
#[derive(Clone)]
pub struct Budget(Cell<usize>);

impl Node {
    pub fn from_json(text: &str, budget: &Budget) -> serde_json::Result<Self> {
        let mut reader = serde_json::Deserializer::from_str(text);
        let node = budget.deserialize(&mut reader)?;
        reader.end().map(|()| node)
    }

    /// Why a text is not JSON, in words for its author.
    pub fn json_problem(error: &serde_json::Error) -> String {
        let place = format!("at line {} column {}", error.line(), error.column());
        match error.to_string() {
            _ if error.is_eof() => format!("it ends too early, {place}"),
            message if message.starts_with("expected ident") => format!("a word has no quotes {place}"),
            message if message.starts_with("key must be") => format!("a name has no double quotes {place}"),
            message if message.starts_with("trailing characters") => {
                format!("it goes on after its end, {place}")
            }
            message => message,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.as_object()?.get(name)
    }

    pub fn item(&self, index: usize) -> Option<&Self> {
        self.as_array()?.get(index)
    }

    /// Follows a JSON pointer.
    pub fn pointer(&self, pointer: &str) -> Option<&Self> {
        let mut steps = pointer.split('/');
        steps.next().filter(|start| start.is_empty())?;
        steps.try_fold(self, |node, step| match node {
            Self::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => node.get(&step.replace("~1", "/").replace("~0", "~")),
        })
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_object(&self) -> Option<&Members> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// A string's own text, nothing for null, and JSON for any other value.
    pub fn to_text(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::String(text) => text.as_str().to_owned(),
            other => serde_json::to_string(other).unwrap_or_default(),
        }
    }

    /// Use this only for a part that is known to be small.
    pub fn to_value(&self) -> Value {
        serde_json::json!(self)
    }
}

impl Members {
    pub fn get(&self, name: &str) -> Option<&Node> {
        self.0.binary_search_by(|(own, _)| own.as_str().cmp(name)).ok().map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Node)> {
        self.0.iter_mut().map(|(name, value)| (name.as_str(), value))
    }

    pub fn values(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().map(|(_, value)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn sorted(mut members: Vec<(CompactString, Node)>) -> Self {
        members.reverse();
        members.sort_by(|left, right| left.0.cmp(&right.0));
        members.dedup_by(|left, right| left.0 == right.0);
        Self(members.into())
    }
}

impl Serialize for Members {
    fn serialize<S: Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        writer.collect_map(self.iter())
    }
}

/// Null for a member that is missing, and for any member of a value that is not an object.
impl Index<&str> for Node {
    type Output = Self;

    fn index(&self, name: &str) -> &Self {
        self.get(name).unwrap_or(&Self::Null)
    }
}

impl Index<usize> for Node {
    type Output = Self;

    fn index(&self, index: usize) -> &Self {
        self.item(index).unwrap_or(&Self::Null)
    }
}

impl PartialEq<&str> for Node {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == Some(text)
    }
}

impl PartialEq<bool> for Node {
    fn eq(&self, flag: &bool) -> bool {
        self.as_bool() == Some(*flag)
    }
}

impl FromIterator<(String, Self)> for Node {
    fn from_iter<I: IntoIterator<Item = (String, Self)>>(members: I) -> Self {
        Self::Object(Members::sorted(members.into_iter().map(|(name, value)| (name.into(), value)).collect()))
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number(number) => Self::Number(number),
            Value::String(text) => Self::String(text.into()),
            Value::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            Value::Object(members) => members.into_iter().map(|(name, value)| (name, value.into())).collect(),
        }
    }
}

impl Budget {
    pub fn for_file(text: &str) -> Self {
        Self(Cell::new(MIN_BUDGET.max(BYTES_PER_BYTE * text.len())))
    }

    /// Allows for a further file of the same document.
    pub fn add_file(&self, text: &str) {
        self.0.set(self.0.get() + BYTES_PER_BYTE * text.len());
    }

    fn spend<E: Error>(&self, bytes: usize) -> Result<(), E> {
        let left = self.0.get().checked_sub(bytes);
        self.0.set(left.ok_or_else(|| E::custom("it has too many values for a file of its size"))?);
        Ok(())
    }

    fn spend_on_text<E: Error>(&self, text: &CompactString) -> Result<(), E> {
        self.spend(if text.is_heap_allocated() { text.len() + ALLOCATION_OVERHEAD } else { 0 })
    }
}

impl<'de> DeserializeSeed<'de> for &Budget {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Node, D::Error> {
        self.spend(size_of::<Node>())?;
        reader.deserialize_any(self)
    }
}

/// An integer beyond 64 bits is rounded, as in JSON, rather than refused.
macro_rules! visit_numbers {
    ($($method:ident($value:ident: $kind:ty) => $number:expr),*) => {
        $(fn $method<E>(self, $value: $kind) -> Result<Node, E> { Ok(Value::from($number).into()) })*
    };
}

impl<'de> Visitor<'de> for &Budget {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    visit_numbers! {
        visit_i64(it: i64) => it, visit_u64(it: u64) => it, visit_f64(it: f64) => it,
        visit_i128(it: i128) => it as f64, visit_u128(it: u128) => it as f64
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Bool(flag))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        let text = CompactString::new(text);
        self.spend_on_text(&text).map(|()| Node::String(text))
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Node, E> {
        self.visit_str(&String::from_utf8_lossy(bytes))
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        self.spend(ALLOCATION_OVERHEAD)?;
        let all = std::iter::from_fn(|| items.next_element_seed(self).transpose());
        Ok(Node::Array(exact(all.collect::<Result<_, _>>()?).into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Node, A::Error> {
        self.spend(ALLOCATION_OVERHEAD)?;
        let mut all = Vec::new();
        while let Some(name) = members.next_key::<CompactString>()? {
            self.spend(size_of::<CompactString>())?;
            self.spend_on_text(&name)?;
            all.push((name, members.next_value_seed(self)?));
        }
        Ok(Node::Object(Members::sorted(exact(all))))
    }
}

/// Moves a short list to an allocation of its own size. Shrinking it in place would leave a gap that nothing fits.
fn exact<T>(mut items: Vec<T>) -> Vec<T> {
    if items.len() > 64 {
        return items;
    }
    let mut moved = Vec::with_capacity(items.len());
    moved.append(&mut items);
    moved
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> serde_json::Result<Node> {
        Node::from_json(text, &Budget::for_file(text))
    }

    #[test]
    fn a_node_holds_what_a_value_would() {
        let text = r#"{"b": [1, -2.5, null, {"a/b": "a text that is too long to be stored inline"}], "a": 1, "a": true}"#;
        let node = parse(text).unwrap();
        assert_eq!(node.to_value(), serde_json::from_str::<Value>(text).unwrap());
        assert_eq!(node.pointer("/b/3/a~1b"), Some(&node["b"][3]["a/b"]));
        assert!(node["a"] == true && node["c"][9].is_null() && node.pointer("b").is_none());
        assert_eq!(size_of::<Node>(), 24);
    }

    #[test]
    fn tiny_values_exhaust_the_budget_and_a_minified_schema_does_not() {
        let list_of = |item: &str| format!("[{}0]", format!("{item},").repeat(3_000_000 / item.len()));
        assert!(parse(&list_of(r#"{"a":0}"#)).unwrap_err().to_string().contains("too many values"));
        assert!(parse(&list_of(r#"{"id":{"type":"string"},"tag":{"type":"integer"}}"#)).is_ok());
    }
}
