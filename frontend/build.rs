//! Registers the committed GraphQL schema, against which every operation is checked as it compiles.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    cynic_codegen::register_schema("parapet").from_sdl_file("../server/schema.graphql")?.as_default()?;
    Ok(())
}
