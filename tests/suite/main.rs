//! Tests through the script language and the command line, linked as one binary.

mod best_fits;
mod calibration;
mod command_line;
mod common;
mod dialect;
mod evidence;
mod expressions;
mod external;
mod files;
mod fisher;
mod interpolation;
mod manual;
mod models;
mod numerics;
mod physics;
mod samplers;
mod series;
mod values;
mod workflow;
