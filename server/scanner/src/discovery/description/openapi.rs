//! Reads the operations of Swagger 2.0 and of OpenAPI 3.

use serde_json::{Map, Value as Json};

use super::{
    DescriptionError,
    files::{Files, escaped},
    lines,
    operations::Operations,
    schema::{SampleMode, Sampler, SchemaError},
    security, servers,
};
use crate::model::{Description, Location, Members, Node, Operation, OperationBody, Parameter, Style};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// Headers that the HTTP client sets itself. Parameters with these names are ignored.
const OWN_HEADERS: &[&str] = &["accept", "content-type", "authorization", "host", "content-length", "cookie"];
/// Parameters are compared pairwise to remove duplicates, so their number must be bounded.
const MAX_PARAMETERS: usize = 200;
const MAX_PATH_LENGTH: usize = 2000;
const FORM: &str = "application/x-www-form-urlencoded";

pub(super) fn read(files: &Files) -> Result<Description, DescriptionError> {
    let root = files.root();
    let invalid = |pointer: &str, what: &str| {
        let line = lines::at_line_suffix(files.lines(&[pointer.into()]).pop().flatten());
        DescriptionError::Invalid(format!("The description cannot be read{line}: {what}."))
    };
    let (name, key) =
        if root.get("openapi").is_some() { ("OpenAPI", "openapi") } else { ("Swagger", "swagger") };
    let version = root[key].as_str().map_or_else(|| root[key].to_text(), |text| text.trim().into());
    if !matches!(version.split('.').next(), Some("2" | "3")) || version.len() > 20 {
        return Err(invalid(&format!("/{key}"), "its version is not Swagger 2.0 or OpenAPI 3"));
    }
    let paths = match files.resolve(&root["paths"]).map_err(|why| invalid("/paths", &why.0))? {
        Node::Object(paths) => paths,
        Node::Null => &Members::default(),
        _ => return Err(invalid("/paths", "`paths` must map each path to its operations")),
    };

    let mut reader = Reader { files, sampler: Sampler::new(files) };
    let mut operations = Operations::default();
    let mut broken = Vec::new();
    for (path, item) in paths.iter().filter(|(path, _)| !path.starts_with("x-")) {
        let pointer = format!("/paths/{}", escaped(path));
        let named = |method: &str| Operation {
            method: method.to_ascii_uppercase(),
            // A `#` suffix only distinguishes two operations on the same path, and is not sent.
            path: format!(
                "/{}",
                line(path.split('#').next().unwrap_or_default(), MAX_PATH_LENGTH).trim_start_matches('/')
            ),
            ..Operation::default()
        };
        let resolved = match files.resolve(item) {
            Ok(resolved) => resolved,
            Err(why) => {
                broken.push((operations.all.len(), pointer, why.0));
                operations.push(named("any"))?;
                continue;
            }
        };
        for (method, written) in METHODS.iter().filter_map(|method| Some((method, resolved.get(method)?))) {
            let mut operation = named(method);
            let own =
                if item.get(method).is_some() { format!("{pointer}/{method}") } else { pointer.clone() };
            match reader.operation(&mut operation, resolved, written) {
                Ok(()) => {}
                Err(SchemaError::Broken(why)) => broken.push((operations.all.len(), own, why)),
                Err(SchemaError::Unbounded) => return Err(invalid(&own, "its schemas expand without bound")),
            }
            operations.push(operation)?;
        }
    }
    let mut operations = operations.all;
    let pointers: Vec<_> = broken.iter().map(|(_, pointer, _)| pointer.clone()).collect();
    for ((index, _, why), at) in broken.into_iter().zip(files.lines(&pointers)) {
        operations[index].fault =
            Some(format!("Its description{} is broken: {}.", lines::at_line_suffix(at), line(&why, 300)));
    }
    Ok(Description {
        format: format!("{name} {}", line(&version, 20)),
        title: root["info"]["title"].as_str().unwrap_or_default().into(),
        server: servers::listed(root).unwrap_or_else(|| servers::of_swagger(root)),
        carriers: security::carriers(files),
        operations,
        source: None,
        is_found: false,
    })
}

fn line(text: &str, max_length: usize) -> String {
    text.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(max_length).collect()
}

fn text<'a>(node: &'a Node, key: &str) -> &'a str {
    node[key].as_str().unwrap_or_default()
}

