//! Splits HTML into tags, text and comments the way a browser's tokenizer does.

use html5gum::{DefaultEmitter, Tokenizer};

pub(crate) enum Token {
    Open(Tag),
    Close(String),
    Text(String),
    Comment(String),
}

pub(crate) struct Tag {
    pub name: String,
    /// With character references decoded.
    pub attributes: Vec<(String, String)>,
}

impl Tag {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// An attribute whose value is a keyword: trimmed, in lower case, and empty when absent.
    pub fn keyword(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().trim().to_ascii_lowercase()
    }
}

pub(crate) fn tokens(html: &str) -> impl Iterator<Item = Token> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Tokenizer::new_with_emitter(html, emitter).flatten().filter_map(move |token| match token {
        html5gum::Token::StartTag(tag) => Some(Token::Open(Tag {
            name: text(&tag.name),
            attributes: tag.attributes.iter().map(|(name, value)| (text(name), text(&value.value))).collect(),
        })),
        html5gum::Token::EndTag(tag) => Some(Token::Close(text(&tag.name))),
        html5gum::Token::String(string) => Some(Token::Text(text(&string.value))),
        html5gum::Token::Comment(comment) => Some(Token::Comment(text(&comment.value))),
        _ => None,
    })
}
