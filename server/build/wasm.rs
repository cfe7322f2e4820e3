//! Compiles the `frontend` crate for the browser and generates its JavaScript bindings.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use wasm_bindgen_cli_support::Bindgen;

use crate::sorted_files;

const TARGET: &str = "wasm32-unknown-unknown";

/// Every input of the WebAssembly module, relative to the workspace.
const INPUTS: [&str; 4] = ["Cargo.lock", "Cargo.toml", "frontend", "server/schema.graphql"];

/// Prefixes of the environment variables that the outer cargo and clippy set for the host build. If inherited, they
/// would misconfigure the inner build, or make it rebuild whenever the outer command changes.
const OUTER_SETTINGS: [&str; 8] = [
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CLIPPY_",
    "DEP_",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

/// A Rust installation that has the standard library for WebAssembly.
pub enum Toolchain {
    /// The toolchain that is building the server.
    Own,
    /// Another toolchain, whose programs are in this directory.
    Separate(PathBuf),
}

impl Toolchain {
    pub fn find() -> Result<Option<Self>> {
        println!("cargo::rerun-if-env-changed=PARAPET_WASM_TOOLCHAIN");
        if let Some(prefix) = env::var_os("PARAPET_WASM_TOOLCHAIN").filter(|prefix| !prefix.is_empty()) {
            if prefix == "off" {
                return Ok(None);
            }
            let prefix = PathBuf::from(prefix);
            ensure!(
                prefix.join("lib/rustlib").join(TARGET).is_dir(),
                "PARAPET_WASM_TOOLCHAIN names {}, which holds no Rust toolchain for {TARGET}",
                prefix.display()
            );
            return Ok(Some(Self::Separate(prefix.join("bin"))));
        }
        let sysroot = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
        let targets = Path::new(String::from_utf8(sysroot)?.trim()).join("lib/rustlib");
        if targets.join(TARGET).is_dir() {
            return Ok(Some(Self::Own));
        }
        // Rerun the build script when a target is installed.
        println!("cargo::rerun-if-changed={}", targets.display());
        Ok(None)
    }

    /// Builds the dashboard. Returns the paths of the WebAssembly module and of the script that loads it.
    pub fn build(&self, root: &Path, out: &Path) -> Result<[PathBuf; 2]> {
        let target_dir = target_dir(out);
        let module = target_dir.join(TARGET).join("wasm/parapet_frontend.wasm");
        // Cargo compares modification times, so it would spend minutes rebuilding unchanged sources in every new
        // checkout. A digest of the contents avoids that.
        let stamp = module.with_extension("inputs");
        let inputs = self.digest_of_inputs(root)?;
        if !module.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) {
            fs::remove_file(&stamp).ok();
            self.compile(root, &target_dir)?;
            fs::write(&stamp, inputs)?;
        }

        let bound = out.join("wasm");
        Bindgen::new()
            .input_bytes("dashboard", without_lazy_hydration(&module)?)
            .web(true)?
            .omit_default_module_path(false)
            .typescript(false)
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(&bound)?;
        Ok([bound.join("dashboard_bg.wasm"), bound.join("dashboard.js")])
    }

    fn compile(&self, root: &Path, target_dir: &Path) -> Result<()> {
        let status = self
            .cargo()?
            .current_dir(root)
            .args(["rustc", "--locked", "--package", "parapet-frontend", "--lib", "--crate-type", "cdylib"])
            .args(["--features", "hydrate", "--profile", "wasm", "--target", TARGET, "--target-dir"])
            .arg(target_dir)
            // Cargo would read anything on stdout as a directive.
            .stdout(std::io::stderr())
            .status()
            .context("starting cargo for the WebAssembly build")?;
        ensure!(status.success(), "the dashboard did not compile for {TARGET}");
        Ok(())
    }

    fn digest_of_inputs(&self, root: &Path) -> Result<String> {
        let mut hash = Sha256::new();
        hash.update(self.cargo()?.arg("--version").output()?.stdout);
        let mut pending = INPUTS.map(PathBuf::from).to_vec();
        while let Some(input) = pending.pop() {
            let path = root.join(&input);
            if path.is_dir() {
                pending.extend(
                    sorted_files(&path)?.iter().filter_map(|file| Some(input.join(file.file_name()?))),
                );
            } else {
                hash.update(input.as_os_str().as_encoded_bytes());
                hash.update(Sha256::digest(
                    fs::read(&path).with_context(|| format!("reading {}", path.display()))?,
                ));
            }
        }
        Ok(hex::encode(hash.finalize()))
    }

    fn cargo(&self) -> Result<Command> {
        let mut cargo = match self {
            Self::Own => Command::new(env::var("CARGO")?),
            Self::Separate(bin) => {
                let inherited = env::var_os("PATH").unwrap_or_default();
                let path = env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&inherited)))?;
                let mut cargo = Command::new(bin.join("cargo"));
                cargo.env("PATH", path).env_remove("CARGO").env_remove("RUSTC").env_remove("RUSTDOC");
                cargo
            }
        };
        for (name, _) in env::vars_os() {
            if OUTER_SETTINGS.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                cargo.env_remove(name);
            }
        }
        Ok(cargo)
    }
}

/// Leptos compiles every view's hydration a second time, for lazily loaded routes. The dashboard has none, but the
/// linker cannot tell, and that copy is a fifth of the download.
fn without_lazy_hydration(path: &Path) -> Result<Vec<u8>> {
    const MANGLED_ASYNC_BODY: &str = "13hydrate_async28_$u7b$$u7b$closure$u7d$$u7d$17h";
    let mut module = walrus::Module::from_file(path)?;
    for function in module.funcs.iter_mut() {
        if function.name.as_ref().is_some_and(|name| name.contains(MANGLED_ASYNC_BODY)) {
            let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    Ok(module.emit_wasm())
}

/// Returns `dashboard/`, next to `debug/` and `release/`. The inner build needs its own directory because the outer
/// cargo has locked the other one. All outer profiles also share one WebAssembly build this way.
fn target_dir(out: &Path) -> PathBuf {
    let build = out.ancestors().find(|directory| directory.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out).join("dashboard")
}