struct Reader<'a> {
    files: &'a Files,
    sampler: Sampler<'a>,
}

impl<'a> Reader<'a> {
    fn operation(
        &mut self,
        operation: &mut Operation,
        item: &'a Node,
        written: &'a Node,
    ) -> Result<(), SchemaError> {
        let root = self.files.root();
        let written = self.files.resolve(written)?;
        if written.as_object().is_none() {
            return Err(SchemaError::Broken("it is not a mapping".into()));
        }
        operation.id = line(text(written, "operationId"), 200);
        operation.summary = line(text(written, "summary"), 200);
        operation.server = servers::listed(written).or_else(|| servers::listed(item));
        operation.guard = security::guard(root, &operation.path, written);
        self.sampler.renewals.clear();

        let declared = self.declared([written, item])?;
        for parameter in &declared {
            operation.parameters.extend(self.parameter(parameter)?);
        }
        let in_path: Vec<String> =
            operation.path_parameters().into_iter().map(|(name, _)| name.into()).collect();
        for name in in_path {
            if !operation.parameters.iter().any(|it| it.location == Location::Path && it.name == name) {
                operation.parameters.push(Parameter::recorded(Location::Path, name, "1".into()));
            }
        }
        if operation.writes() {
            let consumed = written.get("consumes").unwrap_or(&root["consumes"]).as_array();
            let consumed = consumed.into_iter().flatten().filter_map(Node::as_str);
            operation.body = match written.get("requestBody") {
                Some(body) => self.request_body(self.files.resolve(body)?)?,
                None => self.swagger_body(&declared, preferred(consumed))?,
            };
        }
        operation.renewals = std::mem::take(&mut self.sampler.renewals);
        Ok(())
    }

