//! Builds the dashboard's WebAssembly, scripts and styles, for `web::assets` to embed.

mod bundle;
mod linker;
mod wasm;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::{bundle::Bundle, wasm::Toolchain};

const NO_TOOLCHAIN: &str = "no WebAssembly toolchain was found: \
    run `rustup target add wasm32-unknown-unknown`, or build with scripts/run";

fn main() -> Result<()> {
    let server = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = server.parent().context("the server crate is outside its workspace")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["../frontend", "../style", "../Cargo.lock", "schema.graphql"] {
        println!("cargo::rerun-if-changed={input}");
    }

    linker::pack_relocations();

    let mut bundle = Bundle::default();
    bundle.add("dashboard.css", stylesheet(&root.join("style"))?);
    for path in sorted_files(&root.join("frontend/assets"))? {
        bundle.add_file(&path)?;
    }

    let toolchain = Toolchain::find()?;
    if let Some(toolchain) = &toolchain {
        for path in toolchain.build(root, &out)? {
            bundle.add_file(&path)?;
        }
    } else {
        println!("cargo::rerun-if-env-changed=PARAPET_REQUIRE_WASM");
        ensure!(!env::var("PARAPET_REQUIRE_WASM").is_ok_and(|value| value == "1"), NO_TOOLCHAIN);
        println!("cargo::warning=The dashboard will be read-only, because {NO_TOOLCHAIN}.");
    }
    bundle.write(&out)
}

/// Joins the style sheets. Each puts its rules in a cascade layer, so only `tokens.css`, which
/// orders the layers, has to come first.
fn stylesheet(directory: &Path) -> Result<Vec<u8>> {
    let mut files = sorted_files(directory)?;
    files.sort_by_key(|path| !path.ends_with("tokens.css"));
    Ok(files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Lists a directory in sorted order, so that builds are reproducible. Hidden files, which editors leave, are skipped.
fn sorted_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).with_context(|| format!("reading {}", directory.display()))? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
