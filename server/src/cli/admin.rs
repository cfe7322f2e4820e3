//! `parapet admin`: operator commands that work directly on the database.

use std::{
    io::{IsTerminal, stdin},
    sync::Arc,
};

use anyhow::{Context, anyhow};
use parapet_platform::{
    Email, Error, ErrorKind, OrgId, Platform, Role, SystemClock, auth, operations,
    orgs::provision::{self, NewUser},
    plans::Plan,
    sso,
};
use secrecy::SecretString;
use serde_json::json;

use super::{CommandError, usage};
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Admin {
    /// Create an organisation and its admin, and print its org_id. The admin's password (8 to 256 characters) is read
    /// from standard input
    CreateOrg {
        /// The organisation's name, up to 100 characters
        #[arg(long)]
        name: String,
        /// The organisation's plan: free, pro or enterprise
        #[arg(long)]
        plan: Plan,
        /// The admin's e-mail address
        #[arg(long)]
        admin_email: Email,
    },
    /// Add a member to an organisation, and print their user_id. The password (8 to 256 characters) is read from
    /// standard input
    CreateUser {
        /// The organisation's numeric id, as create-org printed it
        #[arg(long)]
        org_id: i64,
        /// The member's e-mail address
        #[arg(long)]
        email: Email,
        /// The member's role: viewer, analyst or admin
        #[arg(long)]
        role: Role,
    },
    /// Remove a member from their organisation. The last admin cannot be removed
    RemoveUser {
        /// The member's e-mail address
        #[arg(long)]
        email: Email,
        /// The organisation's numeric id, if the address has an account in several
        #[arg(long)]
        org_id: Option<i64>,
    },
    /// Move an organisation to another plan
    SetPlan {
        /// The organisation's numeric id, as create-org printed it
        #[arg(long)]
        org_id: i64,
        /// The new plan: free, pro or enterprise
        #[arg(long)]
        plan: Plan,
    },
    /// Set a member's password and end their sessions. The password (8 to 256 characters) is read from standard input
    ResetPassword {
        /// The member's e-mail address
        #[arg(long)]
        email: Email,
        /// The organisation's numeric id, if the address has an account in several
        #[arg(long)]
        org_id: Option<i64>,
    },
    /// Switch an organisation's single sign-on off, so that passwords work again
    DisableSso {
        /// The organisation's numeric id, as create-org printed it
        #[arg(long)]
        org_id: i64,
    },
    /// Re-encrypt stored credentials with SECRET_KEY after changing it. List the earlier secrets in
    /// PARAPET_PREVIOUS_SECRET_KEYS
    Reseal,
}

impl Admin {
    pub async fn run(self, settings: Settings) -> Result<(), CommandError> {
        let platform = settings.open_platform(Arc::new(SystemClock)).await?;
        let output = match self {
            Self::CreateOrg { name, plan, admin_email } => {
                let admin = NewUser { email: admin_email, password: read_password()? };
                json!({ "org_id": provision::create_org(&platform, &name, plan, &admin).await.map_err(stop)? })
            }
            Self::CreateUser { org_id, email, role } => {
                let user = NewUser { email, password: read_password()? };
                json!({ "user_id": provision::create_user(&platform, OrgId(org_id), role, &user).await.map_err(stop)? })
            }
            Self::RemoveUser { email, org_id } => {
                json!({ "user_id": provision::remove_user(&platform, &email, org_id.map(OrgId)).await.map_err(stop)? })
            }
            Self::SetPlan { org_id, plan } => {
                provision::set_plan(&platform, OrgId(org_id), plan).await.map_err(stop)?;
                json!({ "org_id": org_id, "plan": plan })
            }
            Self::ResetPassword { email, org_id } => {
                json!({ "user_id": auth::set_password(&platform, &email, org_id.map(OrgId), &read_password()?).await.map_err(stop)? })
            }
            Self::DisableSso { org_id } => {
                sso::disable(&platform, OrgId(org_id)).await.map_err(stop)?;
                json!({ "org_id": org_id, "sso": "disabled" })
            }
            Self::Reseal => return reseal(&platform).await,
        };
        println!("{output}");
        Ok(())
    }
}

async fn reseal(platform: &Platform) -> Result<(), CommandError> {
    let done = operations::reencrypt_credentials(platform).await?;
    println!("{}", json!(done));
    match done.unreadable {
        0 => Ok(()),
        left => Err(anyhow!("{left} stored credentials are encrypted with a secret that PARAPET_PREVIOUS_SECRET_KEYS does not list, and were left unchanged").into()),
    }
}

/// Reports invalid input as a usage error, and anything else as a failure.
fn stop(error: Error) -> CommandError {
    if error.kind() == ErrorKind::Invalid { usage(error) } else { error.into() }
}

/// Prompts on a terminal. Otherwise reads the first line, without its line ending or the byte-order mark of a saved
/// file.
fn read_password() -> anyhow::Result<SecretString> {
    if stdin().is_terminal() {
        return Ok(rpassword::prompt_password("Password: ")?.into());
    }
    let mut line = String::new();
    stdin().read_line(&mut line).context("cannot read the password from standard input")?;
    Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}
