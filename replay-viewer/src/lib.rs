//! The Retick replay viewer.
