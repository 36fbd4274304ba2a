//go:build !race

package fleet

const (
	fleetSize = 3449
	// sampleSize is how many of those clusters meet each variation.
	sampleSize = 300
)
