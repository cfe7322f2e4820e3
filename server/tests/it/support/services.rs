//! Third-party servers, each running on a free port until the test drops it.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

const NOBODY: u32 = 65534;

/// Runs a server until its standard input closes, which happens however the test process ends.
const SUPERVISE: &str = r#"exec 3<&0; "$@" & server=$!
{ read -r _ <&3; kill -INT $server 2>/dev/null || true; } & wait $server; rm -rf "$PWD""#;

pub struct Service {
    pub address: SocketAddr,
    _supervisor: Child,
}

impl Service {
    /// Another process may take a free port before the server does, so a failed start is tried again.
    pub fn start(
        owner: Option<u32>,
        prepare: impl Fn(&Path, u16) -> Vec<String>,
        ready: impl Fn(SocketAddr) -> bool,
    ) -> Self {
        for _ in 0..5 {
            let home = tempfile::tempdir().unwrap().keep();
            std::os::unix::fs::chown(&home, owner, owner).unwrap();
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let mut command = as_user(owner, "sh");
            command.args(["-c", SUPERVISE, "sh"]).args(prepare(&home, address.port())).current_dir(&home);
            let mut supervisor =
                command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            while supervisor.try_wait().unwrap().is_none() {
                if ready(address) {
                    return Self { address, _supervisor: supervisor };
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        panic!("a server did not start: scripts/test installs PostgreSQL, PgBouncer, Redis and nginx");
    }
}

/// For the servers that refuse to run as root.
pub fn unprivileged_user() -> Option<u32> {
    (tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0).then_some(NOBODY)
}

pub fn start_postgres() -> Service {
    let owner = unprivileged_user();
    let prepare = |home: &Path, port| {
        let options =
            ["-D", "data", "-U", "parapet", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
        succeed(as_user(owner, postgres_program("initdb")).args(options).current_dir(home));
        let arguments = format!("-D data -h 127.0.0.1 -p {port} -F -N 500 -c unix_socket_directories=");
        [postgres_program("postgres").as_str()]
            .into_iter()
            .chain(arguments.split(' '))
            .map(String::from)
            .collect()
    };
    Service::start(owner, prepare, |address| {
        let mut probe = Command::new(postgres_program("pg_isready"));
        probe
            .args(["-q", "-h", "127.0.0.1", "-U", "parapet", "-p", &address.port().to_string()])
            .status()
            .unwrap()
            .success()
    })
}

pub fn start_redis() -> Service {
    let prepare = |_: &Path, port: u16| {
        ["redis-server", "--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]
            .map(String::from)
            .into()
    };
    Service::start(None, prepare, |address| TcpStream::connect(address).is_ok())
}

fn as_user(user: Option<u32>, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    if let Some(user) = user {
        command.uid(user).gid(user);
    }
    command
}

/// Debian keeps PostgreSQL's programs off the PATH.
fn postgres_program(name: &str) -> String {
    let on_path = std::env::var("PATH").unwrap();
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .map(|it| it.unwrap().path().join("bin"));
    let initdb =
        std::env::split_paths(&on_path).chain(debian).find_map(|bin| bin.join("initdb").canonicalize().ok());
    initdb
        .expect("PostgreSQL is not installed: scripts/test installs it")
        .with_file_name(name)
        .display()
        .to_string()
}

/// One of PostgreSQL's programs, pointed at a cluster.
pub fn postgres_client(cluster: &Service, program: &str) -> Command {
    let mut command = Command::new(postgres_program(program));
    command.args(["-h", "127.0.0.1", "-U", "parapet", "-p", &cluster.address.port().to_string()]);
    command
}

pub fn succeed(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
