pub mod diagnostics;
pub mod pareto;
