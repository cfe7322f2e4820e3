//! Builds an operation's requests: the variants to try until one is accepted, and then those to probe.

use serde_json::Value as Json;

use super::{call::Call, deletion, walk::OperationWalker};
use crate::{
    client::Untested,
    model::{Endpoint, Input, Location, UntestedCause, WriteClass, json::plain},
};

/// How many optional parameters and members of one operation are probed.
const MAX_OPTIONAL: usize = 40;
/// How many optional members are tried one at a time. Each costs a request.
const MAX_ALTERNATIVES: usize = 8;

impl<'a> OperationWalker<'a> {
    pub(super) fn variants(&self, call: &Call<'a>) -> Vec<Call<'a>> {
        let bodies = call.operation.body.iter().flat_map(|body| &body.variants).skip(1);
        let mut calls: Vec<_> = [call.clone()]
            .into_iter()
            .chain(bodies.map(|it| Call { body: Some(it.clone()), ..call.clone() }))
            .collect();
        // Some operations require exactly one of their optional members.
        if let Some([Json::Object(whole), Json::Object(least), ..]) =
            call.operation.body.as_ref().map(|it| it.variants.as_slice())
        {
            for (name, value) in
                whole.iter().filter(|(name, _)| !least.contains_key(*name)).take(MAX_ALTERNATIVES)
            {
                let body = least.clone().into_iter().chain([(name.clone(), value.clone())]).collect();
                calls.push(Call { body: Some(body), ..call.clone() });
            }
        }
        // An update must not change the name by which its object is addressed.
        for call in calls.iter_mut().filter(|call| call.changes_existing()) {
            let in_path = call
                .operation
                .parameters
                .iter()
                .zip(&call.values)
                .filter(|(it, _)| it.location == Location::Path);
            let in_path: Vec<_> =
                in_path.filter_map(|(it, value)| Some((plain(&it.name), value.clone()?))).collect();
            let own_key = call.key.clone().zip(in_path.last().map(|(_, value)| value.clone()));
            for (name, member) in call.body.iter_mut().filter_map(Json::as_object_mut).flatten() {
                if let Some((_, value)) = in_path.iter().chain(&own_key).find(|(key, _)| *key == plain(name))
                {
                    // Ids are stored as text, and the body may need a number.
                    *member = value
                        .as_str()
                        .filter(|_| member.is_number())
                        .and_then(|id| id.parse().ok())
                        .unwrap_or(value.clone());
                }
            }
        }
        calls.push(call.clone().with_all_parameters());
        let mut referring: Vec<_> =
            calls.iter().map(|call| self.known.fill_references(call.clone())).collect();
        referring.insert(if call.operation.is_recorded { 0 } else { referring.len() }, calls.swap_remove(0));
        referring
    }

    pub(super) fn endpoint(&self, call: &Call<'_>) -> Option<Endpoint> {
        let mut endpoint = Endpoint { class: Some(call.class), ..call.endpoint()? };
        let described = endpoint.operation.as_mut()?;
        described.writes = call.class != WriteClass::Read && call.operation.writes();
        if call.class == WriteClass::Create {
            described.delete_routes =
                deletion::routes(self.description, call).into_iter().map(|(route, _)| route).collect();
            // Every new record gets its own marker, even if no member has to be unique.
            endpoint.give_markers();
        }
        Some(endpoint)
    }

    /// The endpoints to probe. Each optional input is sent with only the required inputs, because one invalid sample
    /// value would get the request rejected for all the others.
    pub(super) fn to_probe(
        &self,
        call: &Call<'a>,
        mut first: Endpoint,
        notes: &mut Vec<(Option<String>, Untested)>,
    ) -> Vec<Endpoint> {
        let operation = call.operation;
        let uploads = operation.body.iter().flat_map(|body| &body.uploads);
        notes.extend(uploads.map(|name| {
            (
                Some(format!("form:{name}")),
                Untested::skipped("File uploads are not tested.").because(UntestedCause::Unsupported),
            )
        }));
        let mut further = Vec::new();
        for (index, parameter) in
            operation.parameters.iter().enumerate().filter(|(at, _)| call.values[*at].is_none())
        {
            further.push(call.clone());
            further
                .last_mut()
                .into_iter()
                .for_each(|call| call.values[index] = Some(parameter.value.clone()));
        }
        let whole = operation.body.as_ref().and_then(|body| body.variants.first());
        for (name, value) in whole.and_then(Json::as_object).into_iter().flatten() {
            let mut call = call.clone();
            let renames = call.changes_existing() && call.key.as_ref().is_some_and(|key| *key == plain(name));
            if !renames
                && let Some(members) =
                    call.body.as_mut().and_then(Json::as_object_mut).filter(|it| !it.contains_key(name))
            {
                members.insert(name.clone(), value.clone());
                further.push(call);
            }
        }
        // Renaming an object that is addressed by its name would make it unreachable.
        let in_path = |name: &str| {
            call.key.as_ref().is_some_and(|key| *key == plain(name))
                || operation.parameters.iter().any(|it| it.location == Location::Path && it.name == name)
        };
        let keeps_address = |input: &Input| {
            !call.changes_existing() || input.slot.is_some() || !in_path(input.name.trim_start_matches('/'))
        };
        first.inputs.retain(keeps_address);
        if operation.method == "DELETE" {
            return Vec::new();
        }
        let mut endpoints = vec![first];
        let known_inputs = call.endpoint().map(|it| it.inputs).unwrap_or_default();
        for mut endpoint in
            further.into_iter().filter_map(|call| self.endpoint(&self.known.fill_references(call)))
        {
            endpoint.inputs.retain(|input| !known_inputs.contains(input) && keeps_address(input));
            endpoint.is_first_of_shape = false;
            match endpoints.len() <= MAX_OPTIONAL {
                true => endpoints.extend((!endpoint.inputs.is_empty()).then_some(endpoint)),
                false => notes.extend(endpoint.inputs.iter().map(|it| {
                    (Some(it.label()), Untested::limit("Sampled: the operation has many optional inputs."))
                })),
            }
        }
        endpoints
    }
}
