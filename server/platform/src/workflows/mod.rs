//! The ways in which a scan ends. An ending settles findings, gives the gate's verdict and raises an event, so these
//! lie above the features.

mod cancel;
mod finish;
mod gate_upload;
mod uploaded_scan;

pub(crate) use self::finish::{abandon, finish};
pub use self::{
    cancel::cancel,
    gate_upload::{GateUpload, upload},
};
