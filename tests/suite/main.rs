//! Tests through the script language and the command line, linked as one binary.

mod common;
mod expressions;
mod external;
mod interpolation;
mod numerics;
mod physics;
