//go:build race

package fleet

// The race detector makes a cluster several times slower, and clusters share nothing for it to find.
const fleetSize, sampleSize = 600, 100
