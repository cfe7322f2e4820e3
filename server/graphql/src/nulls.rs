//! Makes a response with errors fit the schema.
//!
//! By the specification, a field that fails is null, and so is each non-null field or item around it, up to the first
//! that may be null. async-graphql leaves the field out instead, and makes an object null if that leaves it empty.

use std::{collections::HashMap, sync::LazyLock};

use async_graphql::{
    Name, PathSegment, Response, Value,
    parser::{
        parse_query, parse_schema,
        types::{
            BaseType, ExecutableDocument, Field, OperationType, Selection, SelectionSet, Type, TypeKind,
            TypeSystemDefinition,
        },
    },
};

use crate::Schema;

/// The type of each field, by the names of its object and of the field.
static FIELD_TYPES: LazyLock<HashMap<(String, String), Type>> = LazyLock::new(|| {
    let mut types = HashMap::new();
    for definition in parse_schema(Schema::default().sdl()).into_iter().flat_map(|schema| schema.definitions)
    {
        let TypeSystemDefinition::Type(definition) = definition else { continue };
        let fields = match definition.node.kind {
            TypeKind::Object(object) => object.fields,
            TypeKind::Interface(interface) => interface.fields,
            _ => continue,
        };
        let object = definition.node.name.node.to_string();
        types.extend(
            fields
                .into_iter()
                .map(|field| ((object.clone(), field.node.name.node.to_string()), field.node.ty.node)),
        );
    }
    types
});

/// `query` and `operation` are those of the request.
pub(crate) fn propagate(response: &mut Response, query: &str, operation: Option<&str>) {
    if response.errors.iter().all(|error| error.path.is_empty()) {
        return;
    }
    let Ok(document) = parse_query(query) else { return };
    let mut operations = document.operations.iter();
    let Some((_, executed)) =
        operations.find(|(name, _)| operation.is_none() || name.map(Name::as_str) == operation)
    else {
        return;
    };
    let root = match executed.node.ty {
        OperationType::Query => "Query",
        OperationType::Mutation => "Mutation",
        OperationType::Subscription => "Subscription",
    };
    let mut nulled: Vec<_> = response
        .errors
        .iter()
        .filter_map(|error| {
            let depth = nullable_depth(&document, root, &executed.node.selection_set.node, &error.path)?;
            Some(&error.path[..depth])
        })
        .collect();
    // The longest first, so that nothing is put back into a value that has been made null.
    nulled.sort_by_key(|path| std::cmp::Reverse(path.len()));
    nulled.into_iter().for_each(|path| set_null(&mut response.data, path));
}

/// The length of the longest start of `path` that leads to a value which may be null.
fn nullable_depth<'a>(
    document: &'a ExecutableDocument,
    root: &'a str,
    selected: &'a SelectionSet,
    path: &[PathSegment],
) -> Option<usize> {
    let mut fields = Vec::new();
    collect_fields(document, root, selected, &mut fields);
    let mut current: Option<&Type> = None;
    let mut depth = (!path.is_empty()).then_some(0)?;
    for (index, segment) in path.iter().enumerate() {
        let kind = match (segment, current.map(|kind| &kind.base)) {
            (PathSegment::Index(_), Some(BaseType::List(item))) => item,
            (PathSegment::Index(_), _) => return None,
            (PathSegment::Field(key), _) => {
                // Fields with the same key are merged, so all of their selections count.
                let merged: Vec<_> =
                    fields.drain(..).filter(|(_, field)| field.response_key().node == *key).collect();
                let (object, first) = merged.first()?;
                let kind = FIELD_TYPES.get(&((*object).to_owned(), first.name.node.to_string()))?;
                merged.iter().for_each(|(_, field)| {
                    collect_fields(document, name_of(kind), &field.selection_set.node, &mut fields)
                });
                kind
            }
        };
        if kind.nullable {
            depth = index + 1;
        }
        current = Some(kind);
    }
    Some(depth)
}

/// Adds the selected fields, each with the name of its object. Validation has ruled out cycles of fragments.
fn collect_fields<'a>(
    document: &'a ExecutableDocument,
    object: &'a str,
    selected: &'a SelectionSet,
    fields: &mut Vec<(&'a str, &'a Field)>,
) {
    for selection in &selected.items {
        match &selection.node {
            Selection::Field(field) => fields.push((object, &field.node)),
            Selection::InlineFragment(fragment) => {
                let object =
                    fragment.node.type_condition.as_ref().map_or(object, |condition| &condition.node.on.node);
                collect_fields(document, object, &fragment.node.selection_set.node, fields);
            }
            Selection::FragmentSpread(spread) => {
                let Some(fragment) = document.fragments.get(&spread.node.fragment_name.node) else {
                    continue;
                };
                collect_fields(
                    document,
                    &fragment.node.type_condition.node.on.node,
                    &fragment.node.selection_set.node,
                    fields,
                );
            }
        }
    }
}

fn name_of(kind: &Type) -> &str {
    match &kind.base {
        BaseType::Named(name) => name,
        BaseType::List(item) => name_of(item),
    }
}

fn set_null(value: &mut Value, path: &[PathSegment]) {
    match (path, &mut *value) {
        ([], _) => *value = Value::Null,
        // An object that had no other field.
        ([PathSegment::Field(_), ..], Value::Null) => {
            *value = Value::Object(Default::default());
            set_null(value, path);
        }
        ([PathSegment::Field(key), rest @ ..], Value::Object(fields)) => {
            set_null(fields.entry(Name::new(key)).or_default(), rest)
        }
        ([PathSegment::Index(index), rest @ ..], Value::List(items)) => {
            items.get_mut(*index).into_iter().for_each(|item| set_null(item, rest))
        }
        _ => {}
    }
}