    /// The parameters of an operation and of its path item. The operation's override the path item's of the same name.
    fn declared(&self, owners: [&'a Node; 2]) -> Result<Vec<&'a Node>, SchemaError> {
        let mut declared = Vec::<&Node>::new();
        for list in owners.map(|owner| &owner["parameters"]).into_iter().filter(|list| !list.is_null()) {
            let list =
                list.as_array().ok_or_else(|| SchemaError::Broken("`parameters` is not a list".into()))?;
            if list.len() > MAX_PARAMETERS {
                return Err(SchemaError::Broken(format!("it has more than {MAX_PARAMETERS} parameters")));
            }
            for parameter in list {
                let parameter = self.files.resolve(parameter)?;
                if text(parameter, "name").is_empty() || text(parameter, "in").is_empty() {
                    return Err(SchemaError::Broken("a parameter lacks its `name` or its `in`".into()));
                }
                if !declared.iter().any(|it| it["name"] == parameter["name"] && it["in"] == parameter["in"]) {
                    declared.push(parameter);
                }
            }
        }
        Ok(declared)
    }

    fn example(&self, owner: &'a Node) -> Option<&'a Node> {
        let named = || self.files.resolve(owner["examples"].as_object()?.values().next()?).ok()?.get("value");
        owner.get("example").or_else(named)
    }

    fn parameter(&mut self, written: &'a Node) -> Result<Option<Parameter>, SchemaError> {
        let name = line(text(written, "name"), 200);
        let location = match text(written, "in") {
            "path" => Location::Path,
            "query" => Location::Query,
            "header" if !OWN_HEADERS.contains(&name.to_ascii_lowercase().as_str()) => Location::Header,
            "cookie" => Location::Cookie,
            _ => return Ok(None),
        };
        let media = written["content"].as_object().and_then(|content| content.values().next());
        // In Swagger, a parameter is its own schema.
        let schema = media.unwrap_or(written).get("schema").unwrap_or(written);
        let value = self.sampler.sample(
            schema,
            &name,
            self.example(media.unwrap_or(written)),
            SampleMode::AsShown,
        )?;
        let is_pair = matches!(location, Location::Query | Location::Cookie);
        let collection = written.get("type").map(|_| written["collectionFormat"].as_str().unwrap_or("csv"));
        let style = match collection.unwrap_or(text(written, "style")) {
            "label" => Style::Label,
            "matrix" => Style::Matrix,
            "deepObject" => Style::DeepObject,
            "spaceDelimited" | "ssv" => Style::Delimited(' '),
            "pipeDelimited" | "pipes" => Style::Delimited('|'),
            "tsv" => Style::Delimited('\t'),
            _ if is_pair => Style::Form,
            _ => Style::Simple,
        };
        let flat = self.sampler.flatten(schema)?;
        Ok(Some(Parameter {
            name,
            location,
            style,
            explode: written["explode"]
                .as_bool()
                .unwrap_or(collection.map_or(style == Style::Form, |it| it == "multi")),
            is_required: location == Location::Path || written["required"] == true,
            value: if media.is_some() && !value.is_string() { value.to_string().into() } else { value },
            is_choice: flat.get("enum").or(flat.get("const")).is_some(),
            variable: None,
        }))
    }

    fn request_body(&mut self, body: &'a Node) -> Result<Option<OperationBody>, SchemaError> {
        let types = body["content"].as_object().into_iter().flat_map(Members::iter).map(|(name, _)| name);
        let Some(media_type) = preferred(types) else { return Ok(None) };
        let media = &body["content"][media_type];
        self.body(media_type, &media["schema"], self.example(media)).map(Some)
    }

    fn swagger_body(
        &mut self,
        declared: &[&'a Node],
        consumed: Option<&str>,
    ) -> Result<Option<OperationBody>, SchemaError> {
        if let Some(body) = declared.iter().find(|it| it["in"] == "body") {
            let media_type = consumed.filter(|it| !it.contains("form")).unwrap_or("application/json");
            return self.body(media_type, &body["schema"], None).map(Some);
        }
        let mut all_fields = Map::new();
        let mut required_fields = Map::new();
        let mut uploads = Vec::new();
        for field in declared.iter().filter(|it| it["in"] == "formData") {
            let name = line(text(field, "name"), 200);
            if field["type"] == "file" {
                uploads.push(name);
                continue;
            }
            let value = self.sampler.sample(field, &name, None, SampleMode::Whole)?;
            required_fields.extend((field["required"] == true).then(|| (name.clone(), value.clone())));
            all_fields.insert(name, value);
        }
        let is_multipart = !uploads.is_empty() || consumed.is_some_and(|it| it.starts_with("multipart"));
        let media_type = if is_multipart { "multipart/form-data" } else { FORM }.into();
        let has_fields = !all_fields.is_empty() || !uploads.is_empty();
        Ok(has_fields.then(|| OperationBody {
            media_type,
            variants: distinct([all_fields.into(), required_fields.into()]),
            uploads,
            root: String::new(),
        }))
    }

    fn body(
        &mut self,
        media_type: &str,
        schema: &'a Node,
        shown: Option<&'a Node>,
    ) -> Result<OperationBody, SchemaError> {
        let mut sample = |manner| self.sampler.sample(schema, "", shown, manner);
        let variants =
            distinct([sample(SampleMode::Whole)?, sample(SampleMode::Least)?, sample(SampleMode::AsShown)?]);
        let flat = self.sampler.flatten(schema)?;
        let mut uploads = Vec::new();
        for (name, field) in flat.properties().filter(|_| media_type.starts_with("multipart")) {
            let field = self.sampler.flatten(field)?;
            let is_file =
                field.is_file() || field.get("items").is_some_and(|item| item["format"] == "binary");
            uploads.extend(is_file.then(|| name.to_owned()));
        }
        let named =
            schema["$ref"].as_str().and_then(|to| to.rsplit('/').next()).filter(|it| !it.contains('#'));
        let root = flat.get("xml").and_then(|xml| xml["name"].as_str()).or(named).unwrap_or("root");
        let media_type = if media_type.contains('*') { "application/json" } else { media_type };
        Ok(OperationBody { media_type: line(media_type, 200), variants, uploads, root: line(root, 200) })
    }
}

fn distinct<const N: usize>(variants: [Json; N]) -> Vec<Json> {
    let mut kept = Vec::new();
    for variant in variants {
        if !kept.contains(&variant) {
            kept.push(variant);
        }
    }
    kept
}

/// Chooses, from the media types that an operation accepts, the one that allows the most probing.
fn preferred<'a>(types: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let order = ["application/json", "json", "*/*", FORM, "multipart/form-data", "xml"];
    types.min_by_key(|it| order.iter().position(|part| it.contains(part)).unwrap_or(order.len()))
}
