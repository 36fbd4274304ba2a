//go:build race

package input

// underRace lets sweeps leave out near-identical cases, since the race detector makes parsing ten times slower.
const underRace = true
