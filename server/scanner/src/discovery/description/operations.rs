//! Collects a description's operations, within limits on their number and their memory.

use serde_json::Value as Json;

use super::DescriptionError;
use crate::model::Operation;

const MAX_OPERATIONS: usize = 10_000;
/// References and variables let a small file describe large requests. This is several times what the largest real
/// descriptions need.
const MAX_BYTES: usize = 96 * 1024 * 1024;
/// About what the standard library's map allocates for its first eleven members.
const OBJECT_BYTES: usize = 640;

#[derive(Default)]
pub(super) struct Operations {
    pub all: Vec<Operation>,
    bytes: usize,
}

impl Operations {
    pub fn push(&mut self, operation: Operation) -> Result<(), DescriptionError> {
        let parameters =
            operation.parameters.iter().map(|it| size_of_val(it) + it.name.len() + memory_of(&it.value));
        let bodies = operation.body.iter().flat_map(|body| &body.variants).map(memory_of);
        self.bytes += operation.path.len() + parameters.chain(bodies).sum::<usize>();
        self.all.push(operation);
        if self.bytes > MAX_BYTES {
            return Err(DescriptionError::Invalid(
                "The description's requests are too large in all. Split it.".into(),
            ));
        }
        check_count(self.all.len())
    }
}

pub(super) fn check_count(operations: usize) -> Result<(), DescriptionError> {
    let error = || DescriptionError::Invalid("The description has more than 10,000 operations.".into());
    (operations <= MAX_OPERATIONS).then_some(()).ok_or_else(error)
}

fn memory_of(value: &Json) -> usize {
    size_of::<Json>()
        + match value {
            Json::String(text) => text.len(),
            Json::Array(items) => items.iter().map(memory_of).sum(),
            Json::Object(members) => {
                let names_and_values =
                    members.iter().map(|(name, member)| size_of_val(name) + name.len() + memory_of(member));
                OBJECT_BYTES + names_and_values.sum::<usize>()
            }
            _ => 0,
        }
}
