//! Brotli at its highest quality. The library's code is generic, and so is compiled where it is called. In a build
//! script that is without optimisation, which takes minutes. The workspace's profiles optimise this crate.

use brotli::enc::{BrotliEncoderParams, backward_references::BrotliEncoderMode};

pub fn compress(mut bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    // The library's model for signed numbers packs WebAssembly smaller than the one for text, which it would choose.
    let mode = match bytes.starts_with(b"\0asm") {
        true => BrotliEncoderMode::BROTLI_FORCE_SIGNED_PRIOR,
        false => BrotliEncoderMode::BROTLI_MODE_GENERIC,
    };
    let mut packed = Vec::new();
    brotli::BrotliCompress(
        &mut bytes,
        &mut packed,
        &BrotliEncoderParams { quality: 11, lgwin: 24, mode, ..Default::default() },
    )?;
    Ok(packed)
}
