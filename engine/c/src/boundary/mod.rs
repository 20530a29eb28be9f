//! The exported functions, which `include/retick.h` declares and documents.
//!
//! All unsafe code is here. Each function trusts a pointer that is not null to be what the header
//! asks for, turns it into a reference, and catches any panic below it. Each exported name begins with
//! `retick_`, so none can clash with another of the program's.
#![allow(unsafe_code)]

mod raw;
mod recorder;
mod settings;
mod states;
mod tables;
