//! Writes a consistent snapshot of the whole database to one SQLite file. Servers can keep running meanwhile.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use sea_orm::{ConnectionTrait, DbBackend, DbErr, Statement};
use tempfile::TempDir;

use crate::{
    DatabaseLocation, Result,
    store::{self, Database, DatabaseFault, SQLITE_FILE, SchemaState},
};

/// The SQLite `application_id` that marks a file as a backup, and its offset in the file's header.
const APPLICATION_ID: &[u8] = b"PRPT";
const APPLICATION_ID_OFFSET: usize = 68;

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("there is no database in {}. Set PARAPET_DATA_DIR to the server's value", .0.display())]
    NoDatabase(PathBuf),
    #[error("the database at DATABASE_URL has none of Parapet's tables")]
    NoTables,
    #[error("{} already exists and is not a backup, so it is left alone. Choose another name", .0.display())]
    Occupied(PathBuf),
    #[error("another version of Parapet runs this database. Back it up with that version, or with pg_dump")]
    OtherVersion,
    #[error("{} is not a whole backup of Parapet: {why}", file.display())]
    NotABackup { file: PathBuf, why: String },
    #[error(
        "the backup was made under another SECRET_KEY, so nothing was restored. Set that one, or list it in \
         PARAPET_PREVIOUS_SECRET_KEYS. A generated one is the file `secret_key` in the old data directory. If it is \
         lost, --ignore-secret restores all but the stored credentials"
    )]
    WrongSecret,
    #[error(
        "the database already holds an organisation, so nothing was restored. Name an empty one in \
         PARAPET_DATA_DIR or DATABASE_URL"
    )]
    NotEmpty,
    #[error("cannot open {0}: {1}")]
    Open(&'static str, Box<dyn std::error::Error + Send + Sync>),
    #[error("{}: {why}", file.display())]
    File { file: PathBuf, why: std::io::Error },
    #[error(transparent)]
    Database(#[from] DbErr),
}

impl BackupError {
    pub(super) fn with(file: &Path) -> impl Fn(std::io::Error) -> Self {
        move |why| Self::File { file: file.to_owned(), why }
    }
}

/// Writes the backup atomically, readable only by its owner. It may replace an earlier backup, but no other file.
pub async fn backup(location: &DatabaseLocation, file: &Path) -> Result<(), BackupError> {
    let failed = BackupError::with(file);
    let file = file.canonicalize().or_else(|_| std::path::absolute(file)).map_err(&failed)?;
    if file.metadata().is_ok_and(|it| !it.is_file() || it.len() > 0)
        && kind_of(&file) != DatabaseFileKind::Backup
    {
        return Err(BackupError::Occupied(file));
    }
    let directory = file.parent().unwrap_or(&file);
    // The copy is made beside the destination, because a rename is atomic only within one file system.
    let scratch = scratch_in(directory)?;
    let source = match location {
        DatabaseLocation::Embedded(data) if !data.join(SQLITE_FILE).exists() => {
            return Err(BackupError::NoDatabase(data.clone()));
        }
        // The database is not migrated, so that a new version can back up the old version's data before an upgrade.
        DatabaseLocation::Embedded(_) => connect(location).await?,
        DatabaseLocation::Postgres(_) => snapshot(&connect(location).await?, scratch.path()).await?,
    };
    let copy = tempfile::NamedTempFile::new_in(scratch.path()).map_err(&failed)?;
    let path = copy.path().to_string_lossy().into_owned();
    source
        .write()
        .execute_raw(Statement::from_sql_and_values(DbBackend::Sqlite, "VACUUM INTO ?", [path.into()]))
        .await?;
    let mut header = copy.as_file();
    header
        .seek(SeekFrom::Start(APPLICATION_ID_OFFSET as u64))
        .and_then(|_| header.write_all(APPLICATION_ID))
        .map_err(&failed)?;
    copy.as_file().sync_all().map_err(&failed)?;
    copy.persist(&file).map_err(|refused| failed(refused.error))?;
    // Not every system can sync a directory.
    File::open(directory).and_then(|directory| directory.sync_all()).ok();
    Ok(())
}

async fn connect(location: &DatabaseLocation) -> Result<Database, BackupError> {
    Database::connect(location).await.map_err(|cause| BackupError::Open("the database", cause))
}

/// Copies all of PostgreSQL's tables into a new SQLite database in `directory`.
async fn snapshot(postgres: &Database, directory: &Path) -> Result<Database, BackupError> {
    let copy = Database::open(&DatabaseLocation::Embedded(directory.to_owned())).await;
    let copy = copy.map_err(|cause| BackupError::Open("the backup", cause))?;
    let from = postgres.read().snapshot().await?;
    let no_tables = |cause| {
        if matches!(store::fault_of(&cause), DatabaseFault::Internal) {
            BackupError::NoTables
        } else {
            cause.into()
        }
    };
    if SchemaState::of(&from).await.map_err(no_tables)? != SchemaState::Current {
        return Err(BackupError::OtherVersion);
    }
    let to = copy.begin().await?;
    for table in store::tables() {
        table.copy(&from, &to).await?;
    }
    to.commit().await?;
    Ok(copy)
}

/// Creates a temporary directory for copies of the database, which only its owner can access.
pub(super) fn scratch_in(directory: &Path) -> Result<TempDir, BackupError> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let failed = BackupError::with(directory);
    // For the system's own message if it is missing.
    directory.metadata().map_err(&failed)?;
    builder.tempdir_in(directory).map_err(|error| failed(error.kind().into()))
}

#[derive(PartialEq)]
pub(super) enum DatabaseFileKind {
    Backup,
    /// A SQLite file in WAL mode, whose newest writes may be in another file.
    Live,
    Other,
}

pub(super) fn kind_of(file: &Path) -> DatabaseFileKind {
    let mut header = [0; APPLICATION_ID_OFFSET + APPLICATION_ID.len()];
    match File::open(file).and_then(|mut file| file.read_exact(&mut header)) {
        // Byte 18 of a SQLite header is the file format's write version, which is 2 in WAL mode.
        Ok(()) if header.starts_with(b"SQLite format 3\0") && header[18] == 2 => DatabaseFileKind::Live,
        Ok(()) if header.ends_with(APPLICATION_ID) => DatabaseFileKind::Backup,
        _ => DatabaseFileKind::Other,
    }
}
