//! Reads XML into the same tree as JSON. An attribute is the member `@name`, and repeated elements are a list. An
//! element with neither is its text, and otherwise the text is the member `#text`.
//!
//! A document type is ignored, so no entity is expanded or fetched.

use std::collections::BTreeMap;

use parapet_scanner::Node;
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};

/// Bounds the memory of the tree. A real finding has about twenty elements and attributes.
const MAX_NODES: usize = 25 * super::MAX_FINDINGS;
const MAX_DEPTH: usize = 32;

type Problem = Box<dyn std::error::Error>;

#[derive(Default)]
struct Element {
    name: String,
    members: BTreeMap<String, Vec<Node>>,
    text: String,
}

/// The error is a clause with the cause and its line.
pub(super) fn parse(text: &str) -> Result<Node, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    read_tree(&mut reader).map_err(|problem| {
        let read = text.bytes().take(reader.buffer_position() as usize);
        format!("{problem} at line {}", read.filter(|byte| *byte == b'\n').count() + 1)
    })
}

fn read_tree(reader: &mut Reader<&[u8]>) -> Result<Node, Problem> {
    let mut parents = Vec::new();
    let mut current = Element::default();
    let mut nodes = 0;
    loop {
        match reader.read_event()? {
            Event::Start(_) if parents.is_empty() && !current.members.is_empty() => {
                return Err("a second document starts".into());
            }
            Event::Start(tag) => {
                nodes += 1 + tag.attributes().with_checks(false).take(MAX_NODES).count();
                if nodes > MAX_NODES || parents.len() == MAX_DEPTH {
                    return Err("it has too many elements, or nests them too deeply,".into());
                }
                parents.push(std::mem::replace(&mut current, Element::of(&tag)?));
            }
            Event::End(_) => {
                let mut child = std::mem::replace(&mut current, parents.pop().unwrap_or_default());
                current.members.entry(std::mem::take(&mut child.name)).or_default().push(child.into_node());
            }
            Event::Text(text) => current.text += &text.xml10_content(),
            Event::CData(text) => current.text += &text.xml10_content(),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(None) => current.text += resolve_predefined_entity(&name).unwrap_or_default(),
                // Tools escape bytes of a response that XML does not allow.
                character => {
                    current.text.push(character.ok().flatten().unwrap_or(char::REPLACEMENT_CHARACTER))
                }
            },
            Event::Eof if parents.is_empty() => return Ok(current.into_node()),
            Event::Eof => return Err(format!("it ends inside <{}>", current.name).into()),
            _ => {}
        }
    }
}

impl Element {
    fn of(tag: &BytesStart<'_>) -> Result<Self, Problem> {
        let mut element = Self { name: tag.name().0.to_owned(), ..Self::default() };
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            let value = Node::String(attribute.normalized_value(XmlVersion::Implicit1_0)?.into());
            element.members.insert(format!("@{}", attribute.key.0), vec![value]);
        }
        Ok(element)
    }

    fn into_node(self) -> Node {
        let text =
            Some(self.text.trim()).filter(|text| !text.is_empty()).map(|text| Node::String(text.into()));
        if self.members.is_empty() {
            return text.unwrap_or_default();
        }
        let members = self.members.into_iter().map(|(name, nodes)| (name, super::one_or_many(nodes)));
        members.chain(text.map(|text| ("#text".to_owned(), text))).collect()
    }
}
