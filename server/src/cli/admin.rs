//! `parapet admin`: what the operator does directly on the database.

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

use super::{Stop, usage};
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Admin {
    /// Create an organisation and its admin, whose password is read from standard input
    CreateOrg {
        /// The organisation's name
        #[arg(long)]
        name: String,
        /// free, pro or enterprise
        #[arg(long)]
        plan: Plan,
        /// The admin's e-mail address
        #[arg(long)]
        admin_email: Email,
    },
    /// Add a member to an organisation; the password is read from standard input
    CreateUser {
        /// The organisation's number
        #[arg(long)]
        org_id: i64,
        /// The member's e-mail address
        #[arg(long)]
        email: Email,
        /// viewer, analyst or admin
        #[arg(long)]
        role: Role,
    },
    /// Remove a member from their organisation, which frees their e-mail address
    RemoveUser {
        /// The member's e-mail address
        #[arg(long)]
        email: Email,
    },
    /// Move an organisation to another plan
    SetPlan {
        /// The organisation's number
        #[arg(long)]
        org_id: i64,
        /// free, pro or enterprise
        #[arg(long)]
        plan: Plan,
    },
    /// Set a member's password, which is read from standard input, and end their sessions
    ResetPassword {
        /// The member's e-mail address
        #[arg(long)]
        email: Email,
    },
    /// Switch an organisation's single sign-on off, so that passwords work again
    DisableSso {
        /// The organisation's number
        #[arg(long)]
        org_id: i64,
    },
    /// Encrypt under SECRET_KEY the stored credentials that are under PARAPET_PREVIOUS_SECRET_KEYS
    Reseal,
}

impl Admin {
    pub async fn run(self, settings: Settings) -> Result<(), Stop> {
        let platform = settings.open_platform(Arc::new(SystemClock)).await?;
        let answer = match self {
            Self::CreateOrg { name, plan, admin_email } => {
                let admin = NewUser { email: admin_email, password: read_password()? };
                json!({ "org_id": provision::create_org(&platform, &name, plan, &admin).await.map_err(stop)? })
            }
            Self::CreateUser { org_id, email, role } => {
                let user = NewUser { email, password: read_password()? };
                json!({ "user_id": provision::create_user(&platform, OrgId(org_id), role, &user).await.map_err(stop)? })
            }
            Self::RemoveUser { email } => {
                json!({ "user_id": provision::remove_user(&platform, &email).await.map_err(stop)? })
            }
            Self::SetPlan { org_id, plan } => {
                provision::set_plan(&platform, OrgId(org_id), plan).await.map_err(stop)?;
                json!({ "org_id": org_id, "plan": plan })
            }
            Self::ResetPassword { email } => {
                json!({ "user_id": auth::set_password(&platform, &email, &read_password()?).await.map_err(stop)? })
            }
            Self::DisableSso { org_id } => {
                sso::disable(&platform, OrgId(org_id)).await.map_err(stop)?;
                json!({ "org_id": org_id, "sso": "disabled" })
            }
            Self::Reseal => return reseal(&platform).await,
        };
        println!("{answer}");
        Ok(())
    }
}

async fn reseal(platform: &Platform) -> Result<(), Stop> {
    let done = operations::reseal(platform).await?;
    println!("{}", json!(done));
    match done.unreadable {
        0 => Ok(()),
        left => Err(anyhow!("{left} stored credentials are under a secret that PARAPET_PREVIOUS_SECRET_KEYS does not list, and were left as they are").into()),
    }
}

fn stop(error: Error) -> Stop {
    if error.kind() == ErrorKind::Invalid { usage(error) } else { error.into() }
}

/// The first line, without the line ending or the byte-order mark that a saved file brings.
fn read_password() -> anyhow::Result<SecretString> {
    if stdin().is_terminal() {
        return Ok(rpassword::prompt_password("Password: ")?.into());
    }
    let mut line = String::new();
    stdin().read_line(&mut line).context("cannot read the password from standard input")?;
    Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}
