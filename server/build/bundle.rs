//! Compresses the dashboard's files, hashes them, and writes the Rust table that embeds them.

use std::{fmt::Write, fs, path::Path};

use anyhow::{Context, Result, bail};
use parapet_squeeze::compress;
use sha2::{Digest, Sha256};

#[derive(Default)]
pub struct Bundle {
    files: Vec<(String, Vec<u8>)>,
}

impl Bundle {
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) {
        self.files.push((name.to_owned(), bytes));
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let name = path.file_name().and_then(|name| name.to_str()).context("an asset's name is not UTF-8")?;
        self.add(name, fs::read(path).with_context(|| format!("reading {}", path.display()))?);
        Ok(())
    }

    /// Writes `assets.rs`. All files share one directory, named after a hash of their contents, so that scripts can
    /// import each other by relative path and still be cached indefinitely.
    pub fn write(self, out: &Path) -> Result<()> {
        let directory = out.join("assets");
        fs::create_dir_all(&directory)?;
        let mut hash = Sha256::new();
        let mut table = String::new();
        for (name, bytes) in &self.files {
            hash.update(name);
            hash.update(Sha256::digest(bytes));
            let plain = directory.join(name);
            let packed = directory.join(format!("{name}.br"));
            fs::write(&plain, bytes)?;
            fs::write(&packed, compress(bytes)?)?;
            writeln!(
                table,
                "Asset {{ name: {name:?}, media_type: {:?}, plain: include_bytes!({plain:?}), \
                 brotli: include_bytes!({packed:?}) }},",
                media_type(name)?
            )?;
        }
        let hash = hex::encode(&hash.finalize()[..8]);
        let source =
            format!("const BASE: &str = \"/assets/{hash}\";\nstatic ASSETS: &[Asset] = &[\n{table}];\n");
        Ok(fs::write(out.join("assets.rs"), source)?)
    }
}

fn media_type(name: &str) -> Result<&'static str> {
    Ok(match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => bail!("{name} has no known media type: add its extension to server/build/bundle.rs"),
    })
}
