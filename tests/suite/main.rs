//! Tests through the script language and the command line, linked as one binary.

mod architecture;
mod best_fits;
mod bulk;
mod calibration;
#[cfg(unix)]
mod campaigns;
#[cfg(unix)]
mod changes;
#[cfg(unix)]
mod checkpoints;
mod command_line;
mod common;
mod correlated_densities;
mod counting;
mod densities;
mod dialect;
mod evidence;
mod examples;
mod expressions;
mod external;
mod figures;
mod files;
mod fisher;
mod formats;
mod interpolation;
#[cfg(unix)]
mod kills;
#[cfg(unix)]
mod limits;
mod lookalike;
mod manual;
mod merging;
mod messages;
mod models;
mod numerics;
mod physics;
mod precedence;
mod projects;
#[cfg(unix)]
mod prompt;
mod properties;
mod reference_priors;
mod reports;
#[cfg(unix)]
mod runs;
mod samplers;
mod saving;
mod series;
mod tables;
mod values;
mod workflow;
