// The run whose checkpoints are fuzzed. `method` and `path` are set above it.
let md = model(|m| m.observe("y", cauchy(m.param("a", normal(0, 1).iid(2)), 1), [0.5, 2]));
let size = if method == "nested" { #{ live: 100 } } else { #{ chains: 2, draws: 100 } };
md.sample(size + #{ method: method, seed: 1, checkpoint: path })
